import { Bytes, copy, LF } from './bytes.ts';
import type { Entry } from './entry.ts';

/** One way of spelling entries as bytes. */
export interface Layout {
  /** Whether an entry is written `count` times over, rather than once with its count. */
  readonly repeats: boolean;
  /** The most that one spelling adds to key and value. */
  readonly overhead: number;
  /** Spells the entry once at `at`, and returns the end. */
  put(entry: Entry, block: Bytes, at: number): number;
  /** The same bytes in pieces, for an entry that is larger than a block. */
  pieces(entry: Entry): Iterable<Buffer>;
}

function putVarint(buffer: Buffer, from: number, value: number): number {
  let at = from;
  let rest = value;
  for (; rest >= 0x80; rest >>>= 7) buffer[at++] = rest | 0x80;
  buffer[at] = rest;
  return at + 1;
}

function putHeader(entry: Entry, buffer: Buffer, at: number): number {
  return putVarint(buffer, putVarint(buffer, putVarint(buffer, at, entry.keyLength), entry.valueLength), entry.count);
}

export const MAX_HEADER_BYTES = 15;

/** In segments and spill files, and for the adapter: `| key length | value length | count | key | value |`, the numbers as varints. */
export class SegmentLayout implements Layout {
  readonly repeats = false;
  readonly overhead = MAX_HEADER_BYTES;

  put(entry: Entry, block: Bytes, at: number): number {
    const afterKey = copy(entry.bytes, entry.keyStart, entry.keyLength, block, putHeader(entry, block.buffer, at));
    return copy(entry.bytes, entry.valueStart, entry.valueLength, block, afterKey);
  }

  *pieces(entry: Entry): Iterable<Buffer> {
    const header = Buffer.alloc(MAX_HEADER_BYTES);
    yield header.subarray(0, putHeader(entry, header, 0));
    yield entry.key();
    yield* entry.valuePieces();
  }
}

/** What a text reducer reads. The separator is written even before an empty value. */
export class LineLayout implements Layout {
  readonly repeats = true;
  readonly overhead: number;
  readonly #separator: Bytes;

  constructor(separator: Buffer) {
    this.#separator = new Bytes(separator);
    this.overhead = separator.length + 1;
  }

  put(entry: Entry, block: Bytes, at: number): number {
    const afterKey = copy(entry.bytes, entry.keyStart, entry.keyLength, block, at);
    const afterSeparator = copy(this.#separator, 0, this.overhead - 1, block, afterKey);
    const end = copy(entry.bytes, entry.valueStart, entry.valueLength, block, afterSeparator);
    block.buffer[end] = LF;
    return end + 1;
  }

  *pieces(entry: Entry): Iterable<Buffer> {
    yield entry.key();
    yield this.#separator.buffer;
    yield* entry.valuePieces();
    yield Buffer.of(LF);
  }
}
