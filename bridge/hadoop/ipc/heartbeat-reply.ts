// HeartbeatResponse: short response id | int interval | vint count | actions | int count | JobID per recovered job

import { readJobId } from './ids.ts';
import { beginReply, readFailure } from './messages.ts';
import { beginWritable, expectName, readObject, writableType } from './object-writable.ts';
import { readStart, readWhole } from './reader.ts';
import { readAction, type TrackerAction } from './tracker-action.ts';

export interface HeartbeatReply {
  responseId: number;
  /** Milliseconds until the next heartbeat. */
  interval: number;
  actions: TrackerAction[];
}

export const HEARTBEAT_RESPONSE = writableType<HeartbeatReply>(
  'org.apache.hadoop.mapred.HeartbeatResponse',
  (reader) => {
    const responseId = reader.short();
    const interval = reader.int();
    const actions = reader.list(reader.vlong(), readAction);
    reader.list(reader.int(), readJobId);
    return { responseId, interval, actions };
  },
);

/** Returns undefined for an error reply. */
export function decodeHeartbeatReply(reply: Buffer): HeartbeatReply | undefined {
  return readWhole(reply, (reader) => (readFailure(reader) ? undefined : readObject(reader, HEARTBEAT_RESPONSE)));
}

/** Copies a reply, changing only its interval. An error reply has none and is returned as it is. */
export function withInterval(reply: Buffer, ms: number): Buffer {
  return readStart(reply, (reader) => {
    if (readFailure(reader)) return reply;
    expectName(reader, HEARTBEAT_RESPONSE.className); // declared
    expectName(reader, HEARTBEAT_RESPONSE.className); // actual
    reader.short(); // response id
    const copy = Buffer.from(reply);
    copy.writeInt32BE(ms, reader.skip(4));
    return copy;
  });
}

/** A reply with no actions and no recovered jobs. */
export function quietHeartbeatReply(responseId: number, ms: number): Buffer {
  return beginWritable(beginReply(), HEARTBEAT_RESPONSE.className).short(responseId).int(ms).vlong(0).int(0).finish();
}
