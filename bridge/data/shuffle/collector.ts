import { BridgeError } from '../../base/errors.ts';
import { formatBytes, KIB, MIB } from '../../base/units.ts';
import { Bytes, copy, LF, preview } from './bytes.ts';
import { firstMarkedByte, LineEnds, lineEnd, lineEndsIn, type Splitter } from './lines.ts';
import type { Partitioner } from './partition.ts';
import { RecordTable } from './record-table.ts';
import { BATCH, Repeats } from './repeats.ts';

export interface CollectorOptions {
  budgetBytes: number;
  maxRecordBytes: number;
  /** Set for lines of text. Without it the input is records: `| bucket | key length | value length | key | value |`. */
  splitter: Splitter | undefined;
  partition: Partitioner;
  /** Count identical lines instead of storing each. It changes the order of a key's values, which Hadoop leaves open. */
  foldRepeats: boolean;
}

/** The most that one `push` may bring. */
export const MAX_CHUNK_BYTES = 256 * KIB;
const SLACK_BYTES = MAX_CHUNK_BYTES + 16;
const RECORD_HEADER_BYTES = 12;
const BUDGET_BYTES_PER_RECORD = 32;
/** A small output keeps its order of arrival, as it tends to on stock Hadoop. */
const FOLD_FROM_BYTES = 64 * KIB;
/** Hashing stops for the rest of a spill if, this far in, next to nothing has repeated. */
const FOLD_TRIAL_BYTES = 2 * MIB;
const FOLD_MIN_SHARE = 0.02;
/** Longer lines are never folded, so a value that is too large to hold always has a count of one. */
const FOLD_MAX_LINE_BYTES = 4 * KIB;

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x85ebca6b | 0);
  return product ^ (product >>> 15);
}

/** Takes a program's output in chunks, and finds its records in place in the table's arena. */
export class Collector {
  readonly table: RecordTable;
  readonly #options: CollectorOptions;
  readonly #maxRecords: number;
  readonly #lineEnds = new LineEnds();
  readonly #repeats: Repeats;
  readonly #hashes = new Int32Array(BATCH);
  readonly #lengths = new Int32Array(BATCH);
  /** The arena holds whole records up to `#kept`, and the start of an unfinished one from there to `#tail`. */
  #kept = 0;
  #tail = 0;
  #folded = 0;

  constructor(options: CollectorOptions) {
    this.#options = options;
    this.#maxRecords = Math.ceil(options.budgetBytes / BUDGET_BYTES_PER_RECORD);
    const separatorLength = options.splitter?.separator.length ?? 0;
    this.table = new RecordTable(options.budgetBytes + SLACK_BYTES, this.#maxRecords + SLACK_BYTES, separatorLength);
    this.#repeats = new Repeats(this.table);
  }

  /** When it is, the table must be used and cleared before the next push. */
  get full(): boolean {
    const { size } = this.table;
    return size >= this.#maxRecords || (size > 0 && this.#tail >= this.#options.budgetBytes);
  }

  /** May overwrite the chunk. */
  push(chunk: Buffer): void {
    const { splitter } = this.#options;
    const bytes = splitter ? this.#lineEnds.normalise(chunk) : chunk;
    const arrival = this.#tail;
    this.#append(bytes);
    if (splitter) {
      const first = bytes.indexOf(LF);
      this.#checkSize((first < 0 ? this.#tail : arrival + first) - this.#kept);
      if (first >= 0) this.#takeLines(splitter, arrival + bytes.lastIndexOf(LF) + 1);
    } else this.#takeRecords();
  }

  /** A last line without a line end is a record too. */
  end(): void {
    if (this.#tail === this.#kept) return;
    if (!this.#options.splitter) throw new BridgeError('BAD_FORMAT', 'The adapter stopped in the middle of a record.');
    this.push(Buffer.of(LF));
  }

  clear(): void {
    this.table.arena.buffer.copyWithin(0, this.#kept, this.#tail);
    this.#tail -= this.#kept;
    this.#kept = 0;
    this.#folded = 0;
    this.table.size = 0;
    this.#repeats.clear();
  }

  #append(bytes: Buffer): void {
    const { table } = this;
    if (this.#tail + bytes.length + 4 > table.arena.buffer.length) {
      // One record has outgrown the budget. Growing once, to the limit, spares the copies of doubling.
      const larger = Bytes.allocate(this.#options.budgetBytes + this.#options.maxRecordBytes + SLACK_BYTES);
      table.arena.buffer.copy(larger.buffer, 0, 0, this.#tail);
      table.arena = larger;
    }
    this.#tail += bytes.copy(table.arena.buffer, this.#tail);
  }

  #checkSize(recordBytes: number): void {
    if (recordBytes <= this.#options.maxRecordBytes) return;
    const start = JSON.stringify(preview(this.table.arena.buffer, this.#kept, this.#tail - this.#kept));
    throw new BridgeError(
      'LIMIT_EXCEEDED',
      `A map output record is larger than ${formatBytes(this.#options.maxRecordBytes)}; it starts with ${start}. ` +
        'Check that the program ends its lines, or raise mrbridge.record.max.mb.',
    );
  }

  #takeLines(splitter: Splitter, end: number): void {
    const paysOff = this.#kept < FOLD_TRIAL_BYTES || this.#folded > this.table.size * FOLD_MIN_SHARE;
    if (this.#options.foldRepeats && this.#kept >= FOLD_FROM_BYTES && paysOff) this.#foldLines(splitter, end);
    else this.#keepLines(splitter, end);
  }

  #keepLines(splitter: Splitter, end: number): void {
    const { arena } = this.table;
    for (let start = this.#kept; start < end; ) {
      const stop = lineEnd(arena, start);
      this.#addLine(splitter, start, stop - start);
      start = stop + 1;
    }
    this.#kept = end;
  }

  #foldLines(splitter: Splitter, end: number): void {
    for (let start = this.#kept; start < end; ) {
      const count = this.#hashBatch(start, end);
      this.#repeats.warm(this.#hashes, count);
      start = this.#foldBatch(splitter, start, count);
    }
    this.table.arena.buffer.copyWithin(this.#kept, end, this.#tail);
    this.#tail -= end - this.#kept;
  }

  /** Finds the next lines' lengths and hashes in one pass, a word at a time, and returns how many there are. */
  #hashBatch(from: number, end: number): number {
    const { view } = this.table.arena;
    const hashes = this.#hashes;
    const lengths = this.#lengths;
    let count = 0;
    for (let start = from; start < end && count < BATCH; count++) {
      let hash = 0;
      let at = start;
      let word = view.getInt32(at, true);
      let ends = lineEndsIn(word);
      while (ends === 0) {
        hash = mix(hash, word);
        at += 4;
        word = view.getInt32(at, true);
        ends = lineEndsIn(word);
      }
      const lastBytes = firstMarkedByte(ends);
      hashes[count] = mix(hash, word & ~(-1 << (lastBytes * 8)));
      lengths[count] = at + lastBytes - start;
      start = at + lastBytes + 1;
    }
    return count;
  }

  /** New lines move down over the repeats, so only they use up the arena. Returns where the next batch starts. */
  #foldBatch(splitter: Splitter, from: number, count: number): number {
    const { arena } = this.table;
    const repeats = this.#repeats;
    let start = from;
    for (let i = 0; i < count; i++) {
      const hash = this.#hashes[i];
      const length = this.#lengths[i];
      const foldable = length <= FOLD_MAX_LINE_BYTES;
      if (foldable && repeats.count(hash, start, length)) this.#folded++;
      else {
        if (this.#kept !== start) copy(arena, start, length, arena, this.#kept);
        const id = this.#addLine(splitter, this.#kept, length);
        if (foldable) repeats.remember(hash, id);
        this.#kept += length;
      }
      start += length + 1;
    }
    return start;
  }

  #addLine(splitter: Splitter, start: number, length: number): number {
    const { buffer } = this.table.arena;
    const keyLength = splitter.keyLength(buffer, start, start + length);
    return this.table.add(start, keyLength, length, this.#options.partition(buffer, start, start + keyLength));
  }

  #takeRecords(): void {
    const { view } = this.table.arena;
    while (this.#kept + RECORD_HEADER_BYTES <= this.#tail) {
      const keyLength = view.getInt32(this.#kept + 4);
      const length = keyLength + view.getInt32(this.#kept + 8);
      const start = this.#kept + RECORD_HEADER_BYTES;
      this.#checkSize(length);
      if (start + length > this.#tail) return;
      this.table.add(start, keyLength, length, view.getInt32(this.#kept));
      this.#kept = start + length;
    }
  }
}
