import {
  createPrivateKey,
  createPublicKey,
  diffieHellman,
  generateKeyPairSync,
  hkdfSync,
  type KeyObject,
} from 'node:crypto';

/** 32 bytes in base64url, which is also safe in a path and in a URL. */
export const PUBLIC_KEY = /^[\w-]{43}$/;

const SECRET_BYTES = 32;

/** An X25519 key, by which a user or a daemon is known. */
export class KeyPair {
  readonly publicKey: string;
  readonly #privateKey: KeyObject;

  /** A new one, unless it is given one that was revealed. */
  constructor(revealed?: string) {
    this.#privateKey = revealed === undefined ? generateKeyPairSync('x25519').privateKey : createPrivateKey(revealed);
    const encoded = createPublicKey(this.#privateKey).export({ type: 'spki', format: 'der' });
    this.publicKey = encoded.subarray(-SECRET_BYTES).toString('base64url');
  }

  reveal(): string {
    return this.#privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  }

  /** What only this key's holder and the other's can work out. It throws if `other` is no key. */
  secretWith(other: string, purpose: string): Buffer {
    const publicKey = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'X25519', x: other } });
    const shared = diffieHellman({ privateKey: this.#privateKey, publicKey });
    return Buffer.from(hkdfSync('sha256', shared, [this.publicKey, other].sort().join(), purpose, SECRET_BYTES));
  }
}
