// JobStatus, the same in 0.20.205 and 1.2.1:
//
//   JobID | 4 float progress figures | int run state | long start | text user | enum priority | text scheduling info
//   int count | (enum operation | text access list) per entry | text failure info

import { readJobId } from './ids.ts';
import { arrayType, writableType } from './object-writable.ts';
import { malformed, type Reader } from './reader.ts';

export type JobState = 'prep' | 'running' | 'succeeded' | 'failed' | 'killed';

export interface JobStatus {
  job: string;
  state: JobState;
}

const RUN_STATES: Partial<Record<number, JobState>> = {
  1: 'running',
  2: 'succeeded',
  3: 'failed',
  4: 'prep',
  5: 'killed',
};

export const JOB_STATUS = writableType('org.apache.hadoop.mapred.JobStatus', readJobStatus);
export const JOB_STATUSES = arrayType(JOB_STATUS);

function readJobStatus(reader: Reader): JobStatus {
  const job = readJobId(reader);
  reader.skip(16); // progress
  const runState = reader.int();
  const state = RUN_STATES[runState];
  if (state === undefined) throw malformed(`${runState} is not a job state`);
  reader.skip(8); // start
  reader.text(); // user
  reader.text(); // priority
  reader.text(); // scheduling info
  reader.list(reader.int(), () => [reader.text(), reader.text()]);
  reader.text(); // failure info
  return { job, state };
}
