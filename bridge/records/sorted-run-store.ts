import { setImmediate as breathe } from 'node:timers/promises';
import type { SecretKey } from '../base/encryption.ts';
import { BridgeError } from '../base/errors.ts';
import { formatBytes, MIB, sum } from '../base/units.ts';
import type { EntrySource } from './entry.ts';
import type { KeyFieldOrder } from './key-field-order.ts';
import { SegmentLayout } from './layouts.ts';
import { Merge } from './merge.ts';
import { Packer } from './packer.ts';
import { type Read, SortedRunReader } from './sorted-run-reader.ts';
import { EncryptedSpillFile, SpillFile } from './spill-file.ts';

export interface SortedRunStoreOptions {
  budgetBytes: number;
  folder: string;
  order: KeyFieldOrder | undefined;
  /** What to encrypt spills with. */
  key?: SecretKey;
  /** For an order that only somebody else knows: merges runs into one. */
  merge?(runs: Read[]): AsyncIterable<Buffer>;
  /** The most files that are open, and merged, at once. */
  maxFiles?: number;
  /** A merge holds one whole key of each file. This is the most that they may come to. */
  maxKeyBytes?: number;
}

interface SortedRun<Data> {
  /** Orders equal keys, whatever order the runs came in. */
  rank: number;
  data: Data;
}

/** What a run in memory costs beside its bytes: its buffer, reader and place in the merge. */
const RUN_OVERHEAD_BYTES = 1024;
/** Whoever merges them for the store holds a window on each. */
const MAX_RUNS_IN_MEMORY = 512;

function readerOf(run: Buffer): Read {
  let at = 0;
  return (into) => {
    const count = run.copy(into, 0, at);
    at += count;
    return count;
  };
}

/**
 * Holds a reducer's sorted runs within a memory budget. Past it, a large run goes to disk as it is, which costs no
 * merge pass; small ones are merged into one file first.
 */
export class SortedRunStore {
  spilledBytes = 0;
  readonly #options: SortedRunStoreOptions & { maxFiles: number };
  #inMemory: SortedRun<Buffer>[] = [];
  #onDisk: SortedRun<SpillFile>[] = [];
  #reservedBytes = 0;
  /** Merges run one at a time, and adding waits for them. */
  #merging: Promise<void> = Promise.resolve();

  constructor(options: SortedRunStoreOptions) {
    this.#options = { maxFiles: 128, ...options };
  }

  /** Takes in one run of a known size. If `pieces` throws, nothing of it is kept. */
  async add(rank: number, bytes: number, pieces: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<void> {
    const { budgetBytes } = this.#options;
    const cost = bytes + RUN_OVERHEAD_BYTES;
    const fits = (): boolean => this.#reservedBytes + cost <= budgetBytes;
    const small = bytes < budgetBytes / 32;
    this.#merging = this.#merging.then(async () => {
      const tooMany = this.#options.merge && this.#inMemory.length >= MAX_RUNS_IN_MEMORY;
      if (tooMany || (small && !fits())) await this.#spillMemory();
      if (this.#onDisk.length >= this.#options.maxFiles) await this.#mergeSmallestFiles();
    });
    await this.#merging;
    if (!small && !fits()) {
      const data = await this.#writeFile(pieces);
      this.#onDisk.push({ rank, data });
      return;
    }
    this.#reservedBytes += cost;
    try {
      const data = Buffer.allocUnsafeSlow(bytes);
      let at = 0;
      for await (const piece of pieces) at += piece.copy(data, at);
      this.#inMemory.push({ rank, data });
    } catch (error) {
      this.#reservedBytes -= cost;
      throw error;
    }
  }

  /** Everything that was added, in order. */
  merged(): EntrySource {
    return this.#merge([...this.#inMemory, ...this.#onDisk]);
  }

  /** The same as runs, in the order that decides between equal keys. */
  runs(): Read[] {
    return this.#readers([...this.#inMemory, ...this.#onDisk]);
  }

  /** Drops all that it holds. It can be filled again. */
  close(): void {
    for (const { data } of this.#onDisk.splice(0)) data.close();
    this.#inMemory = [];
    this.#reservedBytes = 0;
  }

  #merge(runs: SortedRun<Buffer | SpillFile>[]): EntrySource {
    const { maxKeyBytes = Number.POSITIVE_INFINITY } = this.#options;
    let keyBytes = 0;
    const onResize = (byBytes: number): void => {
      keyBytes += byBytes;
      if (keyBytes <= maxKeyBytes) return;
      throw new BridgeError(
        'LIMIT_EXCEEDED',
        `The keys that this reducer must compare at once come to more than ${formatBytes(maxKeyBytes)}. ` +
          'A line with no separator is all key. Write a shorter key before it, or raise mrbridge.record.max.mb.',
      );
    };
    const readers = runs
      .sort((a, b) => a.rank - b.rank)
      .map(({ data }) => new SortedRunReader(data instanceof SpillFile ? data.reader() : data, onResize));
    return new Merge(readers, this.#options.order);
  }

  #readers(runs: SortedRun<Buffer | SpillFile>[]): Read[] {
    return runs
      .sort((a, b) => a.rank - b.rank)
      .map(({ data }) => (data instanceof SpillFile ? data.reader() : readerOf(data)));
  }

  async #spillMemory(): Promise<void> {
    const runs = this.#inMemory.splice(0);
    if (runs.length > 0) await this.#mergeToFile(runs);
    this.#reservedBytes -= sum(runs.map(({ data }) => data.length + RUN_OVERHEAD_BYTES));
  }

  async #mergeSmallestFiles(): Promise<void> {
    this.#onDisk.sort((a, b) => a.data.bytes - b.data.bytes);
    const runs = this.#onDisk.splice(0, Math.max(2, this.#options.maxFiles >> 1));
    await this.#mergeToFile(runs);
    for (const { data } of runs) data.close();
  }

  async #mergeToFile(runs: SortedRun<Buffer | SpillFile>[]): Promise<void> {
    const merged = this.#options.merge?.(this.#readers(runs));
    const data = await this.#writeFile(merged ?? new Packer(new SegmentLayout(), MIB).pack(this.#merge(runs)));
    this.#onDisk.push({ rank: runs[0].rank, data });
  }

  async #writeFile(pieces: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<SpillFile> {
    const file = this.#options.key
      ? new EncryptedSpillFile(this.#options.folder, this.#options.key)
      : new SpillFile(this.#options.folder);
    try {
      for await (const piece of pieces) {
        file.append(piece);
        // A long merge must let the sockets and the progress reports run.
        await breathe();
      }
    } catch (error) {
      file.close();
      throw error;
    }
    this.spilledBytes += file.bytes;
    return file;
  }
}
