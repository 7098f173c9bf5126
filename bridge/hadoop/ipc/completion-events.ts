// TaskCompletionEvent[] getTaskCompletionEvents(JobID, int first event, int most events)
//
//   TaskCompletionEvent   TaskAttemptID | vint index in job | boolean is map | enum status
//                         string tracker URL | vint run time | vint event id

import { JOB_ID, readAttemptId } from './ids.ts';
import { beginReply, expectCall } from './messages.ts';
import { arrayType, INT, readObject, writableType } from './object-writable.ts';
import { type Reader, readWhole } from './reader.ts';

export const COMPLETION_EVENTS = arrayType(writableType('org.apache.hadoop.mapred.TaskCompletionEvent', skipEvent));

export function decodeEventsCall(call: Buffer): { job: string; from: number } {
  return readWhole(call, (reader) => {
    expectCall(reader, 'getTaskCompletionEvents', 3);
    const job = readObject(reader, JOB_ID);
    const from = readObject(reader, INT);
    readObject(reader, INT);
    return { job, from };
  });
}

export function noEventsReply(): Buffer {
  return beginReply().utf(COMPLETION_EVENTS.className).int(0).finish();
}

function skipEvent(reader: Reader): void {
  readAttemptId(reader);
  reader.vlong();
  reader.boolean();
  reader.text();
  reader.string();
  reader.vlong();
  reader.vlong();
}
