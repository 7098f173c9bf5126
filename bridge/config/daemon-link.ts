import type { IncomingMessage } from 'node:http';
import { BridgeError, hasCode } from '../base/errors.ts';
import { bodyText, type RequestOptions, request } from '../base/http.ts';
import type { KeyPair } from '../base/key-pair.ts';
import { openTunnel } from '../base/tunnel.ts';
import { knownToken } from './daemon-token.ts';
import { DAEMON_PUBLIC_KEY, trustedDaemonKeys, userKey } from './keys.ts';
import type { Settings } from './schema.ts';

const ANSWER_MS = 5000;

export const TRUST_THE_DAEMON = `Have its operator copy ${DAEMON_PUBLIC_KEY} from the daemon's home to the Hadoop configuration directory here.`;

/** A command's only way to the daemon for what is private. Nothing is sent until the daemon has proved its key. */
export class DaemonLink {
  readonly #settings: Settings;
  #own: KeyPair | undefined;

  constructor(settings: Settings) {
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

  /** It shows what this user may see, until the daemon stops. Undefined unless a verified daemon answers. */
  async dashboard(): Promise<string | undefined> {
    const { token } = await this.request('token', { silenceMs: ANSWER_MS })
      .then(async (response) => JSON.parse(await bodyText(response)))
      .catch(() => ({}));
    return token && `http://${this.#settings['daemon.address']}/?token=${token}`;
  }
}
