import { compareBytes } from './bytes.ts';
import { COUNT, LENGTH, type RecordTable, ROW, START } from './record-table.ts';

/** The most hashes that `warm` takes. */
export const BATCH = 256;
/** A smaller table stays in the cache by itself. */
const WARM_ABOVE = 50_000;
const FIRST_BITS = 14;
const MAX_COUNT = 0x7fffffff;
/** Lines made to collide cost this many probes at most, and are then stored as if they were new. */
const MAX_PROBES = 32;
/** Fibonacci hashing: the product's top bits pick the slot. */
const SPREAD = 0x9e3779b1 | 0;

/**
 * Recognises a line that the spill already holds, so that it is counted instead of stored, sorted and sent again.
 * Open addressing over pairs of hash and id + 1. The table starts small, to stay in the cache when lines are few.
 */
export class Repeats {
  readonly #table: RecordTable;
  #slots = new Int32Array(2 << FIRST_BITS);
  #shift = 32 - FIRST_BITS;
  readonly #found = new Int32Array(BATCH);
  #used = 0;
  /** The free slot at which the last search ended, or -1. */
  #vacancy = -1;

  constructor(table: RecordTable) {
    this.#table = table;
  }

  /**
   * Loads what looking up these hashes will need. One look-up is three cache misses in a row; here each loop's misses
   * are independent, so the processor has many under way at once.
   */
  warm(hashes: Int32Array, count: number): void {
    if (this.#used < WARM_ABOVE) return;
    const slots = this.#slots;
    const found = this.#found;
    const { rows, arena } = this.#table;
    for (let i = 0; i < count; i++) found[i] = slots[((Math.imul(hashes[i], SPREAD) >>> this.#shift) << 1) + 1];
    for (let i = 0; i < count; i++) found[i] = rows[Math.max(found[i] - 1, 0) * ROW + START];
    for (let i = 0; i < count; i++) found[i] = arena.buffer[found[i]];
  }

  /** Counts the line at `start` in the arena if it is known. If not, `remember` may be called for it. */
  count(hash: number, start: number, length: number): boolean {
    const slots = this.#slots;
    const { rows, arena } = this.#table;
    const mask = slots.length - 1;
    let slot = (Math.imul(hash, SPREAD) >>> this.#shift) << 1;
    for (let probe = 0; probe < MAX_PROBES; probe++, slot = (slot + 2) & mask) {
      const id = slots[slot + 1] - 1;
      if (id < 0) {
        this.#vacancy = slot;
        return false;
      }
      if (slots[slot] !== hash) continue;
      const row = id * ROW;
      if (compareBytes(arena, rows[row + START], rows[row + LENGTH], arena, start, length) !== 0) continue;
      if (rows[row + COUNT] === MAX_COUNT) continue;
      rows[row + COUNT]++;
      return true;
    }
    this.#vacancy = -1;
    return false;
  }

  remember(hash: number, id: number): void {
    if (this.#vacancy < 0) return;
    this.#slots[this.#vacancy] = hash;
    this.#slots[this.#vacancy + 1] = id + 1;
    if (++this.#used * 4 > this.#slots.length) this.#grow();
  }

  clear(): void {
    this.#slots.fill(0);
    this.#used = 0;
  }

  #grow(): void {
    const old = this.#slots;
    const slots = new Int32Array(old.length * 2);
    const mask = slots.length - 1;
    this.#shift--;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let slot = (Math.imul(old[from], SPREAD) >>> this.#shift) << 1;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[from];
      slots[slot + 1] = old[from + 1];
    }
    this.#slots = slots;
  }
}
