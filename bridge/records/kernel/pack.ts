import { arena, COUNT, copyRoughly, discard, KEY_LENGTH, LENGTH, rowOf, START } from './table';

const MAX_HEADER_BYTES: usize = 15;
const WARM_BATCH: u32 = 32;

let bytes: usize = 0;
let records: u64 = 0;
let recordBytes: u64 = 0;

function putVarint(from: usize, value: u32): usize {
  let at = from;
  let rest = value;
  for (; rest >= 0x80; rest >>= 7) store<u8>(at++, rest | 0x80);
  store<u8>(at, rest);
  return at + 1;
}

/** Sorted order visits memory at random. Touching a batch in short loops lets its cache misses overlap. */
function warm(ids: usize, end: usize): void {
  let touched: u32 = 0;
  for (let id = ids; id < end; id += 4) touched += load<u32>(rowOf(load<u32>(id)));
  for (let id = ids; id < end; id += 4) {
    const row = rowOf(load<u32>(id));
    const start = arena + load<usize>(row, START);
    const length = load<usize>(row, LENGTH);
    touched += <u32>load<u8>(start) + <u32>load<u8>(start + (length >> 1)) + <u32>load<u8>(start + length);
  }
  discard(touched);
}

/**
 * Spells records as SegmentLayout does, until one does not fit, and returns how many did. The block has 15 bytes to
 * spare after `room`.
 */
export function pack(ids: usize, count: u32, separatorLength: usize, block: usize, room: usize): u32 {
  let at = block;
  let done: u32 = 0;
  records = 0;
  recordBytes = 0;
  for (; done < count; done++) {
    if (done % WARM_BATCH === 0) warm(ids + done * 4, ids + min(done + WARM_BATCH, count) * 4);
    const row = rowOf(load<u32>(ids + done * 4));
    const key = arena + load<usize>(row, START);
    const keyLength = load<usize>(row, KEY_LENGTH);
    const length = load<usize>(row, LENGTH);
    const valueLength = length - min(length, keyLength + separatorLength);
    if (at - block + MAX_HEADER_BYTES + keyLength + valueLength > room) break;
    const times = load<u32>(row, COUNT);
    at = putVarint(putVarint(putVarint(at, <u32>keyLength), <u32>valueLength), times);
    copyRoughly(at, key, keyLength);
    copyRoughly(at + keyLength, key + length - valueLength, valueLength);
    at += keyLength + valueLength;
    records += times;
    recordBytes += <u64>(keyLength + valueLength) * times;
  }
  bytes = at - block;
  return done;
}

// What the last `pack` wrote, counting each repeat.

export function packedBytes(): usize {
  return bytes;
}

export function packedRecords(): f64 {
  return <f64>records;
}

export function packedRecordBytes(): f64 {
  return <f64>recordBytes;
}
