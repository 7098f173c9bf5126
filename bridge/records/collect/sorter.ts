import type { Digest } from '../format/digest.ts';
import type { KeyFieldOrder } from '../keys/key-field-order.ts';
import { KEY_LENGTH, type Keys, type RecordTable, ROW, START } from './record-table.ts';

/** Hadoop sorts fewer than 13 records by insertion. Doing the same gives its result even where the order is not one. */
const INSERTION_RUN = 12;

type Compare = (a: number, b: number) => number;

/** A stable merge sort that, unlike the built-in one, is well defined for an inconsistent comparison. */
function comparisonSort(ids: Int32Array, compare: Compare): void {
  if (ids.length <= INSERTION_RUN) {
    for (let i = 1; i < ids.length; i++) {
      for (let j = i; j > 0 && compare(ids[j - 1], ids[j]) > 0; j--) [ids[j - 1], ids[j]] = [ids[j], ids[j - 1]];
    }
    return;
  }
  const middle = ids.length >> 1;
  const left = ids.slice(0, middle);
  comparisonSort(left, compare);
  comparisonSort(ids.subarray(middle), compare);
  for (let i = 0, j = middle, to = 0; i < middle; to++) {
    ids[to] = j < ids.length && compare(left[i], ids[j]) > 0 ? ids[j++] : left[i++];
  }
}

/** Orders a table's records by bucket and then by key. */
export class Sorter {
  readonly #table: RecordTable;
  readonly #buckets: number;
  readonly #order: KeyFieldOrder | 'given' | undefined;

  /** Records whose order is `given` keep it. */
  constructor(table: RecordTable, buckets: number, order: KeyFieldOrder | 'given' | undefined) {
    this.#table = table;
    this.#buckets = buckets;
    this.#order = order;
  }

  /** The sorted ids of each bucket that has any. */
  *sortedBuckets(): Generator<[bucket: number, ids: Int32Array, digest: Digest]> {
    const ends = this.#groupByBucket();
    for (let bucket = 0, start = 0; bucket < this.#buckets; start = ends[bucket++]) {
      if (ends[bucket] === start) continue;
      const ids = this.#table.ids.subarray(start, ends[bucket]);
      // Before the sort, while the ids still walk through memory in order.
      const { kernel } = this.#table;
      const hash = kernel.digest(ids.byteOffset, ids.length) >>> 0;
      this.#sort(ids);
      yield [bucket, ids, [kernel.digestedRecords(), hash]];
    }
  }

  #groupByBucket(): Int32Array {
    const { buckets, ids, size } = this.#table;
    const places = new Int32Array(this.#buckets + 1);
    for (let id = 0; id < size; id++) places[buckets[id] + 1]++;
    for (let bucket = 1; bucket < places.length; bucket++) places[bucket] += places[bucket - 1];
    for (let id = 0; id < size; id++) ids[places[buckets[id]]++] = id;
    return places;
  }

  #sort(ids: Int32Array): void {
    const order = this.#order;
    if (order === 'given') return;
    const keys = order ? this.#normalise(order, ids) : this.#table;
    if (keys) this.#table.kernel.sort(keys.arena.buffer.byteOffset, keys.rows.byteOffset, ids.byteOffset, ids.length);
    else if (order) {
      const { arena, rows } = this.#table;
      const start = (id: number): number => rows[id * ROW + START];
      const length = (id: number): number => rows[id * ROW + KEY_LENGTH];
      comparisonSort(ids, (a, b) => order.compare(arena, start(a), length(a), arena, start(b), length(b)));
    }
  }

  /** Undefined if any of the keys has no sortable form. */
  #normalise(order: KeyFieldOrder, ids: Int32Array): Keys | undefined {
    const { arena, rows, normalised: keys } = this.#table;
    const out = keys.arena.buffer;
    for (let i = 0, at = 0; i < ids.length; i++) {
      const row = ids[i] * ROW;
      const end = order.normalise(arena.buffer, rows[row + START], rows[row + KEY_LENGTH], out, at);
      if (end < 0) return undefined;
      keys.rows[row + START] = at;
      keys.rows[row + KEY_LENGTH] = end - at;
      at = end;
    }
    return keys;
  }
}
