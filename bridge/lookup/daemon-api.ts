import { BridgeError, hasCode, messageOf } from '../base/errors.ts';
import { bodyText } from '../base/http.ts';
import { DaemonLink } from '../config/daemon-link.ts';
import type { Settings } from '../config/schema.ts';
import type { Overview } from '../history/views.ts';

/** Longer than the daemon waits for an ended job's last report. */
const ANSWER_MS = 70_000;
const GREETING_MS = 5000;

/** Reads this cluster's daemon. Each answer is undefined if it has no such thing, is away, or cannot be verified. */
export class DaemonApi {
  readonly #link: DaemonLink;
  readonly #cluster: string;
  readonly #warn: (line: string) => void;
  #hasWarned = false;

  constructor(settings: Settings, warn: (line: string) => void) {
    this.#link = new DaemonLink(settings);
    this.#cluster = settings['cluster.id'];
    this.#warn = warn;
  }

  /** It is asked who it is first, since another cluster's may have the address, and a frozen one must not be waited for. */
  async get<T>(path: string, parameters: Record<string, string | number | undefined> = {}): Promise<T | undefined> {
    const overview = await this.#get<Overview>('overview?jobs=no', GREETING_MS).catch((error) => {
      if (!hasCode(error, 'REFUSED') || this.#hasWarned) return undefined;
      this.#hasWarned = true;
      return void this.#warn(messageOf(error));
    });
    if (overview?.cluster !== this.#cluster) return undefined;
    const given = Object.entries(parameters).flatMap(([name, value]): [string, string][] =>
      value === undefined ? [] : [[name, String(value)]],
    );
    return this.#get<T>(`${path}?${new URLSearchParams(given)}`, ANSWER_MS).catch((error) => {
      if (hasCode(error, 'BAD_FORMAT')) throw error;
      return undefined;
    });
  }

  async #get<T>(path: string, silenceMs: number): Promise<T | undefined> {
    const response = await this.#link.request(path, { silenceMs });
    const body = JSON.parse(await bodyText(response));
    if (response.statusCode === 400 || response.statusCode === 413) throw new BridgeError('BAD_FORMAT', body.error);
    return response.statusCode === 200 ? body : undefined;
  }
}
