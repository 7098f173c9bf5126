import { createInterface } from 'node:readline';
import { bodyText } from '../../base/http.ts';
import { backOff, pause } from '../../base/waiting.ts';
import { storagePlaces } from '../../config/connections.ts';
import { DaemonLink } from '../../config/daemon-link.ts';
import type { Settings } from '../../config/schema.ts';
import type { JobDescription } from '../../diagnosis/description.ts';
import type { Report } from '../../diagnosis/inspector.ts';
import { mask, maskDiagnosis } from '../../diagnosis/masking.ts';
import type { JobFacts, LiveStatus } from '../../history/job-record.ts';
import { withProof } from '../../shuffle/lifetime/user-proof.ts';
import type { Shuffle } from '../../shuffle/messages.ts';

const ANSWER_MS = 5000;
const RECONNECT_MS = 3000;

/** One job's dealings with the daemon. The daemon is optional, so nothing here fails, and one that cannot be verified counts as absent. */
export class DaemonClient {
  /** Undefined while the daemon cannot be heard. */
  live: LiveStatus | undefined;
  readonly #link: DaemonLink;
  readonly #settings: Settings;
  readonly #facts: JobFacts;
  readonly #shuffle: Shuffle | undefined;
  readonly #description: JobDescription;
  #registered = false;

  constructor(settings: Settings, facts: JobFacts, shuffle: Shuffle | undefined, description: JobDescription) {
    this.#link = new DaemonLink(settings);
    this.#description = description;
    this.#settings = settings;
    this.#facts = facts;
    this.#shuffle = shuffle;
  }

  /** Keeps `live` up to date until `signal` aborts, and registers the job again with a daemon that has restarted. */
  async follow(onChange: () => void, signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await pause(backOff(0, RECONNECT_MS), signal)) {
      try {
        await this.#register(false, signal);
        const response = await this.#link.request(`jobs/${this.#facts.job}/live`, { silenceMs: ANSWER_MS, signal });
        for await (const line of createInterface({ input: response })) {
          this.live = response.statusCode === 200 ? JSON.parse(line) : undefined;
          onChange();
          if (this.live?.ended) return;
        }
      } catch {
        // The client asks the master itself meanwhile.
      }
      this.live = undefined;
      onChange();
    }
  }

  /** Leaves the job to the daemon. Returns whether there is one. */
  handOver(): Promise<boolean> {
    return this.#register(true).then(
      () => true,
      () => false,
    );
  }

  /** Returns whether the daemon has it. */
  async report({ failure, ...rest }: Report): Promise<boolean> {
    // Not every diagnosis is an attempt's, which is masked already.
    const report = { ...rest, failure: failure && maskDiagnosis(failure, this.#description.secrets ?? []) };
    return (
      this.#registered &&
      this.#post(`/${this.#facts.job}/report`, report, ANSWER_MS).then(
        () => true,
        () => false,
      )
    );
  }

  /** Whether the daemon has cleaned up after the job. If not, that falls to the client. */
  async end(diagnosis: string | undefined, waitMs: number): Promise<boolean> {
    if (!this.#registered) return false;
    const body = { diagnosis: diagnosis && mask(diagnosis, this.#description.secrets ?? []) };
    const answer = await this.#post(`/${this.#facts.job}/end`, body, waitMs).catch(() => '{}');
    const { cleaned, places } = JSON.parse(answer);
    // A job may have been given another Kafka or directory than the daemon has.
    return cleaned === true && places === storagePlaces(this.#settings);
  }

  async #register(detached: boolean, signal?: AbortSignal): Promise<void> {
    const [facts, shuffle] = [this.#facts, this.#shuffle];
    const body = { facts, shuffle, key: shuffle?.key?.reveal(), description: this.#description, detached };
    const isTaken = async (): Promise<boolean> => !JSON.parse(await this.#post('', body, ANSWER_MS, signal)).wantsProof;
    if (!(await isTaken()) && !(await withProof(this.#settings, facts.user, this.#link.own.publicKey, isTaken)))
      throw new Error(`The daemon does not find the proof that this client is ${facts.user}'s.`);
    this.#registered = true;
  }

  async #post(path: string, body: object, silenceMs: number, signal?: AbortSignal): Promise<string> {
    const response = await this.#link.request(`jobs${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: [Buffer.from(JSON.stringify(body))],
      silenceMs,
      signal,
    });
    const text = await bodyText(response);
    if (response.statusCode !== 200) throw new Error(text);
    return text;
  }
}
