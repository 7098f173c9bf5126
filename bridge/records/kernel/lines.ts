import {
  closeRepeats,
  compareFrom,
  count,
  isShortRecord,
  prepare,
  remember,
  SLOT_BYTES,
  shortRecordSignature,
  signatureOf,
} from './repeats';
import { arena, copyRoughly, rowOf } from './table';

const LF: i8 = 10;
const BATCH: usize = 128;
/** Longer lines are never folded, so a value that is too large to hold always has a count of one. */
const FOLD_MAX_LINE_BYTES: usize = 4096;
/** In a batch, a line's length follows its signature. */
const STAGED_LENGTH: usize = 12;

const batch = memory.data(<i32>(BATCH * SLOT_BYTES), 16);
let size: u32 = 0;
let kept: usize = 0;
let folded: f64 = 0;

/** There must be an LF ahead, with 15 readable bytes after it. */
function lengthAt(line: usize): usize {
  let length: usize = 0;
  let ends = 0;
  while (true) {
    ends = i8x16.bitmask(i8x16.eq(v128.load(line + length), i8x16.splat(LF)));
    if (ends !== 0) break;
    length += 16;
  }
  return length + <usize>ctz(ends);
}

/** The key's length is the caller's to find. */
function addRow(line: usize, length: usize): void {
  v128.store(rowOf(size++), i32x4(<i32>(line - arena), 0, <i32>length, 1));
}

/** Adds a row for each line of the arena's range, which ends with an LF. Returns the new number of rows. */
export function keepLines(from: usize, end: usize, rowCount: u32): u32 {
  size = rowCount;
  for (let line = arena + from; line < arena + end; ) {
    const length = lengthAt(line);
    addRow(line, length);
    line += length + 1;
  }
  return size;
}

/** The same, but repeats are counted, and new lines move down over them. */
export function foldLines(from: usize, end: usize, rowCount: u32): u32 {
  size = rowCount;
  kept = arena + from;
  for (let line = kept; line < arena + end; ) {
    const staged = stage(line, arena + end);
    prepare(batch, staged);
    line = foldStaged(line, staged);
  }
  return size;
}

/** Returns the end of the batch. */
function stage(from: usize, end: usize): usize {
  let entry = batch;
  for (let line = from; line < end && entry < batch + BATCH * SLOT_BYTES; entry += SLOT_BYTES) {
    const length = lengthAt(line);
    if (length <= FOLD_MAX_LINE_BYTES) v128.store(entry, signatureOf(line, length));
    store<usize>(entry, length, STAGED_LENGTH);
    line += length + 1;
  }
  return entry;
}

/** Returns where the next batch starts. */
function foldStaged(from: usize, staged: usize): usize {
  const sizeBefore = size;
  let line = from;
  for (let entry = batch; entry < staged; entry += SLOT_BYTES) {
    const length = load<usize>(entry, STAGED_LENGTH);
    const foldable = length <= FOLD_MAX_LINE_BYTES;
    if (!foldable || !count(entry, line, length)) {
      if (foldable) remember(entry, size);
      if (line - kept >= 16) copyRoughly(kept, line, length);
      else if (line !== kept) memory.copy(kept, line, length);
      addRow(kept, length);
      kept += length;
    }
    line += length + 1;
  }
  folded += <f64>((staged - batch) / SLOT_BYTES - (size - sizeBefore));
  return line;
}

/** Of `| bucket | key length | value length | key | value |`, whose numbers are big-endian. */
const HEADER_BYTES: usize = 12;
let taken: usize = 0;

function fieldOf(record: usize, field: usize): usize {
  return <usize>bswap<u32>(load<u32>(record + 4 * field));
}

/** `foldLines` for the whole records in a range. Those that differ only in their bucket are no repeats. */
export function foldRecords(from: usize, end: usize, rowCount: u32): u32 {
  size = rowCount;
  kept = arena + from;
  compareFrom(HEADER_BYTES);
  let record = kept;
  for (let staged = stageRecords(record, arena + end); staged > batch; staged = stageRecords(record, arena + end)) {
    prepare(batch, staged);
    record = foldStagedRecords(record, staged);
  }
  taken = record - arena;
  return size;
}

function stageRecords(from: usize, end: usize): usize {
  let entry = batch;
  for (let record = from; record + HEADER_BYTES <= end && entry < batch + BATCH * SLOT_BYTES; entry += SLOT_BYTES) {
    const bucket = fieldOf(record, 0);
    const keyLength = fieldOf(record, 1);
    const bytes = keyLength + fieldOf(record, 2);
    if (HEADER_BYTES + bytes > end - record) break;
    if (isShortRecord(bucket, bytes))
      v128.store(entry, shortRecordSignature(record + HEADER_BYTES, bucket, keyLength, bytes));
    else if (HEADER_BYTES + bytes <= FOLD_MAX_LINE_BYTES) v128.store(entry, signatureOf(record, HEADER_BYTES + bytes));
    store<usize>(entry, HEADER_BYTES + bytes, STAGED_LENGTH);
    record += HEADER_BYTES + bytes;
  }
  return entry;
}

function foldStagedRecords(from: usize, staged: usize): usize {
  const sizeBefore = size;
  let record = from;
  for (let entry = batch; entry < staged; entry += SLOT_BYTES) {
    const length = load<usize>(entry, STAGED_LENGTH);
    const foldable = length <= FOLD_MAX_LINE_BYTES;
    const compared = isShortRecord(fieldOf(record, 0), length - HEADER_BYTES) ? 0 : length;
    if (!foldable || !count(entry, record, compared)) {
      if (foldable) remember(entry, size);
      const row = i32x4(<i32>(kept + HEADER_BYTES - arena), <i32>fieldOf(record, 1), <i32>(length - HEADER_BYTES), 1);
      v128.store(rowOf(size++), row);
      if (record !== kept) memory.copy(kept, record, length);
      kept += length;
    }
    record += length;
  }
  folded += <f64>((staged - batch) / SLOT_BYTES - (size - sizeBefore));
  return record;
}

/** Where the record starts that `foldRecords` found unfinished. */
export function takenBytes(): usize {
  return taken;
}

/** How much of the arena is in use after folding. */
export function keptBytes(): usize {
  return kept - arena;
}

export function foldedLines(): f64 {
  return folded;
}

/** Must come before the rows are used. */
export function closeLines(): void {
  folded = 0;
  closeRepeats();
}
