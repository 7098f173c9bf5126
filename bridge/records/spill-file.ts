import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BridgeError, hasCode, messageOf } from '../base/errors.ts';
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
