import { Notifier } from '../../base/waiting.ts';
import type { Failures } from '../../diagnosis/failures.ts';
import type { Report } from '../../diagnosis/inspector.ts';
import { mostTelling } from '../../diagnosis/job-failure.ts';
import type { RemoteJob } from '../../diagnosis/remote-job.ts';
import { countersToJson, type Diagnosis } from '../../job/outcome.ts';
import type { DaemonClient } from './daemon-client.ts';

/** A daemon that hears nothing for twice this long follows the job itself. */
const SIGN_OF_LIFE_MS = 5000;
/** So that a report stays well within what the daemon takes. */
const MAX_ATTEMPTS = 4000;
const MAX_DETAILS_LENGTH = 20_000;

function bounded(failure: Diagnosis | undefined): Diagnosis | undefined {
  return failure && { ...failure, details: failure.details?.slice(0, MAX_DETAILS_LENGTH) };
}

/** Tells the daemon what only Hadoop's client knows, so that the job's record has all that its client has. */
export class Reporter {
  /** Hadoop's own figures. */
  progress: Report['progress'];
  readonly #daemon: DaemonClient;
  readonly #job: RemoteJob;
  readonly #failures: Failures;
  readonly changed = new Notifier();
  #countersAsked = 0;

  constructor(daemon: DaemonClient, job: RemoteJob, failures: Failures) {
    this.#daemon = daemon;
    this.#job = job;
    this.#failures = failures;
  }

  async follow(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.changed.notify());
    for (let sent = { text: '', at: 0 }; !signal.aborted; await this.changed.wait(signal.aborted ? 0 : 500)) {
      const asked = this.#daemon.live?.countersAsked ?? this.#countersAsked;
      const counters = asked === this.#countersAsked ? undefined : await this.#job.counters().catch(() => undefined);
      this.#countersAsked = asked;
      const state = { progress: this.progress, failure: bounded(mostTelling([...this.#failures.diagnoses.values()])) };
      const text = JSON.stringify(state);
      const isDue =
        counters ||
        text !== sent.text ||
        this.#failures.ends.length > 0 ||
        performance.now() - sent.at > SIGN_OF_LIFE_MS;
      if (!isDue || signal.aborted || !this.#daemon.live) continue;
      await this.#send({ ...state, counters: counters && countersToJson(counters) });
      sent = { text, at: performance.now() };
    }
  }

  async finish({ failure, ...rest }: Report): Promise<void> {
    while (this.#failures.ends.length > MAX_ATTEMPTS && (await this.#send({})));
    await this.#send({ ...rest, failure: bounded(failure) });
  }

  async #send(report: Report): Promise<boolean> {
    const { ends } = this.#failures;
    const attempts = ends.splice(0, MAX_ATTEMPTS);
    const taken = await this.#daemon.report({ ...report, attempts });
    if (!taken) ends.unshift(...attempts);
    return taken;
  }
}
