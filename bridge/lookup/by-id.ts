// The public API's calls on a job that has been submitted. Each loads what it needs only when it is called.

import { BridgeError } from '../base/errors.ts';
import { defaultHome } from '../base/paths.ts';
import { canonicalJobId } from '../hadoop/ids.ts';
import type { JobOptions, JobResult } from '../job/events.ts';
import { serialisable } from '../job/outcome.ts';
import type { JobAccess } from './access.ts';
import type { JobStatus } from './job-status.ts';

export type LookupOptions = Pick<JobOptions, 'home' | 'onEvent'>;

async function open(id: string, { home = defaultHome(), onEvent }: LookupOptions): Promise<[string, JobAccess]> {
  const job = canonicalJobId(id);
  if (!job) throw new BridgeError('BAD_FORMAT', `"${id}" is not a job id. One looks like job_202501311405_0007.`);
  const { accessJobs } = await import('./access.ts');
  return [job, accessJobs(home, (message) => onEvent?.({ type: 'notice', message }))];
}

/** Rejects with NOT_FOUND for a job that nobody knows. */
export async function getJob(id: string, options: LookupOptions = {}): Promise<JobStatus> {
  const [job, access] = await open(id, options);
  const [{ statusOf }, { keptUntilOf }, found] = await Promise.all([
    import('./job-status.ts'),
    import('./kept.ts'),
    access.jobs.find(job),
  ]);
  return statusOf(found, await keptUntilOf(found, access));
}

/** Resolves however the job ends. Aborting rejects with the signal's reason, and leaves the job running. */
export async function waitForJob(
  id: string,
  options: LookupOptions & Pick<JobOptions, 'signal'> = {},
): Promise<JobResult> {
  const [job, access] = await open(id, options);
  const { waitFor } = await import('./wait.ts');
  return serialisable(await waitFor(job, access, options.onEvent ?? (() => {}), options.signal));
}

/** Resolves to the job's state once it has ended, or after 30 s. A job that had ended stays as it was. */
export async function killJob(id: string, options: LookupOptions = {}): Promise<JobStatus['state']> {
  return (await import('./kill.ts')).kill(...(await open(id, options)));
}
