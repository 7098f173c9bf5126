import { InvalidArgumentError } from 'commander';
import { BridgeError } from '../../base/errors.ts';
import { canonicalJobId, parseAttempt } from '../../hadoop/ids.ts';

export const JOB = 'job_202501311405_0007';
export const ATTEMPT = 'attempt_202501311405_0007_m_000003_0';

export function jobId(text: string): string {
  const job = canonicalJobId(text);
  if (job) return job;
  throw new InvalidArgumentError(`A job id looks like ${JOB}. See them with "mrbridge job list".`);
}

/** From a job, an attempt, or a job and one of its attempts in full or in short. */
export function jobAndAttempt(id: string, second?: string): { job: string; attempt?: string } {
  const job = canonicalJobId(parseAttempt(id)?.job ?? id);
  const given = second ?? (parseAttempt(id) && id);
  const parsed = parseAttempt(given?.replace(/^(?=[mr]_)/, `${job?.replace('job', 'attempt')}_`) ?? '');
  if (job && given === undefined) return { job };
  if (job && parsed && canonicalJobId(parsed.job) === job) {
    const task = `${parsed.isMap ? 'm' : 'r'}_${String(parsed.number).padStart(6, '0')}`;
    return { job, attempt: `${job.replace('job', 'attempt')}_${task}_${Number(given?.split('_').at(-1))}` };
  }
  const next = `Name a job (${JOB}), an attempt (${ATTEMPT}), or a job and one of its own attempts.`;
  throw new BridgeError('BAD_FORMAT', `"${[id, second].join(' ').trim()}" names no job or attempt. ${next}`);
}

export function examples(...lines: string[]): string {
  return `\nExample${lines.length > 1 ? 's' : ''}:\n${lines.map((line) => `  mrbridge job ${line}`).join('\n')}`;
}
