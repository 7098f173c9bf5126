import type { JobDescription } from '../../diagnosis/description.ts';
import type { RemoteJob } from '../../diagnosis/remote-job.ts';
import type { JobFacts } from '../../history/job-record.ts';
import type { JobNotes } from '../../rerun/job-notes.ts';
import type { Shuffle } from '../../shuffle/messages.ts';
import type { PendingJob } from '../request.ts';

/** A job that the master has accepted. */
export interface Submission extends PendingJob {
  job: RemoteJob;
  facts: JobFacts;
  shuffle: Shuffle | undefined;
  description: JobDescription;
  notes: JobNotes;
}
