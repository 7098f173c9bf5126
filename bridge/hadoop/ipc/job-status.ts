// JobStatus, the same in 0.20.205 and 1.2.1:
//
//   JobID | 4 float progress figures | int run state | long start | text user | enum priority | text scheduling info
//   int count | (enum operation | text access list) per entry | text failure info

import type { JobState } from '../master.ts';
import { readJobId } from './ids.ts';
import { writableType } from './object-writable.ts';
import { malformed, type Reader } from './reader.ts';

interface JobStatus {
  job: string;
  state: JobState;
  user: string;
  startedAt: number;
}

/** From 1. The fourth is a job that is being prepared. */
const RUN_STATES: JobState[] = ['running', 'succeeded', 'failed', 'running', 'killed'];

export const JOB_STATUS = writableType('org.apache.hadoop.mapred.JobStatus', readJobStatus);

function readJobStatus(reader: Reader): JobStatus {
  const job = readJobId(reader);
  reader.skip(16); // progress
  const runState = reader.int();
  const state = RUN_STATES[runState - 1];
  if (state === undefined) throw malformed(`${runState} is not a job state`);
  const startedAt = reader.long();
  const user = reader.text();
  reader.text(); // priority
  reader.text(); // scheduling info
  reader.list(reader.int(), () => [reader.text(), reader.text()]);
  reader.text(); // failure info
  return { job, state, user, startedAt };
}
