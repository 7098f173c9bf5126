import { type Clock, systemClock } from '../base/clock.ts';
import { sum } from '../base/units.ts';
import { withDeadline } from '../base/waiting.ts';
import { jobHelperOf } from '../config/hadoop.ts';
import type { Settings } from '../config/schema.ts';
import type { JobEnd, Master } from '../hadoop/master.ts';
import { type HadoopProgress, reducingOf } from '../hadoop/progress.ts';
import { familyOf } from '../hadoop/versions.ts';
import { countersToJson, type Diagnosis, type JsonCounters } from '../job/outcome.ts';
import type { Shuffle } from '../shuffle/messages.ts';
import { diagnosedJobOf, type JobDescription } from './description.ts';
import type { DiagnosedJob } from './diagnosis.ts';
import { type AttemptEnd, Failures, type OnDiagnosis } from './failures.ts';
import { mostTelling, whyItEnded } from './job-failure.ts';
import { fingerprintsOf, maskDiagnosis, withoutQuotes } from './masking.ts';
import { type JobStatus, RemoteJob } from './remote-job.ts';

/** What whoever follows a job has learnt from Hadoop's client since its last report. */
export interface Report {
  /** Hadoop's own figures. */
  progress?: HadoopProgress;
  attempts?: AttemptEnd[];
  failure?: Diagnosis;
  counters?: JsonCounters;
  /** The job has ended, and this is all that will be known. */
  end?: JobEnd;
}

/** What the daemon says of a job. Unless the plugin keeps it `informed`, it knows no more than Hadoop's client. */
export interface Hint {
  /** Whether the scheduler plugin is reporting. If not, the client asks the master itself. */
  informed: boolean;
  ended: boolean;
  failures: number;
}

/** With the plugin reporting, the master is asked only in case the daemon is wrong. */
const SAFETY_POLL_MS = 30_000;
const EVENTS_POLL_MS = 3000;
/** The master sends all of a reducer's counters with its figure, so a job of many is asked less often. */
const REDUCERS_POLL_MS = 2000;
const POLL_MS_PER_REDUCER = 20;
const LAST_DIAGNOSES_MS = 120_000;

/** All that asks Hadoop how a job is getting on: for its client, for the daemon, and for a command that has its id. */
export class Inspector {
  /** As last seen. */
  status: JobStatus = { map: 0, reduce: 0 };
  readonly #job: RemoteJob;
  readonly #spec: DiagnosedJob;
  readonly #failures: Failures;
  readonly #clock: Clock;
  readonly #startedAt: number;
  #polledAt: number;
  #eventsRead: { at: number; failures: number };
  #reducersRead = { dueAt: 0, reduce: 0, reducing: 0 };

  constructor(
    spec: DiagnosedJob,
    job: RemoteJob,
    keepsShuffle: boolean,
    onDiagnosis?: OnDiagnosis,
    clock = systemClock,
  ) {
    this.#job = job;
    this.#spec = spec;
    this.#failures = new Failures(spec, job, keepsShuffle, onDiagnosis);
    this.#clock = clock;
    this.#startedAt = clock.monotonic();
    this.#polledAt = this.#startedAt;
    this.#eventsRead = { at: this.#startedAt, failures: 0 };
  }

  get progress(): HadoopProgress {
    const { map, reduce } = this.status;
    return { map, reduce, reducing: Math.min(reduce, this.#reducersRead.reducing) };
  }

  /** Of the failed attempts, in the order of failing. */
  get diagnoses(): Diagnosis[] {
    return [...this.#failures.diagnoses.values()];
  }

  /** Quick while the job is young, so that a short job is not kept waiting, and never quicker than it is worth. */
  get pollMs(): number {
    return Math.min(1000, Math.max(100, (this.#clock.monotonic() - this.#startedAt) / 40));
  }

  /** Asks only what is due, so it may be called at any rate. It does not wait for diagnoses. */
  async poll(hint: Hint | undefined, mustAsk = false): Promise<void> {
    const now = this.#clock.monotonic();
    const dueMs = hint?.informed ? SAFETY_POLL_MS : this.pollMs - 5;
    if (mustAsk || hint?.ended || now - this.#polledAt >= dueMs) {
      this.#polledAt = now;
      this.status = await this.#job.status();
    }
    if (!hint?.informed) await this.#readReducers();
    if (hint?.informed ? hint.failures > this.#eventsRead.failures : now - this.#eventsRead.at > EVENTS_POLL_MS) {
      this.#eventsRead = { at: now, failures: hint?.informed ? hint.failures : 0 };
      void this.#failures.check();
    }
  }

  /** Asks everything, and waits for the diagnoses. */
  async look(withCounters: boolean): Promise<Report> {
    this.status = await this.#job.status();
    const { end } = this.status;
    const counters = withCounters || end ? await this.counters() : undefined;
    await this.#readReducers();
    if (!end) await this.#failures.check();
    const ending = end && { end, failure: await this.explainEnd() };
    return { ...this.report(), counters, ...ending };
  }

  /** What has been learnt since the last one. It asks nothing. */
  report(): Report {
    const { end } = this.status;
    const failure = mostTelling(this.diagnoses);
    return {
      progress: end ? undefined : this.progress,
      attempts: this.#failures.ends.splice(0),
      failure: failure && this.#spec.hasUnknownSecrets ? withoutQuotes(failure) : failure,
    };
  }

  counters(): Promise<JsonCounters | undefined> {
    return this.#job.counters().then(countersToJson, () => undefined);
  }

  /** For a job that has ended: reads its last events, and says why it has not succeeded, if there is a reason. */
  async explainEnd(hint?: Hint, verdict?: Diagnosis, signal?: AbortSignal): Promise<Diagnosis | undefined> {
    const { end, reason = '' } = this.status;
    if (end !== 'succeeded' || !hint?.informed || hint.failures > 0) {
      // Whoever has interrupted a job is not waiting to hear why its attempts failed.
      await withDeadline(LAST_DIAGNOSES_MS, signal, () => this.#failures.check(), this.#clock).catch(() => {});
    }
    if (end === 'failed' && !signal?.aborted) await this.#failures.searchLogs(reason).catch(() => {});
    const failure = end === 'succeeded' ? undefined : (verdict ?? whyItEnded(this.status, this.diagnoses, this.#spec));
    if (!failure) return undefined;
    // Not every diagnosis is an attempt's, which is masked already.
    return this.#spec.hasUnknownSecrets ? withoutQuotes(failure) : maskDiagnosis(failure, fingerprintsOf(this.#spec));
  }

  async #readReducers(): Promise<void> {
    const { reduce, end } = this.status;
    const read = this.#reducersRead;
    if (end || reduce === 1 || reduce === read.reduce || this.#clock.monotonic() < read.dueAt) return;
    // A site may keep tasks' reports from a user who may see the job's figure.
    const each = await this.#job.reducers().catch(() => []);
    const dueAt = this.#clock.monotonic() + Math.max(REDUCERS_POLL_MS, POLL_MS_PER_REDUCER * each.length);
    this.#reducersRead = { dueAt, reduce, reducing: sum(each.map(reducingOf)) / Math.max(1, each.length) };
  }
}

/** For a process that did not submit the job. */
export function inspectById(
  { job, description, run }: { job: string; description?: JobDescription; run?: Shuffle },
  settings: Settings,
  master: Master,
): Inspector {
  const remote = new RemoteJob(jobHelperOf(settings).ask, job, master, familyOf(settings));
  return new Inspector(diagnosedJobOf(description, familyOf(settings)), remote, run?.keep !== undefined);
}
