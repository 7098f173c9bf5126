// Ids are written from the inside out:
//
//   JobID           int job number | text JobTracker start time
//   TaskAttemptID   int attempt number | int task number | JobID | boolean is map

import { BridgeError } from '../../base/errors.ts';
import { beginWritable, writableType } from './object-writable.ts';
import type { Reader } from './reader.ts';
import type { Writer } from './writer.ts';

// Nine digits always fit Java's int.
const JOB_PATTERN = /^job_([^_]+)_(\d{1,9})$/;
const ATTEMPT_PATTERN = /^attempt_([^_]+)_(\d{1,9})_([mr])_(\d{1,9})_(\d{1,9})$/;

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
  const [, started, job] = parse(id, JOB_PATTERN, 'job_201301021504_0007');
  return beginWritable(writer, JOB_ID.className).int(Number(job)).text(started);
}

export function writeAttemptId(writer: Writer, id: string): void {
  const [, started, job, side, task, attempt] = parse(id, ATTEMPT_PATTERN, 'attempt_201301021504_0007_m_000003_0');
  writer.int(Number(attempt)).int(Number(task)).int(Number(job)).text(started);
  writer.boolean(side === 'm');
}

function parse(id: string, pattern: RegExp, example: string): string[] {
  const match = pattern.exec(id);
  if (!match) throw new BridgeError('BAD_FORMAT', `"${id}" is not a valid id. It should look like ${example}.`);
  return match;
}
