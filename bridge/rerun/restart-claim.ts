import type { Obstacle } from '../job/obstacle.ts';
import { SavedJobs } from './saved-job.ts';

/** Whether the caller is the one to start a job again on stock. Its client and all who wait for it may try. */
export type ClaimRestart = (job: string, obstacle: Obstacle) => boolean;

/** A claim lasts until `work` has ended. If that has not replaced the job, another may then try. */
export async function withRestartClaim<T>(home: string, work: (claim: ClaimRestart) => Promise<T>): Promise<T> {
  let claimed: string | undefined;
  try {
    return await work((job, obstacle) => {
      if (claimed !== job && new SavedJobs(home).claimRestart(job, obstacle)) claimed = job;
      return claimed === job;
    });
  } finally {
    if (claimed) new SavedJobs(home).releaseRestart(claimed);
  }
}
