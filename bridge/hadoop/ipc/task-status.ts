// TaskStatus, the same in both protocol versions:
//
//   TaskAttemptID | float progress | int slots | enum state | text diagnostics | text state string | enum phase
//   long start | long finish | boolean has counters | long output size | Counters, if it has them
//   long first record | long record count
//   reduces only: long shuffle finish | long sort finish | int count | TaskAttemptID per failed fetch

import { readAttemptId } from './ids.ts';
import type { Reader } from './reader.ts';

const STATES = [
  'UNASSIGNED',
  'RUNNING',
  'COMMIT_PENDING',
  'SUCCEEDED',
  'FAILED',
  'KILLED',
  'FAILED_UNCLEAN',
  'KILLED_UNCLEAN',
] as const;
const PHASES = ['STARTING', 'MAP', 'SHUFFLE', 'SORT', 'REDUCE', 'CLEANUP'] as const;

export type TaskState = (typeof STATES)[number];
export type TaskPhase = (typeof PHASES)[number];

export interface TaskStatus {
  attempt: string;
  isMap: boolean;
  progress: number;
  state: TaskState;
  phase: TaskPhase;
  diagnostics: string;
  hasCounters: boolean;
  /** How many map outputs this reduce reports that it could not fetch. */
  failedFetches: number;
  startTime: number;
  finishTime: number;
}

export const RECORD_RANGE_BYTES = 16;

export function readTaskStatus(reader: Reader, isMap: boolean): TaskStatus {
  const attempt = readAttemptId(reader);
  const progress = reader.float();
  reader.int(); // slots
  const state = reader.oneOf(STATES, 'task state');
  const diagnostics = reader.text();
  reader.text(); // state string
  const phase = reader.oneOf(PHASES, 'task phase');
  const startTime = reader.long();
  const finishTime = reader.long();
  const hasCounters = reader.boolean();
  reader.skip(8); // output size
  if (hasCounters) reader.list(reader.int(), skipCounterGroup);
  reader.skip(RECORD_RANGE_BYTES);
  const failedFetches = isMap ? 0 : countFailedFetches(reader);
  return { attempt, isMap, progress, state, phase, diagnostics, hasCounters, failedFetches, startTime, finishTime };
}

/** text name | text display name | vint count | counters */
function skipCounterGroup(reader: Reader): void {
  reader.text();
  reader.text();
  reader.list(reader.vlong(), skipCounter);
}

/** text name | boolean has display name | text display name, if it has one | vlong value */
function skipCounter(reader: Reader): void {
  reader.text();
  if (reader.boolean()) reader.text();
  reader.vlong();
}

function countFailedFetches(reader: Reader): number {
  reader.skip(16); // shuffle and sort finish times
  return reader.list(reader.int(), readAttemptId).length;
}
