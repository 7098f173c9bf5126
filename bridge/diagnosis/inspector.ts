import type { JobEnd } from '../hadoop/master.ts';
import { countersToJson, type Diagnosis, type JsonCounters } from '../job/outcome.ts';
import type { DiagnosedJob } from './diagnosis.ts';
import { type AttemptEnd, Failures } from './failures.ts';
import { mostTelling, whyItEnded } from './job-failure.ts';
import { fingerprintsOf, maskDiagnosis, withoutQuotes } from './masking.ts';
import type { RemoteJob } from './remote-job.ts';

/** What whoever follows a job has learnt from Hadoop's client since its last report. */
export interface Report {
  /** Hadoop's own figures. */
  progress?: { map: number; reduce: number };
  attempts?: AttemptEnd[];
  failure?: Diagnosis;
  counters?: JsonCounters;
  /** The job has ended, and this is all that will be known. */
  end?: JobEnd;
}

/** Follows a job in its client's place. */
export class Inspector {
  readonly #job: RemoteJob;
  readonly #spec: DiagnosedJob;
  readonly #failures: Failures;

  constructor(spec: DiagnosedJob, job: RemoteJob, keepsShuffle: boolean) {
    this.#job = job;
    this.#spec = spec;
    this.#failures = new Failures(spec, job, keepsShuffle);
  }

  async look(withCounters: boolean): Promise<Report> {
    const failures = this.#failures;
    const status = await this.#job.status();
    const { map, reduce, end, reason = '' } = status;
    const counters = withCounters || end ? await this.#job.counters().catch(() => undefined) : undefined;
    await failures.check();
    if (end === 'failed') await failures.searchLogs(reason);
    const failure = end ? whyItEnded(status, failures.diagnoses) : mostTelling([...failures.diagnoses.values()]);
    return {
      progress: end ? undefined : { map, reduce },
      attempts: failures.ends.splice(0),
      failure:
        failure &&
        (this.#spec.hasUnknownSecrets ? withoutQuotes(failure) : maskDiagnosis(failure, fingerprintsOf(this.#spec))),
      counters: counters && countersToJson(counters),
      end,
    };
  }
}
