import { BridgeError } from '../../base/errors.ts';
import { formatBytes, KIB, MIB } from '../../base/units.ts';
import { LF, preview } from '../format/bytes.ts';
import { LineEnds, type Splitter } from '../format/lines.ts';
import type { Partitioner } from '../keys/partition.ts';
import { KEY_LENGTH, LENGTH, RecordTable, ROW, START } from './record-table.ts';

export interface CollectorOptions {
  budgetBytes: number;
  maxRecordBytes: number;
  /** Set for lines of text. Without it the input is records: `| bucket | key length | value length | key | value |`. */
  splitter: Splitter | undefined;
  partition: Partitioner;
  /** Count identical records instead of storing each. It changes the order of a key's values, which Hadoop leaves open. */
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

/** Takes a program's output in chunks, and finds its records in place in the table's arena. */
export class Collector {
  readonly table: RecordTable;
  readonly #options: CollectorOptions;
  readonly #maxRecords: number;
  readonly #lineEnds = new LineEnds();
  /** The arena holds whole records up to `#kept`, and the start of an unfinished one from there to `#tail`. */
  #kept = 0;
  #tail = 0;
  #foldsRepeats: boolean;

  /** `table` is the cleared table of an earlier collector with the same options. */
  constructor(options: CollectorOptions, table?: RecordTable) {
    this.#options = options;
    this.#foldsRepeats = options.foldRepeats;
    this.#maxRecords = Math.ceil(options.budgetBytes / BUDGET_BYTES_PER_RECORD);
    const separatorLength = options.splitter?.separator.length ?? 0;
    const normalisedBytes = options.budgetBytes + SLACK_BYTES;
    const arenaBytes = normalisedBytes + options.maxRecordBytes + RECORD_HEADER_BYTES;
    const maxRecords = this.#maxRecords + SLACK_BYTES;
    this.table = table ?? new RecordTable({ arenaBytes, normalisedBytes, maxRecords }, separatorLength);
  }

  /** When it is, the table must be used and cleared before the next push. */
  get full(): boolean {
    const { size } = this.table;
    return size >= this.#maxRecords || (size > 0 && this.#tail >= this.#options.budgetBytes);
  }

  /** For records that come in an order which must be kept. */
  stopFolding(): void {
    this.#foldsRepeats = false;
  }

  /** May overwrite the chunk. */
  push(chunk: Buffer): void {
    const { splitter } = this.#options;
    const bytes = splitter ? this.#lineEnds.normalise(chunk) : chunk;
    const arrival = this.#tail;
    this.#tail += bytes.copy(this.table.arena.buffer, arrival);
    if (splitter) {
      const first = bytes.indexOf(LF);
      this.#checkSize((first < 0 ? this.#tail : arrival + first) - this.#kept);
      if (first >= 0) this.#takeLines(splitter, arrival + bytes.lastIndexOf(LF) + 1);
    } else this.#takeRecords();
    if (this.full) this.table.kernel.closeLines();
  }

  /** Makes the table ready for use. A last line without a line end is a record too. */
  end(): void {
    if (this.#tail > this.#kept) {
      if (!this.#options.splitter)
        throw new BridgeError('BAD_FORMAT', 'The adapter stopped in the middle of a record.');
      this.push(Buffer.of(LF));
    }
    this.table.kernel.closeLines();
  }

  clear(): void {
    this.table.arena.buffer.copyWithin(0, this.#kept, this.#tail);
    this.#tail -= this.#kept;
    this.#kept = 0;
    this.table.size = 0;
  }

  #checkSize(recordBytes: number): void {
    if (recordBytes <= this.#options.maxRecordBytes) return;
    const start = JSON.stringify(preview(this.table.arena.buffer, this.#kept, this.#tail - this.#kept));
    throw new BridgeError(
      'LIMIT_EXCEEDED',
      `A map output record is larger than ${formatBytes(this.#options.maxRecordBytes)}; it starts with ${start}. ` +
        "Check that the program ends its lines, or raise mrbridge.record.max.mb and, where it is limited, the task's memory.",
    );
  }

  get #folds(): boolean {
    const { kernel, size } = this.table;
    const paysOff = this.#kept < FOLD_TRIAL_BYTES || kernel.foldedLines() > size * FOLD_MIN_SHARE;
    return this.#foldsRepeats && this.#kept >= FOLD_FROM_BYTES && paysOff;
  }

  /** Moves what the kernel has not taken, from `rest` on, down to what it has kept. */
  #closeGap(rest: number): void {
    this.#kept = this.table.kernel.keptBytes();
    this.table.arena.buffer.copyWithin(this.#kept, rest, this.#tail);
    this.#tail -= rest - this.#kept;
  }

  #takeLines(splitter: Splitter, end: number): void {
    const { table } = this;
    const { kernel, size } = table;
    if (this.#folds) {
      table.size = kernel.foldLines(this.#kept, end, size);
      this.#closeGap(end);
    } else {
      table.size = kernel.keepLines(this.#kept, end, size);
      this.#kept = end;
    }
    this.#findKeys(splitter, size);
  }

  #findKeys(splitter: Splitter, firstId: number): void {
    const { arena, rows, buckets, size } = this.table;
    const { partition } = this.#options;
    for (let id = firstId; id < size; id++) {
      const start = rows[id * ROW + START];
      const keyLength = splitter.keyLength(arena.buffer, start, start + rows[id * ROW + LENGTH]);
      rows[id * ROW + KEY_LENGTH] = keyLength;
      buckets[id] = partition(arena.buffer, start, start + keyLength);
    }
  }

  #foldRecords(): void {
    const { table } = this;
    const { kernel, size, rows, buckets, arena } = table;
    table.size = kernel.foldRecords(this.#kept, this.#tail, size);
    this.#closeGap(kernel.takenBytes());
    for (let id = size; id < table.size; id++) {
      buckets[id] = arena.view.getInt32(rows[id * ROW + START] - RECORD_HEADER_BYTES);
      this.#checkSize(rows[id * ROW + LENGTH]);
    }
  }

  #takeRecords(): void {
    if (this.#folds) this.#foldRecords();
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
