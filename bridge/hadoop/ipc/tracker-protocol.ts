// InterTrackerProtocol, which a TaskTracker speaks to the JobTracker: version 31 in 1.2.1 and 29 in 0.20.205.
// Throughout, a "call" or a "reply" is the bytes after the call id.

import { BridgeError } from '../../base/errors.ts';
import { beginCall, readFailure, summarise } from './messages.ts';
import { LONG, readObject, STRING } from './object-writable.ts';
import { readWhole } from './reader.ts';

export { decodeEventsCall, noEventsReply } from './completion-events.ts';
export { decodeHeartbeat, type Heartbeat } from './heartbeat.ts';
export { decodeHeartbeatReply, type HeartbeatReply, quietHeartbeatReply, withInterval } from './heartbeat-reply.ts';
export { errorReply, methodOf } from './messages.ts';
export type { TaskStatus } from './task-status.ts';
export type { LaunchAction, TrackerAction } from './tracker-action.ts';

export const TRACKER_PROTOCOL = 'org.apache.hadoop.mapred.InterTrackerProtocol';

/** A JobTracker answers with its own version whichever one the caller states. */
const STATED_VERSION = 31;

export function versionCall(): Buffer {
  const writer = beginCall('getProtocolVersion', 2);
  return writer.utf(STRING.className).utf(TRACKER_PROTOCOL).utf(LONG.className).long(STATED_VERSION).finish();
}

/** Throws REFUSED for an error reply. */
export function decodeVersionReply(reply: Buffer): number {
  return readWhole(reply, (reader) => {
    const failure = readFailure(reader);
    if (!failure) return readObject(reader, LONG);
    throw new BridgeError('REFUSED', `The JobTracker refused to give its protocol version: ${summarise(failure)}`);
  });
}
