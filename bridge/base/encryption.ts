import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { BridgeError } from './errors.ts';
import { sum } from './units.ts';

const ALGORITHM = 'aes-256-gcm';
const KEY_BYTES = 32;
const NONCE_BYTES = 12;
/** What encrypting adds to a block: its authentication tag. */
export const ENCRYPTION_BYTES = 16;

/** A key for AES-GCM. It is left out of any JSON that holds it, so only `reveal` lets it out of the process. */
export class SecretKey {
  readonly #bytes: Buffer;

  /** A new one, unless it is given one that was revealed. */
  constructor(revealed?: string) {
    this.#bytes = revealed === undefined ? randomBytes(KEY_BYTES) : Buffer.from(revealed, 'base64');
  }

  reveal(): string {
    return this.#bytes.toString('base64');
  }

  toJSON(): undefined {
    return undefined;
  }

  /** A new sequence to encrypt, or the one with this `nonce` to decrypt. */
  sequence(nonce = randomBytes(NONCE_BYTES).toString('base64')): BlockSequence {
    return new BlockSequence(this.#bytes, nonce);
  }
}

/** Blocks in order. Each is encrypted under the sequence's nonce and its own number, so none can take another's place. */
export class BlockSequence {
  readonly nonce: string;
  readonly #key: Buffer;
  #blocks = 0;

  constructor(key: Buffer, nonce: string) {
    this.#key = key;
    this.nonce = nonce;
  }

  /** In pieces, which spares a copy. The tag vouches for the `header` too, which stays in the clear. */
  encrypt(block: Buffer, header?: Buffer): Buffer[] {
    const cipher = createCipheriv(ALGORITHM, this.#key, this.#nextNonce());
    if (header) cipher.setAAD(header);
    return [cipher.update(block), cipher.final(), cipher.getAuthTag()];
  }

  /** Takes one block, cut anywhere, and gives it in pieces, so that it is never copied to be joined. */
  decrypt(pieces: Buffer[], header?: Buffer): Buffer[] {
    try {
      const decipher = createDecipheriv(ALGORITHM, this.#key, this.#nextNonce(), { authTagLength: ENCRYPTION_BYTES });
      if (header) decipher.setAAD(header);
      const plain: Buffer[] = [];
      const tag: Buffer[] = [];
      let beforeTag = sum(pieces.map(({ length }) => length)) - ENCRYPTION_BYTES;
      for (const piece of pieces) {
        if (beforeTag > 0) plain.push(decipher.update(piece.subarray(0, beforeTag)));
        if (beforeTag < piece.length) tag.push(piece.subarray(Math.max(0, beforeTag)));
        beforeTag -= piece.length;
      }
      decipher.setAuthTag(Buffer.concat(tag)).final();
      return plain;
    } catch {
      throw new BridgeError('BAD_FORMAT', "it is damaged, or was not written with the job's key");
    }
  }

  #nextNonce(): Buffer {
    const nonce = Buffer.from(this.nonce, 'base64');
    nonce.writeInt32BE(nonce.readInt32BE(0) ^ this.#blocks++, 0);
    return nonce;
  }
}
