import type { Bytes } from './bytes.ts';
import { KEY_LENGTH, ROW, START } from './record-table.ts';

/*
 * A key is sorted three bytes at a time. Its digit at a depth is those bytes, padded with zeros, above three bits
 * that say how many it has left; that orders a prefix first and shows when equal digits mean equal keys.
 */
const STEP = 3;
const GOES_ON = 4;
const PASS_BITS = 9;
const PASSES = 3;
const PASS_MASK = (1 << PASS_BITS) - 1;
const INSERTION_BELOW = 64;

/** Keys as a RecordTable lays them out. The arena has at least three readable bytes after the last. */
export interface Keys {
  arena: Bytes;
  rows: Int32Array;
}

/** A stable byte-order sort. It moves digits and ids side by side, and visits the arena once per level. */
export class RadixSorter {
  readonly #digits: Int32Array;
  readonly #spareDigits: Int32Array;
  readonly #spareIds: Int32Array;
  readonly #counts = new Int32Array(PASSES << PASS_BITS);

  constructor(capacity: number) {
    this.#digits = new Int32Array(capacity);
    this.#spareDigits = new Int32Array(capacity);
    this.#spareIds = new Int32Array(capacity);
  }

  sort(keys: Keys, ids: Int32Array): void {
    // Ranges whose keys agree up to a depth, as triples. Keys may be too long for recursion.
    const pending = [0, ids.length, 0];
    while (pending.length > 0) {
      const depth = pending.pop() as number;
      const end = pending.pop() as number;
      const start = pending.pop() as number;
      this.#loadDigits(keys, ids, start, end, depth);
      if (end - start < INSERTION_BELOW) this.#insertionSort(ids, start, end);
      else this.#countingSort(ids, start, end);
      this.#pushTies(keys, ids, start, end, depth + STEP, pending);
    }
  }

  #loadDigits({ arena, rows }: Keys, ids: Int32Array, start: number, end: number, depth: number): void {
    const digits = this.#digits;
    const { view } = arena;
    for (let i = start; i < end; i++) {
      const row = ids[i] * ROW;
      const left = rows[row + KEY_LENGTH] - depth;
      const bytes = view.getInt32(rows[row + START] + depth) >>> 8;
      const padding = left < STEP ? (STEP - left) * 8 : 0;
      digits[i] = ((bytes >>> padding) << (padding + 3)) | Math.min(left, GOES_ON);
    }
  }

  #insertionSort(ids: Int32Array, start: number, end: number): void {
    const digits = this.#digits;
    for (let i = start + 1; i < end; i++) {
      const digit = digits[i];
      const id = ids[i];
      let j = i;
      for (; j > start && digits[j - 1] > digit; j--) {
        digits[j] = digits[j - 1];
        ids[j] = ids[j - 1];
      }
      digits[j] = digit;
      ids[j] = id;
    }
  }

  #countingSort(ids: Int32Array, start: number, end: number): void {
    const counts = this.#counts.fill(0);
    let fromDigits = this.#digits;
    let fromIds = ids;
    let toDigits = this.#spareDigits;
    let toIds = this.#spareIds;
    for (let i = start; i < end; i++) {
      const digit = fromDigits[i];
      counts[digit & PASS_MASK]++;
      counts[(1 << PASS_BITS) + ((digit >> PASS_BITS) & PASS_MASK)]++;
      counts[(2 << PASS_BITS) + (digit >> (2 * PASS_BITS))]++;
    }
    for (let pass = 0; pass < PASSES; pass++) {
      const base = pass << PASS_BITS;
      const shift = pass * PASS_BITS;
      if (counts[base + ((fromDigits[start] >> shift) & PASS_MASK)] === end - start) continue;
      for (let bin = base, next = start; bin <= base + PASS_MASK; bin++) {
        const count = counts[bin];
        counts[bin] = next;
        next += count;
      }
      for (let i = start; i < end; i++) {
        const place = counts[base + ((fromDigits[i] >> shift) & PASS_MASK)]++;
        toDigits[place] = fromDigits[i];
        toIds[place] = fromIds[i];
      }
      [fromDigits, toDigits, fromIds, toIds] = [toDigits, fromDigits, toIds, fromIds];
    }
    if (fromIds === ids) return;
    ids.set(fromIds.subarray(start, end), start);
    this.#digits.set(fromDigits.subarray(start, end), start);
  }

  #pushTies(keys: Keys, ids: Int32Array, start: number, end: number, depth: number, pending: number[]): void {
    const digits = this.#digits;
    for (let first = start, next = start + 1; first < end; first = next++) {
      while (next < end && digits[next] === digits[first]) next++;
      if (next - first === 1 || (digits[first] & 7) !== GOES_ON) continue;
      // When nothing told the keys apart they may share much more, as URLs do.
      const all = next - first === end - start;
      pending.push(first, next, all ? sharedPrefix(keys, ids, start, end, depth) : depth);
    }
  }
}

function sharedPrefix({ arena, rows }: Keys, ids: Int32Array, start: number, end: number, depth: number): number {
  const { buffer } = arena;
  const model = rows[ids[start] * ROW + START];
  let shared = rows[ids[start] * ROW + KEY_LENGTH];
  for (let i = start + 1; i < end && shared > depth; i++) {
    const key = rows[ids[i] * ROW + START];
    const most = Math.min(shared, rows[ids[i] * ROW + KEY_LENGTH]);
    shared = depth;
    while (shared < most && buffer[key + shared] === buffer[model + shared]) shared++;
  }
  return shared;
}
