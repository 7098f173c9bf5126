import type { BlockSequence, SecretKey } from '../../base/encryption.ts';
import { KIB } from '../../base/units.ts';
import { compress, decompress } from '../format/frames.ts';
import { ScratchFile } from './scratch-file.ts';
import { type Read, readerOf } from './sorted-run-reader.ts';

/** Small, since a merge holds one for each of its files. */
const BLOCK_BYTES = 64 * KIB;

export interface SpillEncoding {
  /** What to encrypt spills with. */
  key?: SecretKey;
  compresses?: boolean;
}

/** A sorted run on a reducer's disks. Where it is compressed or encrypted, that is done block by block. */
export class SpillFile {
  readonly #file: ScratchFile;
  readonly #encoding: SpillEncoding;
  readonly #sequence: BlockSequence | undefined;
  readonly #storedLengths: number[] = [];

  constructor(folders: string[], encoding: SpillEncoding = {}) {
    this.#file = new ScratchFile(folders);
    this.#encoding = encoding;
    this.#sequence = encoding.key?.sequence();
  }

  /** As stored. */
  get bytes(): number {
    return this.#file.bytes;
  }

  get #isPlain(): boolean {
    return !this.#encoding.key && !this.#encoding.compresses;
  }

  append(bytes: Buffer): void {
    if (this.#isPlain) this.#file.append(bytes);
    else for (let at = 0; at < bytes.length; at += BLOCK_BYTES) this.#appendBlock(bytes.subarray(at, at + BLOCK_BYTES));
  }

  reader(): Read {
    const read = this.#file.reader();
    return this.#isPlain ? read : readerOf(this.#blocks(read));
  }

  close(): void {
    this.#file.close();
  }

  #appendBlock(block: Buffer): void {
    const packed = this.#encoding.compresses ? compress(block) : block;
    const stored = this.#sequence ? Buffer.concat(this.#sequence.encrypt(packed)) : packed;
    this.#file.append(stored);
    this.#storedLengths.push(stored.length);
  }

  *#blocks(read: Read): Generator<Buffer, undefined> {
    const sequence = this.#encoding.key?.sequence(this.#sequence?.nonce);
    const window = Buffer.allocUnsafe(this.#storedLengths.reduce((a, b) => Math.max(a, b), 0));
    for (const length of this.#storedLengths) {
      const stored = [window.subarray(0, read(window.subarray(0, length)))];
      const packed = sequence?.decrypt(stored) ?? stored;
      yield* this.#encoding.compresses ? [decompress(packed, BLOCK_BYTES)] : packed;
    }
  }
}
