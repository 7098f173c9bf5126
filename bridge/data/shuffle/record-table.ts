import { Bytes } from './bytes.ts';
import { Entry, type EntrySource } from './entry.ts';

/** Each record has one row of four integers, so that a look-up touches one cache line. */
export const ROW = 4;
export const START = 0;
export const KEY_LENGTH = 1;
/** Of key, separator and value together. */
export const LENGTH = 2;
export const COUNT = 3;

/** The records of one spill: their bytes in one arena, and a row for each. There is never an object per record. */
export class RecordTable {
  arena: Bytes;
  readonly rows: Int32Array;
  readonly buckets: Int32Array;
  size = 0;
  readonly #separatorLength: number;

  constructor(arenaBytes: number, maxRecords: number, separatorLength: number) {
    this.arena = Bytes.allocate(arenaBytes);
    this.rows = new Int32Array(maxRecords * ROW);
    this.buckets = new Int32Array(maxRecords);
    this.#separatorLength = separatorLength;
  }

  /** Returns the new record's id. */
  add(start: number, keyLength: number, length: number, bucket: number): number {
    const id = this.size++;
    const row = id * ROW;
    this.rows[row + START] = start;
    this.rows[row + KEY_LENGTH] = keyLength;
    this.rows[row + LENGTH] = length;
    this.rows[row + COUNT] = 1;
    this.buckets[id] = bucket;
    return id;
  }

  /** The records with these ids, or all of them in the order of their arrival. */
  entries(ids?: Int32Array): EntrySource {
    return new TableCursor(this, ids, this.#separatorLength);
  }
}

const WARM_BATCH = 128;

class TableCursor implements EntrySource {
  readonly #entry = new Entry();
  readonly #rows: Int32Array;
  readonly #ids: Int32Array | undefined;
  readonly #end: number;
  readonly #touched = new Int32Array(WARM_BATCH);
  readonly #separatorLength: number;
  #at = 0;

  constructor(table: RecordTable, ids: Int32Array | undefined, separatorLength: number) {
    this.#entry.bytes = table.arena;
    this.#rows = table.rows;
    this.#ids = ids;
    this.#end = ids?.length ?? table.size;
    this.#separatorLength = separatorLength;
  }

  next(): Entry | undefined {
    if (this.#at === this.#end) return undefined;
    const at = this.#at++;
    if (at % WARM_BATCH === 0 && this.#ids !== undefined) this.#warm(this.#ids, at);
    const row = (this.#ids === undefined ? at : this.#ids[at]) * ROW;
    const rows = this.#rows;
    const entry = this.#entry;
    const length = rows[row + LENGTH];
    entry.keyStart = rows[row + START];
    entry.keyLength = rows[row + KEY_LENGTH];
    const valueOffset = Math.min(length, entry.keyLength + this.#separatorLength);
    entry.valueStart = entry.keyStart + valueOffset;
    entry.valueLength = length - valueOffset;
    entry.count = rows[row + COUNT];
    return entry;
  }

  /** Sorted order visits memory at random. Touching a batch in short loops lets its cache misses overlap. */
  #warm(ids: Int32Array, from: number): void {
    const rows = this.#rows;
    const touched = this.#touched;
    const { buffer } = this.#entry.bytes;
    const count = Math.min(WARM_BATCH, this.#end - from);
    for (let i = 0; i < count; i++) touched[i] = rows[ids[from + i] * ROW + START];
    for (let i = 0; i < count; i++)
      touched[i] = buffer[touched[i]] + buffer[touched[i] + rows[ids[from + i] * ROW + LENGTH]];
  }
}
