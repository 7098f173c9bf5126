import { counted } from '../../base/format.ts';
import { succeeds, withDeadline } from '../../base/waiting.ts';
import { JobRegistration } from '../../daemon-client/job-registration.ts';
import { lostJob } from '../../diagnosis/follower.ts';
import type { JobResult } from '../../job/events.ts';
import { type Counters, countersToJson } from '../../job/outcome.ts';
import { type Fallback, restartNotice } from '../restart.ts';
import { noMapOutput } from '../warnings/warnings.ts';
import { cleanUp, leftoverParts } from './aftermath.ts';
import { type Ending, RunningJob } from './running-job.ts';
import { ShuffleWatch } from './shuffle-watch.ts';
import type { Submission } from './submission.ts';
import { claimFallback } from './verdict.ts';

const LAST_LOOK_MS = 10_000;

/** Undefined unless this client is to start the job again on stock, and has cleared its output folder for that. */
async function prepareRestart(submission: Submission, { state, diagnosis }: Ending): Promise<Fallback | undefined> {
  const { submitter, notes } = submission;
  const fallback = state === 'failed' ? claimFallback(submission, diagnosis) : undefined;
  return fallback && (!notes.saved.madeOutput || (await succeeds(submitter.ask('discard')))) ? fallback : undefined;
}

async function reportEnd(running: RunningJob, { state, diagnosis }: Ending): Promise<Counters> {
  const counters = await running.submission.job.counters().catch(() => ({}));
  const { attempts } = running.inspector.report();
  await running.daemon.report({ attempts, end: state, failure: diagnosis, counters: countersToJson(counters) });
  return counters;
}

/** Tells the daemon, sees to the shuffle, and saves the end. Returns the job's counters, and what a failed one has left. */
async function windUp(
  running: RunningJob,
  ending: Ending,
  mayKeep: boolean,
): Promise<{ counters: Counters; output?: Record<string, string> }> {
  const { submitter, notes, cleaner, storage, shuffle } = running.submission;
  const { state, diagnosis: failure } = ending;
  const listOutput = async (late: AbortSignal) => (await submitter.ask('files', { about: 'output' }, late)).stamp;
  const [counters, output] = await Promise.all([
    reportEnd(running, ending),
    state === 'succeeded' ? undefined : withDeadline(LAST_LOOK_MS, undefined, listOutput).catch(() => undefined),
    cleanUp(running, failure, mayKeep),
    shuffle && !running.watch?.outage && storage.cancelToken(shuffle),
  ]);
  const failures = running.inspector.diagnoses;
  notes.end({ state, at: Date.now(), output, counters: countersToJson(counters), failure, failures }, cleaner);
  // What this leaves, the next job or a sweep removes.
  if (!running.watch?.outage) await withDeadline(LAST_LOOK_MS, undefined, () => notes.freeDue(cleaner)).catch(() => {});
  return { counters, output };
}

/** For an end that stands. */
async function conclude(running: RunningJob, ending: Ending): Promise<JobResult> {
  const { submission, watch } = running;
  const { spec, job, facts, shuffle, cleaner, notes, emit } = submission;
  const succeeded = ending.state === 'succeeded';
  const { counters, output } = await windUp(running, ending, true);
  const leftovers = leftoverParts(submission, ending.state, output);
  const warn = (message: string): void => emit({ type: 'warning', message });
  if (watch?.reusedMaps)
    emit({ type: 'notice', message: `${watch.reusedMaps} of ${counted(facts.maps, 'map')} ran no mapper.` });
  if (notes.fault && !succeeded) warn(`The job could not be saved for "job rerun" and "job replay". ${notes.fault}`);
  for (const message of [...(watch?.warnings() ?? []), ...(succeeded ? noMapOutput(counters) : leftovers)])
    warn(message);
  const keptUntil = shuffle && cleaner.kept.get(shuffle.id)?.until;
  const exitCode = succeeded ? 0 : 1;
  return { exitCode, job: job.id, ...ending, output: spec.output, counters, ...(keptUntil && { keptUntil }) };
}

/** Sees a job to its end, explains it, and makes sure that somebody cleans up. Undefined if its driver leaves first. */
export async function followJob(submission: Submission): Promise<JobResult | Fallback | undefined> {
  const { spec, settings, job, facts, shuffle, description, emit } = submission;
  const daemon = new JobRegistration(settings, facts, shuffle, description);
  const watch = shuffle && new ShuffleWatch(submission, shuffle);
  const running = new RunningJob(submission, daemon, watch);
  let ending: Ending;
  try {
    ending = await running.untilEnd();
  } catch (error) {
    // The job may still be running, so its data stays. The daemon or a sweep removes it once the job has ended.
    return submission.hasLeft?.() ? undefined : { ...lostJob(job.id, error), output: spec.output };
  }
  const fallback = await prepareRestart(submission, ending);
  if (!fallback) return conclude(running, ending);
  await windUp(running, ending, false);
  emit({ type: 'warning', message: restartNotice(job.id) });
  return fallback;
}
