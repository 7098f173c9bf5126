import { arena, COUNT, discard, GOLDEN, LENGTH, maxSlotBits, mix, rowOf, START, scratch } from './table';

/*
 * Recognises a line that the spill already holds. Open addressing, over slots of a signature and an id:
 *
 *   0                                              12                16
 *   | up to 11 bytes of line, its LF, then zeros   | id + 1 | tally  |
 *   | 10 bytes of record | its lengths | its bucket  | id + 1 | tally  |
 *   | 64-bit hash of a longer line   | all ones    | id + 1 | tally  |
 *
 * Short lines, such as words and ids, repeat most, and cost one cache miss at most: they are matched without a look at
 * the arena, and tallied in the slot until the tally is full or the spill is.
 */
export const SLOT_BYTES: usize = 16;
export const SHORT_BYTES: usize = 11;
const TAIL: usize = 8;
const ID: usize = 12;
const TALLY_BITS: u32 = 7;
const MAX_TALLY: u32 = (1 << TALLY_BITS) - 1;
/** No line has a signature that ends in this. */
const RETIRED: u32 = 0xfffffffe;
/** The table starts small, to stay in the cache when lines are few. */
const FIRST_BITS = 12;
/** workspace.ts sizes the table by this. */
const MAX_LOAD_PERCENT: u32 = 70;
/** Lines made to collide cost this many probes at most, and are then stored as if they were new. */
const MAX_PROBES = 128;
const WARM_ABOVE: u32 = 30_000;

let slots: usize = 0;
let bits = 0;
let used: u32 = 0;
/** The free slot at which the last search ended, or 0. */
let vacancy: usize = 0;

/** How many bytes before a row's start belong to what is compared. */
let lead: usize = 0;

export function compareFrom(bytesBefore: usize): void {
  lead = bytesBefore;
}

/** A short line must be followed by its LF. */
export function signatureOf(line: usize, length: usize): v128 {
  if (length <= SHORT_BYTES) {
    const places = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    return v128.and(v128.load(line), i8x16.le_s(places, i8x16.splat(<i8>length)));
  }
  let hash = <u64>length;
  for (let i: usize = 0; i + 8 < length; i += 8) hash = mix(hash, load<u64>(line + i));
  return i64x2(mix(hash, load<u64>(line + length - 8)), 0xffffffff);
}

const SHORT_RECORD_BYTES: usize = 10;

/** A last byte of all ones is left to the other signatures. */
export function isShortRecord(bucket: usize, bytes: usize): bool {
  return bytes <= SHORT_RECORD_BYTES && bucket < 0xff;
}

export function shortRecordSignature(key: usize, bucket: usize, keyLength: usize, bytes: usize): v128 {
  const places = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const content = v128.and(v128.load(key), i8x16.lt_s(places, i8x16.splat(<i8>bytes)));
  // One is added, since an empty slot is all zeros.
  return i16x8.replace_lane(content, 5, <i16>((bucket << 8) | (keyLength << 4) | (bytes + 1)));
}

/** The offset of the first slot to try. `entry` starts with a signature. */
function homeOf(entry: usize): usize {
  return <usize>(((mix(0, load<u64>(entry)) ^ load<u32>(entry, TAIL)) * GOLDEN) >> (64 - bits)) * SLOT_BYTES;
}

/** Sizes alternate between two places, so that a table can be read while the next is filled. */
function open(newBits: i32): void {
  bits = newBits;
  slots = scratch + ((maxSlotBits - bits) & 1 ? SLOT_BYTES << maxSlotBits : 0);
  memory.fill(slots, 0, SLOT_BYTES << bits);
}

/** Makes room for a batch of signatures, and loads their slots: cache misses that do not wait for each other. */
export function prepare(batch: usize, end: usize): void {
  if (bits === 0) open(min(FIRST_BITS, maxSlotBits));
  if (<u64>used * 100 > (<u64>MAX_LOAD_PERCENT) << bits && bits < maxSlotBits) grow();
  if (used < WARM_ABOVE) return;
  let touched: u32 = 0;
  for (let entry = batch; entry < end; entry += SLOT_BYTES) touched += load<u32>(slots + homeOf(entry));
  discard(touched);
}

/** Counts the line if it is known. If not, `remember` may be called for it. */
export function count(entry: usize, line: usize, length: usize): bool {
  const mask = (SLOT_BYTES << bits) - 1;
  const head = load<u64>(entry);
  const tail = load<u32>(entry, TAIL);
  let offset = homeOf(entry);
  for (let probe = 0; probe < MAX_PROBES; probe++, offset = (offset + SLOT_BYTES) & mask) {
    const slot = slots + offset;
    const id = load<u32>(slot, ID);
    if (load<u64>(slot) === head && load<u32>(slot, TAIL) === tail) {
      if (length > SHORT_BYTES && !holds(rowIn(slot), line, length)) continue;
      store<u32>(slot, id + 1, ID);
      if (((id + 1) & MAX_TALLY) === MAX_TALLY) settle(slot);
      return true;
    }
    if (id === 0) {
      vacancy = slot;
      return false;
    }
  }
  vacancy = 0;
  return false;
}

export function remember(entry: usize, id: u32): void {
  if (vacancy === 0) return;
  v128.store(vacancy, i32x4.replace_lane(v128.load(entry), 3, (id + 1) << TALLY_BITS));
  used++;
}

/** Makes the rows' counts complete, and gives up the table. */
export function closeRepeats(): void {
  if (bits === 0) return;
  for (let slot = slots; slot < slots + (SLOT_BYTES << bits); slot += SLOT_BYTES) {
    if (load<u32>(slot, ID) & MAX_TALLY) settle(slot);
  }
  bits = 0;
  used = 0;
}

function rowIn(slot: usize): usize {
  return rowOf((load<u32>(slot, ID) >> TALLY_BITS) - 1);
}

/** Moves a slot's tally to its row. A line whose count is about to overflow starts again in another row. */
function settle(slot: usize): void {
  const id = load<u32>(slot, ID);
  const times = load<u32>(rowIn(slot), COUNT) + (id & MAX_TALLY);
  store<u32>(rowIn(slot), times, COUNT);
  store<u32>(slot, id & ~MAX_TALLY, ID);
  if (times > <u32>i32.MAX_VALUE - MAX_TALLY) store<u32>(slot, RETIRED, TAIL);
}

function holds(row: usize, line: usize, length: usize): bool {
  if (load<usize>(row, LENGTH) + lead !== length) return false;
  const known = arena + load<usize>(row, START) - lead;
  let difference = load<u64>(known + length - 8) ^ load<u64>(line + length - 8);
  for (let i: usize = 0; i + 8 < length; i += 8) difference |= load<u64>(known + i) ^ load<u64>(line + i);
  return difference === 0;
}

function grow(): void {
  const first = slots;
  const end = slots + (SLOT_BYTES << bits);
  open(bits + 1);
  const mask = (SLOT_BYTES << bits) - 1;
  for (let old = first; old < end; old += SLOT_BYTES) {
    if (load<u32>(old, ID) === 0) continue;
    let offset = homeOf(old);
    while (load<u32>(slots + offset, ID) !== 0) offset = (offset + SLOT_BYTES) & mask;
    v128.store(slots + offset, v128.load(old));
  }
}
