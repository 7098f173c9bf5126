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

interface Columns {
  digits: Int32Array;
  ids: Int32Array;
}

// Each long loop is a function of its own: V8 compiles a running loop, and throws that work away at the next one.
function tally(digits: Int32Array, start: number, end: number, shift: number, counts: Int32Array): void {
  for (let i = start; i < end; i++) counts[(digits[i] >> shift) & PASS_MASK]++;
}

/** Works out where each bin of a pass starts. False if all digits fall in one, so that the pass would move nothing. */
function countBins(digits: Int32Array, start: number, end: number, shift: number, places: Int32Array): boolean {
  tally(digits, start, end, shift, places.fill(0));
  if (places[(digits[start] >> shift) & PASS_MASK] === end - start) return false;
  for (let bin = 0, next = start; bin <= PASS_MASK; bin++) {
    const count = places[bin];
    places[bin] = next;
    next += count;
  }
  return true;
}

function scatter(from: Columns, to: Columns, start: number, end: number, shift: number, places: Int32Array): void {
  for (let i = start; i < end; i++) {
    const digit = from.digits[i];
    const place = places[(digit >> shift) & PASS_MASK]++;
    to.digits[place] = digit;
    to.ids[place] = from.ids[i];
  }
}

/** A stable byte-order sort. It moves digits and ids side by side, and visits the arena once per level. */
export class RadixSorter {
  readonly #digits: Int32Array;
  readonly #spare: Columns;
  readonly #places = new Int32Array(1 << PASS_BITS);

  constructor(capacity: number) {
    this.#digits = new Int32Array(capacity);
    this.#spare = { digits: new Int32Array(capacity), ids: new Int32Array(capacity) };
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
    const own = { digits: this.#digits, ids };
    let from: Columns = own;
    let to: Columns = this.#spare;
    for (let shift = 0; shift < PASSES * PASS_BITS; shift += PASS_BITS) {
      if (!countBins(from.digits, start, end, shift, this.#places)) continue;
      scatter(from, to, start, end, shift, this.#places);
      [from, to] = [to, from];
    }
    if (from === own) return;
    own.ids.set(from.ids.subarray(start, end), start);
    own.digits.set(from.digits.subarray(start, end), start);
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
