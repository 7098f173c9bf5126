// A heartbeat holds its tasks' counters, status lines and accounts of failure, which quote records. So a relay encrypts
// each call for the key in the daemon's beacon, and those who can read the topic see none of that.

import { SecretKey } from '../base/encryption.ts';
import type { KeyPair } from '../base/key-pair.ts';
import type { CarriedCall } from './messages.ts';

const PURPOSE = 'mrbridge calls 1';
const MAX_PEERS = 10_000;

/** One end of the way between relays and the daemon. */
export class CallEncryption {
  readonly #own: KeyPair;
  readonly #secrets = new Map<string, SecretKey>();

  constructor(own: KeyPair) {
    this.#own = own;
  }

  encrypt(call: Buffer, daemonKey: string): CarriedCall {
    const sequence = this.#secretWith(daemonKey).sequence();
    return {
      call: Buffer.concat(sequence.encrypt(call)).toString('base64'),
      encrypted: { by: this.#own.publicKey, nonce: sequence.nonce },
    };
  }

  decrypt({ call, encrypted }: CarriedCall): Buffer {
    const bytes = Buffer.from(call, 'base64');
    return Buffer.concat(this.#secretWith(encrypted.by).sequence(encrypted.nonce).decrypt([bytes]));
  }

  #secretWith(peer: string): SecretKey {
    if (this.#secrets.size >= MAX_PEERS) this.#secrets.clear();
    const secret = this.#secrets.get(peer) ?? new SecretKey(this.#own.secretWith(peer, PURPOSE).toString('base64'));
    this.#secrets.set(peer, secret);
    return secret;
  }
}
