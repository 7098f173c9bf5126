import { BridgeError, hasCode, messageOf } from '../base/errors.ts';
import { pause } from '../base/waiting.ts';
import { follow, type Lookout, lostJob, type Sighting } from '../diagnosis/follower.ts';
import { progressOf } from '../history/views.ts';
import type { JobEvent, JobResult } from '../job/events.ts';
import { countersFromJson } from '../job/outcome.ts';
import type { JobAccess } from './access.ts';
import type { Found, JobSource } from './job-source.ts';
import { keptUntilOf, tidyAfter } from './kept.ts';
import { successorOf } from './successor.ts';

/** Streaming itself uses 1 to 5. */
const EXIT_CODES = { succeeded: 0, failed: 1, killed: 6 };
const POLL_MS = 500;
/** A large job's record is slow to get, so it is asked for less often. */
const REST_PER_LOOK = 5;

type Emit = (event: JobEvent) => void;

function resultOf({ summary: { job, state }, view }: Found): JobResult {
  const { description, counters = {}, failure, diagnosis: text } = view?.record ?? {};
  const result = { job, output: description?.output, counters: countersFromJson(counters) };
  if (state === 'running' || state === 'unknown') return { ...lostJob(job), ...result };
  const cause = /^Probable cause: (.*)/.exec(text ?? '')?.[1] ?? text ?? 'Hadoop failed the job.';
  const diagnosis = failure ?? { cause, nextStep: `See "mrbridge job logs ${job}".` };
  return { ...result, exitCode: EXIT_CODES[state], state, diagnosis: state === 'failed' ? diagnosis : undefined };
}

function byRecord(job: string, jobs: JobSource, emit: Emit, signal?: AbortSignal): Lookout<Found & Sighting> {
  let lookedAt = 0;
  let toldAttempt: string | undefined;
  return {
    async look() {
      lookedAt = performance.now();
      jobs.forgetFault();
      const { summary, view } = await jobs.find(job, false);
      // A journal that calls it running proves nothing while its master is away.
      if (summary.state === 'running' && summary.source === 'journal') {
        const next = 'Check them with "mrbridge doctor".';
        throw new BridgeError('UNREACHABLE', `Neither the daemon nor the master answers for ${job}. ${next}`);
      }
      const { attempt, cause = '' } = view?.record.failure ?? {};
      if (attempt && attempt !== toldAttempt) emit({ type: 'attempt-failed', attempt, cause });
      toldAttempt = attempt;
      return { summary, view, state: summary.state, progress: view && progressOf(view) };
    },
    rest: () => pause(Math.min(10_000, Math.max(POLL_MS, REST_PER_LOOK * (performance.now() - lookedAt))), signal),
  };
}

/** Follows a job by its record until it ends, and then any that takes its place. Aborting stops the wait, and leaves the job running. */
export async function waitFor(job: string, access: JobAccess, emit: Emit, signal?: AbortSignal): Promise<JobResult> {
  const { home, settings, jobs, say } = access;
  const policy = {
    retryTimeoutMs: settings['retry.timeout.seconds'] * 1000,
    signal,
    worthRetrying: (error: unknown) => hasCode(error, 'UNREACHABLE'),
  };
  const found = await follow(byRecord(job, jobs, emit, signal), policy, emit);
  const successor = found.state === 'succeeded' ? undefined : await successorOf(found, { home, emit, signal });
  await tidyAfter(found, access, !successor).catch((error) =>
    say(`The job's shuffle data stays until the next sweep. ${messageOf(error)}`),
  );
  if (successor) return waitFor(successor, access, emit, signal);
  const keptUntil = await keptUntilOf(found, access);
  return { ...resultOf(found), ...(keptUntil && { keptUntil }) };
}
