import type { IncomingMessage } from 'node:http';
import { BridgeError, hasCode, messageOf } from '../base/errors.ts';
import { bodyText, getText, type RequestOptions, request } from '../base/http.ts';
import type { KeyPair } from '../base/key-pair.ts';
import { openTunnel } from '../base/tunnel.ts';
import { knownToken } from '../config/daemon-token.ts';
import { DAEMON_PUBLIC_KEY, trustedDaemonKeys, userKey } from '../config/keys.ts';
import type { Settings } from '../config/schema.ts';
import type { Overview } from '../history/views.ts';

export const ANSWER_MS = 5000;
/** Longer than the daemon waits for an ended job's last report. */
const RECORD_MS = 70_000;

export const TRUST_THE_DAEMON = `Have its operator copy ${DAEMON_PUBLIC_KEY} from the daemon's home to the Hadoop configuration directory here.`;

/** A command's only way to the daemon. Nothing private is sent or believed until the daemon has proved its key. */
export class DaemonClient {
  readonly #settings: Settings;
  #warn: ((line: string) => void) | undefined;
  #own: KeyPair | undefined;

  /** `warn` hears once of a daemon that cannot be verified. */
  constructor(settings: Settings, warn?: (line: string) => void) {
    this.#warn = warn;
    this.#settings = settings;
  }

  get own(): KeyPair {
    this.#own ??= userKey(this.#settings.home);
    return this.#own;
  }

  /** `path` is under /api/v1/. It rejects with REFUSED if what answers cannot be verified. */
  async request(path: string, options: RequestOptions): Promise<IncomingMessage> {
    const { 'daemon.address': address, 'cluster.id': cluster } = this.#settings;
    const tunnel = await openTunnel(address, {
      own: this.own,
      trusted: trustedDaemonKeys(this.#settings),
      silenceMs: Math.min(options.silenceMs, ANSWER_MS),
      signal: options.signal,
    }).catch((error) => {
      if (!hasCode(error, 'REFUSED')) throw error;
      const what = `The daemon at ${address} cannot be verified, so it is told nothing and asked nothing.`;
      throw new BridgeError('REFUSED', `${what} ${TRUST_THE_DAEMON}`, { cause: error });
    });
    const headers = {
      ...options.headers,
      authorization: `Bearer ${knownToken(this.#settings.home, this.#settings)}`,
      'mrbridge-cluster': cluster,
    };
    return request(`http://${address}/api/v1/${path}`, { ...options, headers, createConnection: () => tunnel });
  }

  async post<T>(path: string, body: object, silenceMs = ANSWER_MS, signal?: AbortSignal): Promise<T> {
    const headers = { 'content-type': 'application/json' };
    const json = Buffer.from(JSON.stringify(body));
    return this.#call(path, { method: 'POST', headers, body: [json], silenceMs, signal });
  }

  /** Undefined if this cluster's daemon has no such thing, is away, or cannot be verified. */
  async get<T>(path: string, parameters: Record<string, string | number | undefined> = {}): Promise<T | undefined> {
    if (!(await this.#servesThisCluster())) return undefined;
    const given = Object.entries(parameters).flatMap(([name, value]): [string, string][] =>
      value === undefined ? [] : [[name, String(value)]],
    );
    return this.#call<T>(`${path}?${new URLSearchParams(given)}`, { silenceMs: RECORD_MS }).catch((error) => {
      if (hasCode(error, 'BAD_FORMAT')) throw error;
      return undefined;
    });
  }

  /** What it tells anybody, so it is not verified. Undefined unless a daemon answers, whichever cluster it serves. */
  async overview(): Promise<Overview | undefined> {
    const overview = await getText(`http://${this.#settings['daemon.address']}/api/v1/overview?jobs=no`)
      .then((text = '') => JSON.parse(text))
      .catch(() => undefined);
    return typeof overview?.cluster === 'string' ? overview : undefined;
  }

  /** It shows what this user may see, until the daemon stops. Undefined unless a verified daemon answers. */
  async dashboard(): Promise<string | undefined> {
    const answer = await this.#call<{ token?: string }>('token').catch(() => undefined);
    return answer?.token && `http://${this.#settings['daemon.address']}/?token=${answer.token}`;
  }

  /** Another cluster's daemon may have the address, and a frozen one must not be waited for as long as a record is. */
  async #servesThisCluster(): Promise<boolean> {
    try {
      return (await this.#call<Overview>('overview?jobs=no')).cluster === this.#settings['cluster.id'];
    } catch (error) {
      if (!hasCode(error, 'REFUSED')) return false;
      this.#warn?.(messageOf(error));
      this.#warn = undefined;
      return false;
    }
  }

  async #call<T>(path: string, options: RequestOptions = { silenceMs: ANSWER_MS }): Promise<T> {
    const response = await this.request(path, options);
    const body = JSON.parse(await bodyText(response));
    if (response.statusCode === 200) return body;
    const isMalformed = response.statusCode === 400 || response.statusCode === 413;
    throw new BridgeError(isMalformed ? 'BAD_FORMAT' : 'UNREACHABLE', body.error);
  }
}
