import { messageOf } from '../../base/errors.ts';
import { counted } from '../../base/format.ts';
import { withDeadline } from '../../base/waiting.ts';
import type { Settings } from '../../config/schema.ts';
import type { JobDescription } from '../../diagnosis/description.ts';
import { Failures } from '../../diagnosis/failures.ts';
import { whyItEnded } from '../../diagnosis/job-failure.ts';
import type { JobStatus, RemoteJob } from '../../diagnosis/remote-job.ts';
import { clientEnded } from '../../hadoop/client/link.ts';
import type { JobFacts } from '../../history/job-record.ts';
import type { JobEvent, JobResult, ShuffleMode } from '../../job/events.ts';
import type { JobSpec } from '../../job/job-spec.ts';
import type { Diagnosis } from '../../job/outcome.ts';
import { countersToJson } from '../../job/outcome.ts';
import type { JobNotes } from '../../rerun/job-notes.ts';
import type { Cleaner } from '../../shuffle/lifetime/cleaner.ts';
import type { ShuffleStorage } from '../../shuffle/lifetime/storage.ts';
import type { Shuffle } from '../../shuffle/messages.ts';
import { decide, type Situation } from '../plan/fallback.ts';
import { MAX_MAPS, TOO_MANY_MAPS } from '../plan/plan.ts';
import { type Fallback, restartNotice } from '../restart.ts';
import { noMapOutput } from '../warnings/warnings.ts';
import { cleanUp, leftoverParts } from './aftermath.ts';
import { DaemonClient } from './daemon-client.ts';
import { Monitor } from './monitor.ts';
import { Reporter } from './reporter.ts';
import { ShuffleWatch } from './shuffle-watch.ts';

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
  emit(event: JobEvent): void;
}

const LAST_LOOK_MS = 10_000;

function situationOf({ facts, spec }: Submission, phase: Situation['phase']): Situation {
  return { shuffle: facts.shuffle as ShuffleMode, isDriver: spec.driver !== undefined, phase };
}

/** What only the client can see of a job that Hadoop would go on with. */
function* findings(
  { facts: { maps } }: Submission,
  { outage }: ShuffleWatch,
  latest?: Diagnosis,
): Generator<Diagnosis> {
  if (maps > MAX_MAPS) {
    const cause = `The job has ${maps} maps, and the limit is ${MAX_MAPS}.`;
    yield { cause, nextStep: 'Raise mapred.min.split.size, or join small files.', obstacle: TOO_MANY_MAPS };
  }
  // The client's own view proves nothing, since it may have slept or lost its network. The latest failure must agree.
  if (outage && latest?.obstacle?.code === 'AGENT_FAILED' && latest.obstacle.error === 'UNREACHABLE') {
    const nextStep = 'Bring Kafka back, then run the job again.';
    yield { cause: messageOf(outage), nextStep, obstacle: { code: 'KAFKA_AWAY' } };
  }
}

/** Why the client should end a bridge job now. */
function verdictOn(submission: Submission, watch: ShuffleWatch, diagnoses: Diagnosis[]): Diagnosis | undefined {
  const situation = situationOf(submission, 'running');
  return [...findings(submission, watch, diagnoses.at(-1)), ...diagnoses].find(
    ({ obstacle }) => decide(obstacle, situation) !== 'proceed',
  );
}

/** Undefined unless the job is to start again on stock, by this client. */
function claimFallback(submission: Submission, { obstacle }: Partial<Diagnosis> = {}): Fallback | undefined {
  const { signal, notes, job } = submission;
  if (!obstacle || signal?.aborted || decide(obstacle, situationOf(submission, 'ended')) !== 'stock') return undefined;
  return notes.claimRestart(obstacle) ? { obstacle, replaces: job.id } : undefined;
}

/** Sees a job to its end, explains it, and makes sure that somebody cleans up. Undefined if its driver leaves first. */
export async function followJob(submission: Submission): Promise<JobResult | Fallback | undefined> {
  const { spec, settings, cleaner, job, facts, shuffle, description, notes, signal, emit } = submission;
  const warn = (message: string): void => emit({ type: 'warning', message });
  const wake = (): void => {
    for (const { changed } of [monitor, reporter]) changed.notify();
  };
  const daemon = new DaemonClient(settings, facts, shuffle, description);
  const watch = shuffle && new ShuffleWatch(settings, shuffle, facts.maps, description);
  const failures = new Failures(spec, job, shuffle?.keep !== undefined, (attempt, { cause }) => {
    emit({ type: 'attempt-failed', attempt, cause });
    wake();
  });
  const reporter = new Reporter(daemon, job, failures);
  const onStatus = ({ map, reduce }: JobStatus): void => {
    reporter.progress = { map, reduce };
  };
  const monitor = new Monitor({
    job,
    failures,
    daemon,
    watch,
    reducers: facts.reducers,
    settings,
    signal,
    emit,
    onStatus,
  });
  const following = new AbortController();
  signal?.addEventListener('abort', wake, { signal: following.signal });
  if (!spec.otherCluster) void Promise.all([daemon.follow(wake, following.signal), reporter.follow(following.signal)]);
  void watch?.follow({ type: 'submitted', job: facts.job, name: facts.name, maps: facts.maps }, wake, warn);

  const result: JobResult = { exitCode: 1, job: job.id, state: 'failed', output: spec.output, counters: {} };
  let status: JobStatus;
  let verdict: Diagnosis | undefined;
  try {
    status = await monitor.untilEnd(() => {
      if (submission.hasLeft?.()) throw clientEnded();
      verdict ??= watch && verdictOn(submission, watch, [...failures.diagnoses.values()]);
      // Before the kill, so that whoever waits for the job by its id does not take that for its end.
      if (verdict) claimFallback(submission, verdict);
      return signal?.aborted === true || verdict !== undefined;
    });
  } catch (error) {
    if (submission.hasLeft?.()) return undefined;
    notes.releaseRestart();
    // The job may still be running, so its data stays. The daemon or a sweep removes it once the job has ended.
    const nextStep = `Check the master, then look at the job with "mrbridge job status ${job.id}".`;
    return { ...result, exitCode: 5, diagnosis: { cause: `Lost track of the job: ${messageOf(error)}`, nextStep } };
  } finally {
    following.abort();
    watch?.close();
  }

  const succeeded = status.end === 'succeeded';
  if (status.end === 'failed' && !signal?.aborted) await failures.searchLogs(status.reason ?? '').catch(() => {});
  const diagnosis = succeeded ? undefined : (verdict ?? whyItEnded(status, failures.diagnoses));
  const state = verdict && !succeeded ? 'failed' : (status.end ?? 'failed');
  const fallback = state === 'failed' ? claimFallback(submission, diagnosis) : undefined;
  const discarded =
    fallback &&
    (!notes.saved.madeOutput ||
      (await job.discardOutput().then(
        () => true,
        () => false,
      )));
  const [counters, leftovers, output] = await Promise.all([
    job
      .counters()
      .catch(() => ({}))
      .then(async (all) => {
        await reporter.finish({ end: state, failure: diagnosis, counters: countersToJson(all) });
        return all;
      }),
    succeeded || discarded ? [] : leftoverParts(submission, state),
    succeeded
      ? undefined
      : withDeadline(LAST_LOOK_MS, undefined, (late) => job.outputFiles(late)).catch(() => undefined),
    cleanUp(submission, daemon, watch, diagnosis, !discarded),
  ]);
  notes.end(
    {
      state,
      at: Date.now(),
      output,
      counters: countersToJson(counters),
      failure: diagnosis,
      failures: [...failures.diagnoses.values()],
    },
    cleaner,
  );
  // What this leaves, the next job or a sweep removes.
  if (!watch?.outage) await withDeadline(LAST_LOOK_MS, undefined, () => notes.freeDue(cleaner)).catch(() => {});
  if (discarded) {
    warn(restartNotice(job.id));
    return fallback;
  }
  notes.releaseRestart();
  const keptUntil = shuffle && cleaner.kept.get(shuffle.id)?.until;
  if (watch?.reusedMaps)
    emit({ type: 'notice', message: `${watch.reusedMaps} of ${counted(facts.maps, 'map')} ran no mapper.` });
  if (notes.fault && !succeeded) warn(`The job could not be saved for "job rerun" and "job replay". ${notes.fault}`);
  for (const message of [...(watch?.warnings() ?? []), ...leftovers, ...(succeeded ? noMapOutput(counters) : [])])
    warn(message);
  return { ...result, exitCode: succeeded ? 0 : 1, state, counters, diagnosis, ...(keptUntil && { keptUntil }) };
}
