import { hasCode, messageOf } from '../base/errors.ts';
import { type RetryPolicy, retry } from '../base/waiting.ts';
import type { JobState } from '../hadoop/master.ts';
import type { JobEvent, JobResult, Progress } from '../job/events.ts';
import { diagnoseLoss } from '../job/outcome.ts';

/** The exit status for a job that may have ended in any way. */
export const CANNOT_TELL = 5;

export interface Sighting {
  state: JobState;
  progress?: Progress;
}

/** Where a job is seen from: Hadoop's client, or its record. */
export interface Lookout<T extends Sighting> {
  look(isRetry: boolean): Promise<T>;
  /** Until the next look is worth making. */
  rest(): Promise<void>;
}

/** Follows a job to its end, and tells each step of its progress. Throws once `policy` gives up on a look. */
export async function follow<T extends Sighting>(
  lookout: Lookout<T>,
  policy: RetryPolicy,
  emit: (event: JobEvent) => void,
): Promise<T> {
  for (let told = ''; ; await lookout.rest()) {
    policy.signal?.throwIfAborted();
    const sighting = await retry(policy, (tries) => lookout.look(tries > 0));
    const { state } = sighting;
    // Hadoop counts every task of a failed job as complete.
    const progress =
      state === 'succeeded' ? { map: 1, shuffle: 1, reduce: 1 } : state === 'running' && sighting.progress;
    if (progress) {
      const percents = Object.values(progress).map((fraction) => Math.round(fraction * 100));
      if (percents.join() !== told) emit({ type: 'progress', ...progress });
      told = percents.join();
    }
    if (state !== 'running') return sighting;
  }
}

/** The result for a job that its master has forgotten, or that `error` has kept out of sight. */
export function lostJob(job: string, error?: unknown): JobResult {
  const diagnosis =
    error === undefined || hasCode(error, 'NOT_FOUND')
      ? diagnoseLoss(job)
      : {
          cause: `Lost track of the job: ${messageOf(error)}`,
          nextStep: `Check the master, then look at the job with "mrbridge job status ${job}".`,
        };
  return { exitCode: CANNOT_TELL, job, state: 'failed', counters: {}, diagnosis };
}
