import { BridgeError, hasCode, messageOf } from '../base/errors.ts';
import { pause, retry } from '../base/waiting.ts';
import { progressOf } from '../history/views.ts';
import type { JobEvent, JobResult } from '../job/events.ts';
import { countersFromJson } from '../job/outcome.ts';
import type { JobAccess } from './access.ts';
import type { Found } from './job-source.ts';
import { keptUntilOf, tidyAfter } from './kept.ts';
import { successorOf } from './successor.ts';

/** Streaming itself uses 1 to 5. */
const EXIT_CODES = { succeeded: 0, failed: 1, killed: 6 };
export const CANNOT_TELL = 5;
const POLL_MS = 500;
/** A large job's record is slow to get, so it is asked for less often. */
const REST_PER_LOOK = 5;

function resultOf({ summary: { job, state }, view }: Found): JobResult {
  const { description, counters = {}, failure, diagnosis: text } = view?.record ?? {};
  const result = { job, output: description?.output, counters: countersFromJson(counters) };
  const nextStep = `See "mrbridge job logs ${job}".`;
  if (state === 'running' || state === 'unknown') {
    const cause = `The master has lost ${job}, as it does in a restart, so there is no telling how it ended.`;
    return {
      ...result,
      exitCode: CANNOT_TELL,
      state: 'failed',
      diagnosis: { cause, nextStep: 'Look for _SUCCESS in its output.' },
    };
  }
  const cause = /^Probable cause: (.*)/.exec(text ?? '')?.[1] ?? text ?? 'Hadoop failed the job.';
  return {
    ...result,
    exitCode: EXIT_CODES[state],
    state,
    diagnosis: state === 'failed' ? (failure ?? { cause, nextStep }) : undefined,
  };
}

/** Follows a job by its record until it ends, and then any that takes its place. Aborting stops the wait, and leaves the job running. */
export async function waitFor(
  job: string,
  access: JobAccess,
  emit: (event: JobEvent) => void,
  signal?: AbortSignal,
): Promise<JobResult> {
  const policy = {
    retryTimeoutMs: access.settings['retry.timeout.seconds'] * 1000,
    signal,
    worthRetrying: (error: unknown) => hasCode(error, 'UNREACHABLE'),
  };
  const look = async (): Promise<Found> => {
    access.jobs.forgetFault();
    const found = await access.jobs.find(job, false);
    // A journal that calls it running proves nothing while its master is away.
    if (found.summary.state === 'running' && found.summary.source === 'journal')
      throw new BridgeError(
        'UNREACHABLE',
        `Neither the daemon nor the master answers for ${job}. Check them with "mrbridge doctor".`,
      );
    return found;
  };
  const told = { progress: '', attempt: '' };
  for (;;) {
    signal?.throwIfAborted();
    const startedAt = performance.now();
    const found = await retry(policy, look);
    const { summary, view } = found;
    const { attempt, cause = '' } = view?.record.failure ?? {};
    if (attempt && attempt !== told.attempt) emit({ type: 'attempt-failed', attempt, cause });
    told.attempt = attempt ?? '';
    const progress =
      view && (summary.state === 'running' || summary.state === 'succeeded') ? progressOf(view) : undefined;
    const shown = Object.values(progress ?? {})
      .map((fraction) => Math.round(100 * fraction))
      .join();
    if (progress && shown !== told.progress) emit({ type: 'progress', ...progress });
    told.progress = shown;
    if (summary.state !== 'running') {
      const successor =
        summary.state === 'succeeded' ? undefined : await successorOf(found, { home: access.home, emit, signal });
      await tidyAfter(found, access, !successor).catch((error) =>
        access.say(`The job's shuffle data stays until the next sweep. ${messageOf(error)}`),
      );
      if (successor) return waitFor(successor, access, emit, signal);
      const keptUntil = await keptUntilOf(found, access);
      return { ...resultOf(found), ...(keptUntil && { keptUntil }) };
    }
    await pause(Math.min(10_000, Math.max(POLL_MS, REST_PER_LOOK * (performance.now() - startedAt))), signal);
  }
}
