import { messageOf } from '../base/errors.ts';
import { counted } from '../base/format.ts';
import { until, withDeadline } from '../base/waiting.ts';
import type { Settings } from '../config/schema.ts';
import { listDirectory } from '../hadoop/hdfs/directories.ts';
import type { JobFacts } from '../history/job-record.ts';
import { type Cleaner, isRefusal } from '../shuffle/cleaner.ts';
import type { Shuffle } from '../shuffle/messages.ts';
import type { ShuffleStorage } from '../shuffle/storage.ts';
import { DaemonClient } from './daemon-client.ts';
import { formatDiagnosis } from './diagnosis.ts';
import type { Diagnosis, JobEvent, JobResult } from './events.ts';
import { Failures } from './failures.ts';
import { type Fallback, fallbackAtEnd, fallbackAtOnce } from './fallback.ts';
import type { JobNotes } from './job-notes.ts';
import type { JobSpec } from './job-spec.ts';
import { Monitor } from './monitor.ts';
import { MAX_MAPS } from './plan.ts';
import type { JobStatus, RemoteJob } from './remote-job.ts';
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
  notes: JobNotes;
  signal: AbortSignal | undefined;
  emit(event: JobEvent): void;
}

const CLEAN_UP_MS = 20_000;
const LAST_LOOK_MS = 10_000;
const KAFKA_AWAY = /mrbridge \[UNREACHABLE\] Kafka at/;

/** A TaskTracker can lose an attempt's account, so the latest that has one speaks for them all. */
function mostTelling(diagnoses: Diagnosis[]): Diagnosis | undefined {
  return diagnoses.findLast(({ details }) => details) ?? diagnoses.at(-1);
}

export function whyItEnded({ end, reason = '' }: JobStatus, diagnoses: Map<string, Diagnosis>): Diagnosis | undefined {
  const all = [...diagnoses.values()];
  // Hadoop names the task that used up its attempts; other failures may have been retried with success.
  const task = /task_(\d+_\d+_[mr]_\d+)/.exec(reason)?.[1];
  const blamed = mostTelling(all.filter(({ attempt }) => task && attempt?.includes(task)));
  if (end === 'succeeded' || (end === 'killed' && !blamed)) return undefined;
  if (/counter/i.test(reason) && !blamed) {
    return { cause: `The job has too many counters: ${reason}`, nextStep: 'Use a few fixed counter names.' };
  }
  const fallback = {
    cause: `Hadoop failed the job: ${reason.split('\n')[0]}`,
    nextStep: "See the master's log.",
    details: reason,
  };
  return blamed ?? mostTelling(all) ?? fallback;
}

async function leftoverParts({ spec, storage, facts }: Submission): Promise<string[]> {
  const path = /^hdfs:\/\/[^/]*(\/.*)/.exec(spec.conf.get('mapred.output.dir') ?? '')?.[1];
  const entries = path ? await listDirectory(storage.hdfs(facts.user), path).catch(() => []) : [];
  const count = entries.filter(({ name }) => !name.startsWith('_')).length;
  if (count === 0) return [];
  return [
    `The failed job left ${count} finished part${count > 1 ? 's' : ''} in ${spec.output}. They are not a result: there is no _SUCCESS. "mrbridge job rerun" replaces them.`,
  ];
}

/** Has the daemon clean up, or else does so itself. A shuffle that is to be kept ends up in `cleaner.kept`. */
async function cleanUp(
  submission: Submission,
  daemon: DaemonClient,
  watch: ShuffleWatch | undefined,
  diagnosis: Diagnosis | undefined,
  mayKeep: boolean,
): Promise<void> {
  const { cleaner, facts, shuffle, emit } = submission;
  try {
    // With Kafka gone, nobody can remove a topic, and waiting for that would only delay the news.
    const outage = watch?.outage;
    if (await daemon.end(diagnosis && formatDiagnosis(diagnosis), outage ? 1000 : CLEAN_UP_MS)) return;
    if (outage) throw outage;
    if (!shuffle) return;
    const settled = async (): Promise<boolean> =>
      mayKeep
        ? (await cleaner.cleanOwn(shuffle, facts.job)) || cleaner.kept.has(shuffle.id)
        : cleaner.forgetOwn(shuffle, facts.job);
    // A ResourceManager hears of a job's end a moment after its client.
    if (!(await until(CLEAN_UP_MS, settled, 250))) throw new Error('The master has not called the job ended.');
  } catch (error) {
    const stays = isRefusal(error) ? 'could not all be removed' : 'stays until the next sweep';
    emit({ type: 'warning', message: `The job's shuffle data ${stays}. ${messageOf(error)}` });
  }
}

/** Why the client should end a bridge job that Hadoop would go on with. */
function verdictOn({ maps }: JobFacts, watch: ShuffleWatch, diagnoses: Diagnosis[]): Diagnosis | undefined {
  if (maps > MAX_MAPS) {
    return {
      cause: `The job has ${maps} maps, and the limit is ${MAX_MAPS}.`,
      nextStep: 'Raise mapred.min.split.size, or join small files.',
    };
  }
  const hopeless = diagnoses.find(({ details }) => fallbackAtOnce(details));
  // The client's own view proves nothing, since it may have slept or lost its network. The latest failure must agree.
  const agrees = watch.outage && KAFKA_AWAY.test(diagnoses.at(-1)?.details ?? '');
  const nextStep = 'Bring Kafka back, then run the job again.';
  return hopeless ?? (agrees ? { cause: messageOf(watch.outage), nextStep } : undefined);
}

/** Sees a job to its end, explains it, and makes sure that somebody cleans up. */
export async function followJob(submission: Submission): Promise<JobResult | Fallback> {
  const { spec, settings, cleaner, job, facts, shuffle, notes, signal, emit } = submission;
  const warn = (message: string): void => emit({ type: 'warning', message });
  const wake = (): void => monitor.changed.notify();
  const daemon = new DaemonClient(settings, facts, shuffle);
  const watch = shuffle && new ShuffleWatch(settings, shuffle, facts.maps);
  const failures = new Failures(spec, job, shuffle?.keep !== undefined, (attempt, { cause }) => {
    emit({ type: 'attempt-failed', attempt, cause });
    wake();
  });
  const monitor = new Monitor({ job, failures, daemon, watch, reducers: facts.reducers, settings, signal, emit });
  const following = new AbortController();
  signal?.addEventListener('abort', wake, { signal: following.signal });
  if (!spec.elsewhere) void daemon.follow(wake, following.signal);
  void watch?.follow({ type: 'submitted', job: facts.job, name: facts.name, maps: facts.maps }, wake, warn);

  const result: JobResult = { exitCode: 1, job: job.id, state: 'failed', output: spec.output, counters: {} };
  let status: JobStatus;
  let verdict: Diagnosis | undefined;
  try {
    status = await monitor.untilEnd(() => {
      verdict ??= watch && verdictOn(facts, watch, [...failures.diagnoses.values()]);
      return signal?.aborted === true || verdict !== undefined;
    });
  } catch (error) {
    // The job may still be running, so its data stays. The daemon or a sweep removes it once the job has ended.
    const nextStep = `Check the master, then look at the job with "mrbridge job status ${job.id}".`;
    return { ...result, exitCode: 5, diagnosis: { cause: `Lost track of the job: ${messageOf(error)}`, nextStep } };
  } finally {
    following.abort();
    watch?.close();
  }

  const succeeded = status.end === 'succeeded';
  const diagnosis = succeeded ? undefined : (verdict ?? whyItEnded(status, failures.diagnoses));
  const state = verdict && !succeeded ? 'failed' : (status.end ?? 'failed');
  const fallback =
    shuffle &&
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
    job.counters().catch(() => ({})),
    succeeded || discarded ? [] : leftoverParts(submission),
    succeeded
      ? undefined
      : withDeadline(LAST_LOOK_MS, undefined, (late) => job.outputFiles(late)).catch(() => undefined),
    cleanUp(submission, daemon, watch, diagnosis, !discarded),
  ]);
  notes.end({ state, output, failures: [...failures.diagnoses.values()] }, cleaner);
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
