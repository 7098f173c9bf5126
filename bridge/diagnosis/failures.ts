import { mapLimited } from '../base/waiting.ts';
import type { ClientMessage } from '../hadoop/client/protocol.ts';
import type { JobEnd } from '../hadoop/master.ts';
import type { Diagnosis } from '../job/outcome.ts';
import { type DiagnosedJob, diagnose, withReplay } from './diagnosis.ts';
import type { RemoteJob } from './remote-job.ts';

/** Each costs two requests to a worker, and a job with thousands of failures has told its story by then. */
const MAX_DIAGNOSES = 50;
const AT_ONCE = 10;

/** An attempt's end, as the master has told it. */
export interface AttemptEnd {
  attempt: string;
  host: string;
  state: JobEnd;
  /** How long it ran; 0 if the master does not say. */
  ms: number;
}

export type OnDiagnosis = (attempt: string, diagnosis: Diagnosis) => void;

type Event = ClientMessage<'event'>;

function endOf({ attempt, status, web = '', ms }: Event, hasFailed: boolean): AttemptEnd {
  const state = status === 'SUCCEEDED' ? 'succeeded' : hasFailed ? 'failed' : 'killed';
  return { attempt, host: URL.canParse(web) ? new URL(web).hostname : '', state, ms };
}

/** Reads a job's completion events and diagnoses its failed attempts, beside the loop that follows it. */
export class Failures {
  /** By attempt, in the order of failing. */
  readonly diagnoses = new Map<string, Diagnosis>();
  /** For whoever reports them to take away. */
  readonly ends: AttemptEnd[] = [];
  readonly #spec: DiagnosedJob;
  readonly #job: RemoteJob;
  readonly #keepsShuffle: boolean;
  readonly #onDiagnosis: OnDiagnosis;
  #turn: Promise<void> = Promise.resolve();
  #queued = false;

  constructor(spec: DiagnosedJob, job: RemoteJob, keepsShuffle: boolean, onDiagnosis: OnDiagnosis = () => {}) {
    this.#spec = spec;
    this.#job = job;
    this.#keepsShuffle = keepsShuffle;
    this.#onDiagnosis = onDiagnosis;
  }

  /** Resolves once all that have failed by now are diagnosed. It never fails. */
  check(): Promise<void> {
    if (!this.#queued) this.#turn = this.#turn.then(() => this.#check()).catch(() => {});
    this.#queued = true;
    return this.#turn;
  }

  /** With its ApplicationMaster gone and no history server, a job has no events, but its reason names a task. */
  async searchLogs(reason: string): Promise<void> {
    const task = /task(_\d+_\d+_[mr]_\d+)/.exec(reason)?.[1];
    if (!task || this.diagnoses.size > 0) return;
    const attempt = `attempt${task}_0`;
    const diagnosis = await diagnose(this.#spec, { attempt, web: '', details: '' }, this.#job.master);
    if (diagnosis.details) this.#add(attempt, diagnosis);
  }

  async #check(): Promise<void> {
    this.#queued = false;
    const events = await this.#job.newEvents();
    const suspects = events.filter(({ status }) => status.endsWith('FAILED'));
    const sure = await this.#surelyFailed(suspects);
    // Those that are surely failures go last, where the limit keeps them.
    const examined = [...suspects.filter((event) => !sure.has(event)), ...sure].slice(-MAX_DIAGNOSES);
    const found = await mapLimited(examined, AT_ONCE, (event) => this.#examine(event, sure.has(event)));
    const failed = new Set([...sure, ...examined.filter((_, i) => found[i])]);
    for (const event of events) if (event.status !== 'OBSOLETE') this.ends.push(endOf(event, failed.has(event)));
    for (const [i, diagnosis] of found.entries()) if (diagnosis) this.#add(examined[i].attempt, diagnosis);
  }

  /** A JobTracker also says TIPFAILED of each attempt that it kills at a job's end, but blames only one task. */
  async #surelyFailed(suspects: Event[]): Promise<Set<Event>> {
    const isInDoubt = suspects.some(({ status }) => status === 'TIPFAILED');
    const reason = isInDoubt ? await this.#job.reason().catch(() => '') : '';
    const isBlamed = (attempt: string): boolean => reason.includes(attempt.replace(/^attempt|_\d+$/g, ''));
    return new Set(suspects.filter(({ status, attempt }) => status === 'FAILED' || isBlamed(attempt)));
  }

  /** Undefined if it was only killed. */
  async #examine({ attempt, web = '' }: Event, isSure: boolean): Promise<Diagnosis | undefined> {
    const details = await this.#job.detailsOf(attempt).catch(() => '');
    if (!isSure && /^\s*$|failed with code 143|KILLED/.test(details)) return undefined;
    return diagnose(this.#spec, { attempt, web, details }, this.#job.master);
  }

  #add(attempt: string, found: Diagnosis): void {
    const diagnosis = withReplay(found, this.#keepsShuffle);
    this.diagnoses.set(attempt, diagnosis);
    if (this.diagnoses.size > MAX_DIAGNOSES) this.diagnoses.delete(this.diagnoses.keys().next().value as string);
    this.#onDiagnosis(attempt, diagnosis);
  }
}
