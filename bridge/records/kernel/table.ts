/** The byte offsets in a row of ../record-table.ts. */
export const ROW_BYTES: usize = 16;
export const START: usize = 0;
export const KEY_LENGTH: usize = 4;
export const LENGTH: usize = 8;
export const COUNT: usize = 12;

export let arena: usize = 0;
export let rows: usize = 0;
/** Holds the table of repeats while lines come in, and the sort's columns after that. */
export let scratch: usize = 0;
export let maxSlotBits: i32 = 0;

/** Takes the results of loads that only warm the cache, which the compiler would otherwise drop. */
export let sink: u32 = 0;

export function attach(arenaAt: usize, rowsAt: usize, scratchAt: usize, slotBits: i32): void {
  arena = arenaAt;
  rows = rowsAt;
  scratch = scratchAt;
  maxSlotBits = slotBits;
}

export function rowOf(id: u32): usize {
  return rows + <usize>id * ROW_BYTES;
}

// biome-ignore lint/correctness/noPrecisionLoss: AssemblyScript has 64-bit integers
export const GOLDEN: u64 = 0x9e3779b97f4a7c15;

export function mix(hash: u64, word: u64): u64 {
  const product = (hash ^ word) * GOLDEN;
  return product ^ (product >> 32);
}

export function discard(value: u32): void {
  sink = value;
}

/** Above this, the engine's own copy repays the cost of calling it. */
const LOOP_COPY_BYTES: usize = 256;

/** Copies forwards, and may read and write up to 15 bytes too many. */
export function copyRoughly(to: usize, from: usize, length: usize): void {
  if (length > LOOP_COPY_BYTES) memory.copy(to, from, length);
  else for (let i: usize = 0; i < length; i += 16) v128.store(to + i, v128.load(from + i));
}
