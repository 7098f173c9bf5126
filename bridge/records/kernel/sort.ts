import { KEY_LENGTH, ROW_BYTES, START, scratch } from './table';

/*
 * A stable radix sort, from the most significant end. A key's digit at a depth is its next seven bytes, padded with
 * zeros, above one byte that says how many it has left; that orders a prefix first and shows when equal digits mean
 * equal keys. Digits move beside their ids, so the arena is visited once for every seven bytes.
 */
const STEP: u32 = 7;
const GOES_ON: u32 = 8;
const INSERTION_BELOW: u32 = 24;
const MAX_PASS_BITS = 11;
/** A range that is still to be sorted: `| start | end | depth | whether its digits are loaded |`. */
const RANGE_BYTES: usize = 16;

const places = memory.data(4 << MAX_PASS_BITS, 16);
let keyArena: usize = 0;
let keyRows: usize = 0;
let ids: usize = 0;
let digits: usize = 0;
let spareIds: usize = 0;
let spareDigits: usize = 0;
let pending: usize = 0;

function digitAt(i: u32): u64 {
  return load<u64>(digits + i * 8);
}

function idAt(i: u32): u32 {
  return load<u32>(ids + i * 4);
}

function place(i: u32, digit: u64, id: u32): void {
  store<u64>(digits + i * 8, digit);
  store<u32>(ids + i * 4, id);
}

function postpone(start: u32, end: u32, depth: u32, loaded: bool): void {
  v128.store(pending, i32x4(start, end, depth, loaded ? 1 : 0));
  pending += RANGE_BYTES;
}

/** Uses 28 bytes of scratch for each id. The keys' arena has seven readable bytes after the last. */
export function sort(arenaAt: usize, rowsAt: usize, idsAt: usize, count: u32): void {
  keyArena = arenaAt;
  keyRows = rowsAt;
  ids = idsAt;
  digits = scratch;
  spareDigits = digits + count * 8;
  spareIds = spareDigits + count * 8;
  const bottom = spareIds + count * 4;
  pending = bottom;
  if (count > 1) postpone(0, count, 0, false);
  while (pending > bottom) {
    pending -= RANGE_BYTES;
    const start = load<u32>(pending);
    const end = load<u32>(pending, 4);
    const depth = load<u32>(pending, 8);
    if (load<u32>(pending, 12) === 0) loadDigits(start, end, depth);
    if (end - start < INSERTION_BELOW) finishSmall(start, end, depth);
    else divide(start, end, depth);
  }
}

function loadDigits(start: u32, end: u32, depth: u32): void {
  for (let i = start; i < end; i++) {
    const row = keyRows + <usize>idAt(i) * ROW_BYTES;
    const left = min(load<u32>(row, KEY_LENGTH) - depth, GOES_ON);
    const bytes = bswap(load<u64>(keyArena + load<usize>(row, START) + depth));
    store<u64>(digits + i * 8, (bytes & ~(u64.MAX_VALUE >> (8 * min(left, STEP)))) | left);
  }
}

function postponeTie(start: u32, end: u32, depth: u32): void {
  if (<u8>digitAt(start) === GOES_ON) postpone(start, end, depth + STEP, false);
}

function finishSmall(start: u32, end: u32, depth: u32): void {
  for (let i = start + 1; i < end; i++) {
    const digit = digitAt(i);
    const id = idAt(i);
    let j = i;
    for (; j > start && digitAt(j - 1) > digit; j--) place(j, digitAt(j - 1), idAt(j - 1));
    place(j, digit, id);
  }
  for (let first = start, next = start + 1; first < end; first = next++) {
    while (next < end && digitAt(next) === digitAt(first)) next++;
    if (next - first > 1) postponeTie(first, next, depth);
  }
}

/** One counting pass, on the highest bits in which the range's digits differ. */
function divide(start: u32, end: u32, depth: u32): void {
  const model = digitAt(start);
  let differing: u64 = 0;
  for (let i = start + 1; i < end; i++) differing |= digitAt(i) ^ model;
  if (differing === 0) {
    postponeTie(start, end, depth);
    return;
  }
  const bits = min(MAX_PASS_BITS, 33 - <i32>clz(end - start));
  const shift = <u64>max(0, 64 - <i32>clz(differing) - bits);
  const mask = ((<u32>1) << bits) - 1;
  countBins(start, end, shift, mask);
  let next = start;
  for (let bin = places; bin <= places + mask * 4; bin += 4) {
    const count = load<u32>(bin);
    if (count > 1) postpone(next, next + count, depth, true);
    store<u32>(bin, next - start);
    next += count;
  }
  scatter(start, end, shift, mask);
}

function binOf(digit: u64, shift: u64, mask: u32): usize {
  return places + (<u32>(digit >> shift) & mask) * 4;
}

function countBins(start: u32, end: u32, shift: u64, mask: u32): void {
  memory.fill(places, 0, (mask + 1) * 4);
  for (let i = start; i < end; i++) {
    const bin = binOf(digitAt(i), shift, mask);
    store<u32>(bin, load<u32>(bin) + 1);
  }
}

/** Through the front of the spare columns, which small ranges then find in the cache. */
function scatter(start: u32, end: u32, shift: u64, mask: u32): void {
  for (let i = start; i < end; i++) {
    const digit = digitAt(i);
    const bin = binOf(digit, shift, mask);
    const to = load<u32>(bin);
    store<u32>(bin, to + 1);
    store<u64>(spareDigits + to * 8, digit);
    store<u32>(spareIds + to * 4, idAt(i));
  }
  memory.copy(digits + start * 8, spareDigits, (end - start) * 8);
  memory.copy(ids + start * 4, spareIds, (end - start) * 4);
}
