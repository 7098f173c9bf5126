import type { Counters, Diagnosis } from './outcome.ts';

/** The path that a job's map output takes. A job without reducers has `none`. */
export type ShuffleMode = 'auto' | 'push' | 'pull' | 'stock' | 'none';

/** Each from 0 to 1. */
export interface Progress {
  map: number;
  shuffle: number;
  reduce: number;
}

/** What happens to a job, in order. Later releases may add kinds. */
export type JobEvent =
  | { type: 'printed'; stream: 'stdout' | 'stderr'; text: string }
  | { type: 'planned'; shuffle: ShuffleMode; reason?: string }
  | { type: 'warning'; message: string }
  | { type: 'notice'; message: string }
  | { type: 'submitted'; job: string; url: string }
  | { type: 'waiting'; message: string }
  | ({ type: 'progress' } & Progress)
  | { type: 'attempt-failed'; attempt: string; cause: string };

export interface JobResult {
  /** Hadoop Streaming's: 0 for success, 1 for a usage error or a failed job, 2 to 5 for a refused submission. */
  exitCode: number;
  /** Absent if the job was never submitted. */
  job?: string;
  state: 'succeeded' | 'failed' | 'killed' | 'refused' | 'detached';
  output?: string;
  counters: Counters;
  diagnosis?: Diagnosis;
  /** Until when its map output is kept for `mrbridge job rerun`, in milliseconds since 1970. */
  keptUntil?: number;
}

export interface JobOptions {
  /** The folder that describes the cluster. The default is MRBRIDGE_HOME, or else ~/.mrbridge. */
  home?: string;
  /** Where relative paths in the arguments start from. */
  cwd?: string;
  /** Aborting kills the job and cleans up; the result then says `killed`. */
  signal?: AbortSignal;
  onEvent?: (event: JobEvent) => void;
}
