// Ids are written from the inside out:
//
//   JobID           int job number | text JobTracker start time
//   TaskAttemptID   int attempt number | int task number | JobID | boolean is map

import { BridgeError } from '../../base/errors.ts';
import { beginWritable, writableType } from './object-writable.ts';
import type { Reader } from './reader.ts';
import type { Writer } from './writer.ts';

export const JOB_ID = writableType('org.apache.hadoop.mapred.JobID', readJobId);

export function readJobId(reader: Reader): string {
  return `job_${readJobPart(reader)}`;
}

export function readAttemptId(reader: Reader): string {
  const attempt = reader.int();
  const task = String(reader.int()).padStart(6, '0');
  const job = readJobPart(reader);
  return `attempt_${job}_${reader.boolean() ? 'm' : 'r'}_${task}_${attempt}`;
}

function readJobPart(reader: Reader): string {
  const number = String(reader.int()).padStart(4, '0');
  return `${reader.text()}_${number}`;
}

export function writeJobIdArgument(writer: Writer, id: string): Writer {
  // Nine digits always fit Java's int.
  const [, started, job] = /^job_([^_]+)_(\d{1,9})$/.exec(id) ?? [];
  if (!job)
    throw new BridgeError('BAD_FORMAT', `"${id}" is not a valid id. It should look like job_201301021504_0007.`);
  return beginWritable(writer, JOB_ID.className).int(Number(job)).text(started);
}
