import type { Settings } from '../config/schema.ts';
import type { Submitter } from '../hadoop/client/submitter.ts';
import type { Master } from '../hadoop/master.ts';
import type { JobEvent } from '../job/events.ts';
import type { JobSpec } from '../job/job-spec.ts';
import type { Rerun } from '../rerun/rerun.ts';
import type { ClaimRestart } from '../rerun/restart-claim.ts';
import type { Cleaner } from '../shuffle/lifetime/cleaner.ts';
import type { ShuffleStorage } from '../shuffle/lifetime/storage.ts';
import type { Fallback } from './restart.ts';

export interface JobRequest {
  /** Set when the bridge has been tried already. */
  fallback?: Fallback;
  args: string[];
  cwd: string;
  home: string;
  startedAt: number;
  rerun?: Rerun;
  detach?: boolean;
  /** Absent where nobody else could start the job again. */
  claimRestart?: ClaimRestart;
  /** Whether a driver has ended, and left the job to run. */
  hasLeft?(): boolean;
  user: string;
  settings: Settings;
  signal: AbortSignal | undefined;
  emit(event: JobEvent): void;
}

/** A job that its submitter has described, and holds back. */
export interface PendingJob extends JobRequest {
  submitter: Submitter;
  spec: JobSpec;
  storage: ShuffleStorage;
  master: Master;
  cleaner: Cleaner;
}
