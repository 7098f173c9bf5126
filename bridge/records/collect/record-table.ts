import { Bytes } from '../format/bytes.ts';
import { Entry, type EntrySource } from '../format/entry.ts';
import { FRAME_PAYLOAD_BYTES } from '../format/frames.ts';
import { type Kernel, openWorkspace } from './workspace.ts';

/** Each record has one row of four integers, so that a look-up touches one cache line. */
export const ROW = 4;
export const START = 0;
export const KEY_LENGTH = 1;
/** Of key, separator and value together. */
export const LENGTH = 2;
export const COUNT = 3;

const INT_BYTES = 4;

/** Keys, and rows that say where each is. */
export interface Keys {
  arena: Bytes;
  rows: Int32Array;
}

export interface TableSize {
  arenaBytes: number;
  /** Room for keys that are rewritten to be sorted. */
  normalisedBytes: number;
  maxRecords: number;
}

function integers({ buffer, byteOffset, length }: Buffer): Int32Array {
  return new Int32Array(buffer, byteOffset, length / INT_BYTES);
}

/**
 * The records of one spill: their bytes in one arena, and a row for each. There is never an object per record. All
 * that the kernel works on is here, since it must be in the kernel's memory.
 */
export class RecordTable implements Keys {
  readonly kernel: Kernel;
  readonly arena: Bytes;
  readonly rows: Int32Array;
  readonly buckets: Int32Array;
  /** The order in which the records leave, and the block in which they do. */
  readonly ids: Int32Array;
  readonly block: Buffer;
  readonly normalised: Keys;
  readonly separatorLength: number;
  size = 0;

  constructor({ arenaBytes, normalisedBytes, maxRecords }: TableSize, separatorLength: number) {
    const column = maxRecords * INT_BYTES;
    const { kernel, regions } = openWorkspace(
      {
        arena: arenaBytes,
        rows: ROW * column,
        buckets: column,
        ids: column,
        block: FRAME_PAYLOAD_BYTES,
        keys: normalisedBytes,
        keyRows: ROW * column,
      },
      maxRecords,
    );
    this.kernel = kernel;
    this.arena = new Bytes(regions.arena);
    this.rows = integers(regions.rows);
    this.buckets = integers(regions.buckets);
    this.ids = integers(regions.ids);
    this.block = regions.block;
    this.normalised = { arena: new Bytes(regions.keys), rows: integers(regions.keyRows) };
    this.separatorLength = separatorLength;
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
    return new TableCursor(this, ids, this.separatorLength);
  }

  idsByArrival(): Int32Array {
    for (let id = 0; id < this.size; id++) this.ids[id] = id;
    return this.ids.subarray(0, this.size);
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
