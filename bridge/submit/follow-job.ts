import { messageOf } from '../base/errors.ts';
import { counted } from '../base/format.ts';
import { withDeadline } from '../base/waiting.ts';
import type { Settings } from '../config/schema.ts';
import type { JobDescription } from '../diagnosis/description.ts';
import { Failures } from '../diagnosis/failures.ts';
import { whyItEnded } from '../diagnosis/job-failure.ts';
import type { JobStatus, RemoteJob } from '../diagnosis/remote-job.ts';
import type { JobFacts } from '../history/job-record.ts';
import type { Cleaner } from '../shuffle/cleaner.ts';
import type { Shuffle } from '../shuffle/messages.ts';
import type { ShuffleStorage } from '../shuffle/storage.ts';
import type { JobSpec } from '../streaming/job-spec.ts';
import type { Diagnosis } from '../streaming/outcome.ts';
import { countersToJson } from '../streaming/outcome.ts';
import { cleanUp, leftoverParts } from './aftermath.ts';
import { DaemonClient } from './daemon-client.ts';
import type { JobEvent, JobResult } from './events.ts';
import { type Fallback, fallbackAtEnd, fallbackAtOnce } from './fallback.ts';
import type { JobNotes } from './job-notes.ts';
import { Monitor } from './monitor.ts';
import { MAX_MAPS } from './plan.ts';
import { Reporter } from './reporter.ts';
import { ShuffleWatch } from './shuffle-watch.ts';
import { noMapOutput } from './warnings.ts';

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
const KAFKA_AWAY = /mrbridge \[UNREACHABLE\] Kafka at/;

/** Why the client should end a bridge job that Hadoop would go on with. */
function verdictOn(
  { facts: { maps }, spec }: Submission,
  watch: ShuffleWatch,
  diagnoses: Diagnosis[],
): Diagnosis | undefined {
  if (maps > MAX_MAPS) {
    return {
      cause: `The job has ${maps} maps, and the limit is ${MAX_MAPS}.`,
      nextStep: 'Raise mapred.min.split.size, or join small files.',
    };
  }
  // A driver holds the job's id, so its job cannot start again and is left to fail.
  const hopeless = spec.driver ? undefined : diagnoses.find(({ details }) => fallbackAtOnce(details));
  // The client's own view proves nothing, since it may have slept or lost its network. The latest failure must agree.
  const agrees = watch.outage && KAFKA_AWAY.test(diagnoses.at(-1)?.details ?? '');
  const nextStep = 'Bring Kafka back, then run the job again.';
  return hopeless ?? (agrees ? { cause: messageOf(watch.outage), nextStep } : undefined);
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
  if (!spec.elsewhere) void Promise.all([daemon.follow(wake, following.signal), reporter.follow(following.signal)]);
  void watch?.follow({ type: 'submitted', job: facts.job, name: facts.name, maps: facts.maps }, wake, warn);

  const result: JobResult = { exitCode: 1, job: job.id, state: 'failed', output: spec.output, counters: {} };
  let status: JobStatus;
  let verdict: Diagnosis | undefined;
  try {
    status = await monitor.untilEnd(() => {
      if (submission.hasLeft?.()) throw new Error('the Hadoop client has ended');
      verdict ??= watch && verdictOn(submission, watch, [...failures.diagnoses.values()]);
      return signal?.aborted === true || verdict !== undefined;
    });
  } catch (error) {
    if (submission.hasLeft?.()) return undefined;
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
  const fallback =
    shuffle &&
    !spec.driver &&
    state === 'failed' &&
    !signal?.aborted &&
    (fallbackAtOnce(status.reason) ?? fallbackAtEnd(diagnosis?.details));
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
    warn(`The bridge could not finish ${job.id}, so the job starts again on Hadoop's own shuffle.`);
    return fallback;
  }
  const keptUntil = shuffle && cleaner.kept.get(shuffle.id)?.until;
  if (watch?.reusedMaps)
    emit({ type: 'notice', message: `${watch.reusedMaps} of ${counted(facts.maps, 'map')} ran no mapper.` });
  if (notes.fault && !succeeded) warn(`The job could not be saved for "job rerun" and "job replay". ${notes.fault}`);
  for (const message of [...(watch?.warnings() ?? []), ...leftovers, ...(succeeded ? noMapOutput(counters) : [])])
    warn(message);
  return { ...result, exitCode: succeeded ? 0 : 1, state, counters, diagnosis, ...(keptUntil && { keptUntil }) };
}
