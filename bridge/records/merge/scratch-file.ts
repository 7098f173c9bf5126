import { randomUUID } from 'node:crypto';
import { closeSync, mkdirSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BridgeError, hasCode, messageOf } from '../../base/errors.ts';
import type { Read } from './sorted-run-reader.ts';

/** What one folder has taken. A write that failed may have left more in the file than `bytes`. */
interface Part {
  folder: string;
  descriptor: number;
  bytes: number;
}

interface Fault {
  folder: string;
  error: unknown;
}

function openPart(folder: string): Part {
  // Hadoop names a task's folder on every disk, and may leave making it to whoever writes there first.
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const path = join(folder, `mrbridge-spill-${randomUUID()}`);
  const descriptor = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return { folder, descriptor, bytes: 0 };
}

function failure(faults: Fault[]): BridgeError {
  const full = faults.filter(({ error }) => hasCode(error, 'ENOSPC', 'EDQUOT', 'EFBIG')).map(({ folder }) => folder);
  if (full.length > 0) {
    const next = 'Free some space on that disk, or use more reducers.';
    return new BridgeError('DISK_FULL', `The disk is full at ${full.join(', ')}, where a reducer spills. ${next}`);
  }
  const what = `A reducer cannot spill to ${faults.map(({ folder, error }) => `${folder}: ${messageOf(error)}`).join('; ')}.`;
  return new BridgeError('REFUSED', `${what} Check this worker's disk, and its limit on open files.`);
}

/**
 * Bytes on disk that have no name, so not even `kill -9` leaves them behind. They go to the first of the folders, and
 * go on in the next when one is full or broken.
 */
export class ScratchFile {
  bytes = 0;
  readonly #untried: string[];
  /** By folder, in the order in which they were written. */
  readonly #parts = new Map<string, Part>();
  readonly #faults: Fault[] = [];

  constructor(folders: string[]) {
    this.#untried = [...new Set(folders)];
  }

  append(block: Buffer): void {
    for (; this.#untried.length > 0; this.#untried.shift()) {
      const [folder] = this.#untried;
      try {
        const part = this.#partIn(folder);
        writeFileSync(part.descriptor, block);
        part.bytes += block.length;
        this.bytes += block.length;
        return;
      } catch (error) {
        this.#faults.push({ folder, error });
      }
    }
    throw failure(this.#faults);
  }

  /** What one `append` has written can be had from one read. */
  reader(): Read {
    const parts = [...this.#parts.values()].filter(({ bytes }) => bytes > 0);
    let position = 0;
    return (into) => {
      if (position === parts[0]?.bytes) {
        parts.shift();
        position = 0;
      }
      if (parts.length === 0) return 0;
      const [{ folder, descriptor, bytes }] = parts;
      try {
        const count = readSync(descriptor, into, 0, Math.min(into.length, bytes - position), position);
        position += count;
        return count;
      } catch (error) {
        throw failure([{ folder, error }]);
      }
    };
  }

  close(): void {
    for (const { descriptor } of this.#parts.values()) closeSync(descriptor);
    this.#parts.clear();
  }

  #partIn(folder: string): Part {
    const part = this.#parts.get(folder) ?? openPart(folder);
    this.#parts.set(folder, part);
    return part;
  }
}
