import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type BlockSequence, ENCRYPTION_BYTES, type SecretKey } from '../base/encryption.ts';
import { BridgeError, hasCode, messageOf } from '../base/errors.ts';
import { KIB } from '../base/units.ts';
import type { Read } from './sorted-run-reader.ts';

/** A scratch file that loses its name as soon as it is open, so not even `kill -9` leaves it behind. */
export class SpillFile {
  readonly #folder: string;
  readonly #descriptor: number;
  bytes = 0;

  constructor(folder: string) {
    this.#folder = folder;
    const path = join(folder, `mrbridge-spill-${randomUUID()}`);
    this.#descriptor = this.#guard(() => openSync(path, 'wx+', 0o600));
    unlinkSync(path);
  }

  append(block: Buffer): void {
    this.#guard(() => writeFileSync(this.#descriptor, block));
    this.bytes += block.length;
  }

  reader(): Read {
    let position = 0;
    return (into) => {
      const count = this.#guard(() => readSync(this.#descriptor, into, 0, into.length, position));
      position += count;
      return count;
    };
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #guard<T>(use: () => T): T {
    try {
      return use();
    } catch (error) {
      if (!hasCode(error, 'ENOSPC', 'EDQUOT', 'EFBIG')) {
        const what = `A reducer cannot spill to ${this.#folder}: ${messageOf(error)}.`;
        throw new BridgeError('REFUSED', `${what} Check this worker's disk, and its limit on open files.`);
      }
      const next = 'Free some space under mapred.local.dir, or use more reducers.';
      throw new BridgeError('DISK_FULL', `The disk is full at ${this.#folder}, where a reducer spills. ${next}`);
    }
  }
}

/** Small, since a merge holds one for each of its files. */
const ENCRYPTED_BLOCK_BYTES = 64 * KIB;

export class EncryptedSpillFile extends SpillFile {
  readonly #key: SecretKey;
  readonly #sequence: BlockSequence;
  readonly #blockLengths: number[] = [];

  constructor(folder: string, key: SecretKey) {
    super(folder);
    this.#key = key;
    this.#sequence = key.sequence();
  }

  override append(bytes: Buffer): void {
    const pieces: Buffer[] = [];
    for (let at = 0; at < bytes.length; at += ENCRYPTED_BLOCK_BYTES) {
      const block = bytes.subarray(at, at + ENCRYPTED_BLOCK_BYTES);
      pieces.push(...this.#sequence.encrypt(block));
      this.#blockLengths.push(block.length + ENCRYPTION_BYTES);
    }
    super.append(Buffer.concat(pieces));
  }

  override reader(): Read {
    const read = super.reader();
    const sequence = this.#key.sequence(this.#sequence.nonce);
    const stored = Buffer.allocUnsafe(ENCRYPTED_BLOCK_BYTES + ENCRYPTION_BYTES);
    let blocks = 0;
    let unread: Buffer = Buffer.alloc(0);
    return (into) => {
      if (unread.length === 0 && blocks < this.#blockLengths.length)
        [unread] = sequence.decrypt([stored.subarray(0, read(stored.subarray(0, this.#blockLengths[blocks++])))]);
      const count = unread.copy(into);
      unread = unread.subarray(count);
      return count;
    };
  }
}
