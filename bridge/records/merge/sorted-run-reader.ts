import { BridgeError } from '../../base/errors.ts';
import { KIB } from '../../base/units.ts';
import { Bytes } from '../format/bytes.ts';
import { Entry, type EntrySource } from '../format/entry.ts';
import { MAX_HEADER_BYTES } from '../format/layouts.ts';

/** Fills as much of the buffer as it can and returns how much; 0 at the end. */
export type Read = (into: Buffer) => number;

export function readerOf(blocks: Iterator<Buffer, undefined>): Read {
  let unread: Buffer = Buffer.alloc(0);
  return (into) => {
    if (unread.length === 0) unread = blocks.next().value ?? unread;
    const count = unread.copy(into);
    unread = unread.subarray(count);
    return count;
  };
}

const WINDOW_BYTES = 256 * KIB;
/** A larger value is streamed, so that a merge of many runs holds only their keys. */
const LARGE_VALUE_BYTES = 64 * KIB;

/** Reads a sorted run in the segment layout, from memory or through a window on a file. */
export class SortedRunReader implements EntrySource {
  readonly #entry = new Entry();
  readonly #read: Read | undefined;
  readonly #onResize: (byBytes: number) => void;
  #window: Bytes;
  #at = 0;
  #end: number;

  /** `onResize` hears of a window that grows for a long key or shrinks again, and may refuse. */
  constructor(run: Buffer | Read, onResize = (_byBytes: number): void => {}) {
    this.#onResize = onResize;
    const inMemory = typeof run !== 'function';
    this.#read = inMemory ? undefined : run;
    this.#window = inMemory ? new Bytes(run) : Bytes.allocate(WINDOW_BYTES);
    this.#end = inMemory ? run.length : 0;
  }

  next(): Entry | undefined {
    if (this.#end - this.#at < MAX_HEADER_BYTES) this.#refill(MAX_HEADER_BYTES);
    if (this.#at === this.#end) return undefined;
    const entry = this.#entry;
    entry.keyLength = this.#varint();
    entry.valueLength = this.#varint();
    entry.count = this.#varint();
    // Past its end, the window holds whatever was there before.
    if (this.#at > this.#end || (entry.keyLength | entry.valueLength | entry.count) < 0) throw damaged();
    const large = this.#read !== undefined && entry.valueLength > LARGE_VALUE_BYTES;
    const held = entry.keyLength + (large ? 0 : entry.valueLength);
    if (this.#end - this.#at < held && !this.#refill(held)) throw damaged();
    entry.bytes = this.#window;
    entry.keyStart = this.#at;
    entry.valueStart = this.#at + entry.keyLength;
    entry.largeValue = large ? this.#stream(entry.valueLength) : undefined;
    this.#at += held;
    return entry;
  }

  #varint(): number {
    const { buffer } = this.#window;
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = buffer[this.#at++];
      value |= (byte & 0x7f) << shift;
      if ((byte & 0x80) === 0) return value;
    }
  }

  /** Moves what is unread to the front and reads on; false if `wanted` bytes cannot be had. */
  #refill(wanted: number): boolean {
    if (this.#read === undefined) return false;
    const old = this.#window.buffer;
    const size = Math.max(wanted, WINDOW_BYTES);
    if (size !== old.length) {
      const length = Math.max(size, this.#end - this.#at);
      this.#onResize(length - old.length);
      this.#window = Bytes.allocate(length);
    }
    this.#end = old.copy(this.#window.buffer, 0, this.#at, this.#end);
    this.#at = 0;
    while (this.#end < wanted) {
      const count = this.#read(this.#window.buffer.subarray(this.#end));
      if (count === 0) return false;
      this.#end += count;
    }
    return true;
  }

  *#stream(length: number): Generator<Buffer> {
    for (let left = length; left > 0; ) {
      if (this.#at === this.#end && !this.#refill(1)) throw damaged();
      const start = this.#at;
      this.#at = Math.min(this.#end, start + left);
      left -= this.#at - start;
      yield this.#window.buffer.subarray(start, this.#at);
    }
  }
}

function damaged(): BridgeError {
  return new BridgeError('DATA_LOST', "A sorted run is cut short or damaged. Check this worker's disk.");
}

/** Where the entry at `start` ends, which may be beyond the bytes. Undefined if its header is. */
function entryEnd(bytes: Buffer, start: number): number | undefined {
  let at = start;
  let length = 0;
  for (let field = 0; field < 3; field++) {
    for (let scale = 1, more = true; more; scale *= 128, at++) {
      if (at >= bytes.length) return undefined;
      if (field < 2) length += (bytes[at] & 0x7f) * scale;
      more = bytes[at] >= 0x80;
    }
  }
  return at + length;
}

/** The first `count` entries of a run that comes in pieces. It reads no further than it must. */
export async function leadingEntries(pieces: AsyncIterable<Buffer>, count: number): Promise<Buffer> {
  const whole: Buffer[] = [];
  let rest = Buffer.alloc(0);
  let left = count;
  for await (const piece of pieces) {
    rest = Buffer.concat([rest, piece]);
    let at = 0;
    for (let end = entryEnd(rest, at); left > 0 && end !== undefined && end <= rest.length; end = entryEnd(rest, at)) {
      at = end;
      left--;
    }
    whole.push(rest.subarray(0, at));
    rest = rest.subarray(at);
    if (left === 0) break;
  }
  return Buffer.concat(whole);
}
