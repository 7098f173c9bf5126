import { createInterface } from 'node:readline';
import { backOff, type Notifier, pause, succeeds } from '../base/waiting.ts';
import { storagePlaces } from '../config/connections.ts';
import type { Settings } from '../config/schema.ts';
import type { JobDescription } from '../diagnosis/description.ts';
import type { AttemptEnd } from '../diagnosis/failures.ts';
import type { Inspector, Report } from '../diagnosis/inspector.ts';
import type { JobFacts, LiveStatus } from '../history/job-record.ts';
import { shortened } from '../history/reports.ts';
import { withProof } from '../shuffle/lifetime/user-proof.ts';
import type { Shuffle } from '../shuffle/messages.ts';
import { ANSWER_MS, DaemonClient } from './daemon-client.ts';

const RECONNECT_MS = 3000;
const REPORT_MS = 500;
/** A daemon that hears nothing for twice this long follows the job itself. */
const SIGN_OF_LIFE_MS = 5000;
/** So that a report stays well within what the daemon takes. */
const MAX_ATTEMPTS = 4000;

/** One job's dealings with the daemon. The daemon is optional, so nothing here fails, and one that cannot be verified counts as absent. */
export class JobRegistration {
  /** Undefined while the daemon cannot be heard. */
  live: LiveStatus | undefined;
  readonly #daemon: DaemonClient;
  readonly #settings: Settings;
  readonly #job: { facts: JobFacts; shuffle: Shuffle | undefined; description: JobDescription };
  readonly #path: string;
  #unsent: AttemptEnd[] = [];
  #registered = false;

  constructor(settings: Settings, facts: JobFacts, shuffle: Shuffle | undefined, description: JobDescription) {
    this.#daemon = new DaemonClient(settings);
    this.#settings = settings;
    this.#job = { facts, shuffle, description };
    this.#path = `jobs/${facts.job}`;
  }

  /** Keeps `live` up to date until `signal` aborts, and registers the job again with a daemon that has restarted. */
  async listen(changed: Notifier, signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await pause(backOff(0, RECONNECT_MS), signal)) {
      try {
        await this.#register(false, signal);
        const response = await this.#daemon.request(`${this.#path}/live`, { silenceMs: ANSWER_MS, signal });
        for await (const line of createInterface({ input: response })) {
          this.live = response.statusCode === 200 ? JSON.parse(line) : undefined;
          changed.notify();
          if (this.live?.ended) return;
        }
      } catch {
        // The client asks the master itself meanwhile.
      }
      this.live = undefined;
      changed.notify();
    }
  }

  /** Tells the daemon what only Hadoop's client knows, so that the job's record has all that its client has. */
  async keepReporting(inspector: Inspector, changed: Notifier, signal: AbortSignal): Promise<void> {
    let sent = { text: '', at: 0 };
    for (let answered = 0; !signal.aborted; await changed.wait(signal.aborted ? 0 : REPORT_MS)) {
      const asked = this.live?.countersAsked ?? answered;
      const counters = asked === answered ? undefined : await inspector.counters();
      answered = asked;
      if (signal.aborted || !this.live) continue;
      const { attempts, ...state } = inspector.report();
      const text = JSON.stringify(state);
      const hasNews = counters || text !== sent.text || attempts?.length || this.#unsent.length > 0;
      if (!hasNews && performance.now() - sent.at <= SIGN_OF_LIFE_MS) continue;
      await this.report({ ...state, attempts, counters });
      sent = { text, at: performance.now() };
    }
  }

  /** Leaves the job to the daemon. Returns whether there is one. */
  handOver(): Promise<boolean> {
    return succeeds(this.#register(true));
  }

  /** Returns whether the daemon has it. Attempts that it has missed go with the next. */
  async report({ attempts = [], failure, ...rest }: Report): Promise<boolean> {
    this.#unsent = this.#unsent.concat(attempts);
    while (this.#unsent.length > MAX_ATTEMPTS && (await this.#send({})));
    return this.#send({ ...rest, failure: failure && shortened(failure) });
  }

  /** Whether the daemon has cleaned up after the job. If not, that falls to the client. */
  async end(diagnosis: string | undefined, waitMs: number): Promise<boolean> {
    if (!this.#registered) return false;
    const answer = await this.#daemon
      .post<{ cleaned: boolean; places: string }>(`${this.#path}/end`, { diagnosis }, waitMs)
      .catch(() => undefined);
    // A job may have been given another Kafka or directory than the daemon has.
    return answer?.cleaned === true && answer.places === storagePlaces(this.#settings);
  }

  async #send(report: Report): Promise<boolean> {
    if (!this.#registered) return false;
    const attempts = this.#unsent.splice(0, MAX_ATTEMPTS);
    const isTaken = await succeeds(this.#daemon.post(`${this.#path}/report`, { ...report, attempts }));
    if (!isTaken) this.#unsent.unshift(...attempts);
    return isTaken;
  }

  async #register(detached: boolean, signal?: AbortSignal): Promise<void> {
    const { facts, shuffle } = this.#job;
    const body = { ...this.#job, key: shuffle?.key?.reveal(), detached };
    const isTaken = async (): Promise<boolean> =>
      !(await this.#daemon.post<{ wantsProof?: true }>('jobs', body, ANSWER_MS, signal)).wantsProof;
    if (!(await isTaken()) && !(await withProof(this.#settings, facts.user, this.#daemon.own.publicKey, isTaken)))
      throw new Error(`The daemon does not find the proof that this client is ${facts.user}'s.`);
    this.#registered = true;
  }
}
