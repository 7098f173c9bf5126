import { JobRegistration } from '../../daemon-client/job-registration.ts';
import type { JobResult } from '../../job/events.ts';
import { CommitLog } from '../../shuffle/commit/commit-log.ts';
import { announcementOf } from '../../shuffle/messages.ts';
import type { Submission } from './submission.ts';

/** Leaves a running job to the daemon. */
export async function detach(submission: Submission): Promise<JobResult> {
  const { spec, settings, storage, facts, shuffle, description, emit } = submission;
  const { job } = facts;
  const [isFollowed] = await Promise.all([
    spec.otherCluster || new JobRegistration(settings, facts, shuffle, description).handOver(),
    // Where this fails, a sweep finds the job by its shuffle's tags.
    shuffle && new CommitLog(storage.kafka, shuffle).publish(announcementOf(facts)).catch(() => {}),
  ]);
  const message = `No daemon is following the job, so its shuffle stays until "mrbridge job wait ${job}" or a sweep.`;
  if (!isFollowed && shuffle) emit({ type: 'warning', message });
  return { exitCode: 0, job, state: 'detached', output: spec.output, counters: {} };
}
