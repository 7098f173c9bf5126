import { mapLimited } from '../base/waiting.ts';
import { diagnose, withReplay } from './diagnosis.ts';
import type { Diagnosis } from './events.ts';
import type { JobSpec } from './job-spec.ts';
import type { RemoteJob } from './remote-job.ts';

/** Each costs two requests to a worker, and a job with thousands of failures has told its story by then. */
const MAX_DIAGNOSES = 50;
const AT_ONCE = 10;

/** Diagnoses a job's failed attempts beside the loop that follows it, since a dead worker is slow to ask. */
export class Failures {
  /** By attempt, in the order of failing. */
  readonly diagnoses = new Map<string, Diagnosis>();
  readonly #spec: JobSpec;
  readonly #job: RemoteJob;
  readonly #keepsShuffle: boolean;
  readonly #onDiagnosis: (attempt: string, diagnosis: Diagnosis) => void;
  #turn: Promise<void> = Promise.resolve();
  #queued = false;

  constructor(
    spec: JobSpec,
    job: RemoteJob,
    keepsShuffle: boolean,
    onDiagnosis: (attempt: string, diagnosis: Diagnosis) => void,
  ) {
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

  async #check(): Promise<void> {
    this.#queued = false;
    const failures = (await this.#job.newFailures()).slice(-MAX_DIAGNOSES);
    const found = await mapLimited(failures, AT_ONCE, async (failure) => {
      const details = await this.#job.detailsOf(failure.attempt).catch(() => '');
      const diagnosis = await diagnose(this.#spec, { ...failure, details }, this.#job.master);
      return withReplay(diagnosis, this.#keepsShuffle);
    });
    for (const [i, { attempt }] of failures.entries()) {
      this.diagnoses.set(attempt, found[i]);
      if (this.diagnoses.size > MAX_DIAGNOSES) this.diagnoses.delete(this.diagnoses.keys().next().value as string);
      this.#onDiagnosis(attempt, found[i]);
    }
  }
}
