// An action is its type as an enum, then:
//
//   KILL_TASK, COMMIT_TASK   TaskAttemptID
//   KILL_JOB                 JobID
//   REINIT_TRACKER           nothing
//   LAUNCH_TASK              boolean is map | text job file | TaskAttemptID | int partition | int slots | TaskStatus
//                            long skipped records | int count | record ranges | boolean skipping
//                            boolean job clean-up | enum job state, if so | boolean job set-up
//                            boolean write skipped records | boolean task clean-up | text user
//                            reduce slot: int number of maps
//                            map slot, real maps only: text split file | vlong split offset

import { readAttemptId, readJobId } from './ids.ts';
import type { Reader } from './reader.ts';
import { RECORD_RANGE_BYTES, readTaskStatus } from './task-status.ts';

export type TaskKind = 'map' | 'reduce' | 'setup' | 'cleanup' | 'task-cleanup';

export interface LaunchAction {
  type: 'launch';
  attempt: string;
  /** Which kind of slot the task takes. Set-up and clean-up tasks take either. */
  isMap: boolean;
  kind: TaskKind;
  /** `MapTask.write` forgets its split, so a map in a replayed reply has none and is bound to fail. */
  splitLost: boolean;
}

export type TrackerAction =
  | LaunchAction
  | { type: 'kill-task'; attempt: string }
  | { type: 'commit'; attempt: string }
  | { type: 'kill-job'; job: string }
  | { type: 'reinit' };

const ACTION_TYPES = ['LAUNCH_TASK', 'KILL_TASK', 'COMMIT_TASK', 'KILL_JOB', 'REINIT_TRACKER'] as const;

export function readAction(reader: Reader): TrackerAction {
  switch (reader.oneOf(ACTION_TYPES, 'tracker action')) {
    case 'LAUNCH_TASK':
      return readLaunch(reader);
    case 'KILL_TASK':
      return { type: 'kill-task', attempt: readAttemptId(reader) };
    case 'COMMIT_TASK':
      return { type: 'commit', attempt: readAttemptId(reader) };
    case 'KILL_JOB':
      return { type: 'kill-job', job: readJobId(reader) };
    case 'REINIT_TRACKER':
      return { type: 'reinit' };
  }
}

function readLaunch(reader: Reader): LaunchAction {
  const isMap = reader.boolean();
  reader.text(); // job file
  const attempt = readAttemptId(reader);
  reader.skip(8); // partition and slots
  readTaskStatus(reader, isMap);
  reader.skip(8); // skipped records
  reader.skip(reader.int() * RECORD_RANGE_BYTES);
  reader.boolean(); // skipping
  const kind = readKind(reader, isMap);
  reader.text(); // user
  if (!isMap) reader.int(); // number of maps
  const splitLost = kind === 'map' && readSplitFile(reader) === '';
  return { type: 'launch', attempt, isMap, kind, splitLost };
}

function readKind(reader: Reader, isMap: boolean): TaskKind {
  const jobCleanup = reader.boolean();
  if (jobCleanup) reader.text(); // job state
  const jobSetup = reader.boolean();
  reader.boolean(); // write skipped records
  const taskCleanup = reader.boolean();
  if (jobCleanup) return 'cleanup';
  if (jobSetup) return 'setup';
  if (taskCleanup) return 'task-cleanup';
  return isMap ? 'map' : 'reduce';
}

function readSplitFile(reader: Reader): string {
  const file = reader.text();
  reader.vlong(); // offset
  return file;
}
