// TaskStatus, the same in both protocol versions:
//
//   TaskAttemptID | float progress | int slots | enum state | text diagnostics | text state string | enum phase
//   long start | long finish | boolean has counters | long output size | Counters, if it has them
//   long first record | long record count
//   reduces only: long shuffle finish | long sort finish | int count | TaskAttemptID per failed fetch

import { readAttemptId, writeAttemptId } from './ids.ts';
import type { Reader } from './reader.ts';
import type { Writer } from './writer.ts';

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
/** Keeps a simulated map out of the JobTracker's estimate of the disk space that a task needs. */
const UNKNOWN_OUTPUT_SIZE = -1;
/** Job numbers start at 1, and the JobTracker ignores a failed fetch from an attempt it does not know. */
const NO_SUCH_MAP = 'attempt_0_0000_m_000000_0';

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

/** Writes the status of a task that takes one slot and whose counters, if sent, are empty. */
export function writeTaskStatus(writer: Writer, task: TaskStatus): void {
  writeAttemptId(writer, task.attempt);
  writer.float(task.progress).int(1).text(task.state).text(task.diagnostics).text('').text(task.phase);
  writer.long(task.startTime).long(task.finishTime).boolean(task.hasCounters).long(UNKNOWN_OUTPUT_SIZE);
  if (task.hasCounters) writer.int(0);
  writer.bytes(Buffer.alloc(RECORD_RANGE_BYTES));
  if (task.isMap) return;
  writer.long(task.finishTime).long(task.finishTime).int(task.failedFetches);
  for (let written = 0; written < task.failedFetches; written++) writeAttemptId(writer, NO_SUCH_MAP);
}
