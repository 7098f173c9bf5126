import type { Settings } from '../../config/schema.ts';
import type { JobDescription } from '../../diagnosis/description.ts';
import type { RemoteJob } from '../../diagnosis/remote-job.ts';
import type { JobFacts } from '../../history/job-record.ts';
import type { JobEvent } from '../../job/events.ts';
import type { JobSpec } from '../../job/job-spec.ts';
import type { JobNotes } from '../../rerun/job-notes.ts';
import type { ClaimRestart } from '../../rerun/restart-claim.ts';
import type { Cleaner } from '../../shuffle/lifetime/cleaner.ts';
import type { ShuffleStorage } from '../../shuffle/lifetime/storage.ts';
import type { Shuffle } from '../../shuffle/messages.ts';

/** A job that the master has accepted. */
export interface Submission {
  spec: JobSpec;
  settings: Settings;
  storage: ShuffleStorage;
  cleaner: Cleaner;
  job: RemoteJob;
  facts: JobFacts;
  shuffle: Shuffle | undefined;
  description: JobDescription;
  notes: JobNotes;
  signal: AbortSignal | undefined;
  hasLeft?(): boolean;
  claimRestart?: ClaimRestart;
  emit(event: JobEvent): void;
}
