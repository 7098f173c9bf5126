import { BridgeError } from '../base/errors.ts';
import { bodyText, request } from '../base/http.ts';
import { knownToken } from '../config/daemon-token.ts';
import type { Settings } from '../config/schema.ts';
import type { Overview } from '../history/views.ts';

/** Longer than the daemon waits for an ended job's last report. */
const ANSWER_MS = 70_000;
const GREETING_MS = 5000;

/** Reads this cluster's daemon. Each answer is undefined if it has no such thing, or is away. */
export class DaemonApi {
  readonly #home: string;
  readonly #settings: Settings;

  constructor(home: string, settings: Settings) {
    this.#home = home;
    this.#settings = settings;
  }

  /** It is asked who it is first, since another cluster's may have the address, and a frozen one must not be waited for. */
  async get<T>(path: string, parameters: Record<string, string | number | undefined> = {}): Promise<T | undefined> {
    const overview = await this.#get<Overview>('overview?jobs=no', GREETING_MS).catch(() => undefined);
    if (overview?.cluster !== this.#settings['cluster.id']) return undefined;
    const given = Object.entries(parameters).flatMap(([name, value]): [string, string][] =>
      value === undefined ? [] : [[name, String(value)]],
    );
    return this.#get<T>(
      `${path}?${new URLSearchParams(given)}`,
      ANSWER_MS,
      knownToken(this.#home, this.#settings),
    ).catch((error) => {
      if (error instanceof BridgeError) throw error;
      return undefined;
    });
  }

  async #get<T>(path: string, silenceMs: number, token = ''): Promise<T | undefined> {
    const url = `http://${this.#settings['daemon.address']}/api/v1/${path}`;
    const response = await request(url, { silenceMs, headers: { authorization: `Bearer ${token}` } });
    const body = JSON.parse(await bodyText(response));
    if (response.statusCode === 400 || response.statusCode === 413) throw new BridgeError('BAD_FORMAT', body.error);
    return response.statusCode === 200 ? body : undefined;
  }
}
