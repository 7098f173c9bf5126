import { setImmediate as breathe } from 'node:timers/promises';
import { BridgeError } from '../../base/errors.ts';
import { formatBytes, KIB, MIB, sum } from '../../base/units.ts';
import type { EntrySource } from '../format/entry.ts';
import type { Pieces } from '../format/frames.ts';
import { SegmentLayout } from '../format/layouts.ts';
import type { KeyFieldOrder } from '../keys/key-field-order.ts';
import { LongestKey } from './longest-key.ts';
import { Merge } from './merge.ts';
import { Packer } from './packer.ts';
import { type Read, readerOf, SortedRunReader } from './sorted-run-reader.ts';
import { type SpillEncoding, SpillFile } from './spill-file.ts';
import { SpillFolders } from './spill-folders.ts';

export interface SortedRunStoreOptions extends SpillEncoding {
  budgetBytes: number;
  folders: string[];
  order: KeyFieldOrder | undefined;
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
  /** Known only where somebody else merges. */
  longestKey: number;
}

type AnyRun = SortedRun<Buffer | SpillFile>;

/** What a run in memory costs beside its bytes: its buffer, reader and place in the merge. */
const RUN_OVERHEAD_BYTES = 1024;
/** Whoever merges them for the store holds a window on each. */
const MAX_RUNS_IN_MEMORY = 512;
/** They also hold a key of each. Where long ones add up to much, they get no more of those than Hadoop's merge does. */
const LONG_KEY_BYTES = 2 * KIB;
const MAX_LONG_KEY_BYTES = MIB;
const MAX_RUNS_WITH_LONG_KEYS = 10;

async function* scanned(pieces: Pieces, longest: LongestKey): AsyncGenerator<Buffer> {
  for await (const piece of pieces) {
    longest.scan(piece);
    yield piece;
  }
}

/**
 * Holds a reducer's sorted runs within a memory budget. Past it, a large run goes to disk as it is, which costs no
 * merge pass; small ones are merged into one file first.
 */
export class SortedRunStore {
  spilledBytes = 0;
  readonly #options: SortedRunStoreOptions & { maxFiles: number };
  readonly #folders: SpillFolders;
  #inMemory: SortedRun<Buffer>[] = [];
  #onDisk: SortedRun<SpillFile>[] = [];
  #reservedBytes = 0;
  /** Merges run one at a time, and adding waits for them. */
  #merging: Promise<void> = Promise.resolve();

  constructor(options: SortedRunStoreOptions) {
    this.#options = { maxFiles: 128, ...options };
    this.#folders = new SpillFolders(options.folders);
  }

  /** Takes in one run of a known size. If `pieces` throws, nothing of it is kept. */
  async add(rank: number, bytes: number, entries: Pieces): Promise<void> {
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
    const longest = new LongestKey();
    const pieces = this.#options.merge ? scanned(entries, longest) : entries;
    if (!small && !fits()) {
      const data = await this.#writeFile(pieces, bytes);
      this.#onDisk.push({ rank, data, longestKey: longest.bytes });
      return;
    }
    this.#reservedBytes += cost;
    try {
      const data = Buffer.allocUnsafeSlow(bytes);
      let at = 0;
      for await (const piece of pieces) at += piece.copy(data, at);
      this.#inMemory.push({ rank, data, longestKey: longest.bytes });
    } catch (error) {
      this.#reservedBytes -= cost;
      throw error;
    }
  }

  /** Everything that was added, in order. */
  merged(): EntrySource {
    return this.#merge([...this.#inMemory, ...this.#onDisk]);
  }

  /** Makes the runs fit for somebody else's merge. It comes after the last `add`, and before `runs`. */
  async mergeLongKeys(): Promise<void> {
    const runs = await this.#withFewLongKeys([...this.#inMemory.splice(0), ...this.#onDisk.splice(0)]);
    for (const { data, ...run } of runs) {
      if (data instanceof SpillFile) this.#onDisk.push({ ...run, data });
      else this.#inMemory.push({ ...run, data });
    }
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

  #merge(runs: AnyRun[]): EntrySource {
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

  #readers(runs: AnyRun[]): Read[] {
    return runs
      .sort((a, b) => a.rank - b.rank)
      .map(({ data }) => (data instanceof SpillFile ? data.reader() : readerOf([data].values())));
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
  }

  async #mergeToFile(runs: AnyRun[]): Promise<void> {
    const merged = await this.#replace(await this.#withFewLongKeys(runs));
    this.#onDisk.push(merged);
  }

  async #withFewLongKeys(runs: AnyRun[]): Promise<AnyRun[]> {
    const long = runs.filter(({ longestKey }) => longestKey > LONG_KEY_BYTES);
    while (long.length > MAX_RUNS_WITH_LONG_KEYS && sum(long.map(({ longestKey }) => longestKey)) > MAX_LONG_KEY_BYTES)
      long.push(await this.#replace(long.splice(0, MAX_RUNS_WITH_LONG_KEYS)));
    return [...long, ...runs.filter(({ longestKey }) => longestKey <= LONG_KEY_BYTES)];
  }

  /** Merges runs into a file, and closes theirs. */
  async #replace(runs: AnyRun[]): Promise<SortedRun<SpillFile>> {
    const merged = this.#options.merge?.(this.#readers(runs));
    const data = await this.#writeFile(
      merged ?? new Packer(new SegmentLayout(), MIB).pack(this.#merge(runs)),
      sum(runs.map(({ data }) => (data instanceof SpillFile ? data.bytes : data.length))),
    );
    for (const { data } of runs) if (data instanceof SpillFile) data.close();
    return { rank: runs[0].rank, data, longestKey: Math.max(...runs.map(({ longestKey }) => longestKey)) };
  }

  async #writeFile(pieces: Pieces, expectedBytes: number): Promise<SpillFile> {
    const file = new SpillFile(this.#folders.next(expectedBytes), this.#options);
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
