/** A buffer with a view of it. The hot loops move several bytes at a time, which only a DataView can do unaligned. */
export class Bytes {
  readonly buffer: Buffer;
  readonly view: DataView;

  constructor(buffer: Buffer) {
    this.buffer = buffer;
    this.view = new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
  }

  /** Untouched pages cost no memory, so a large allocation is cheap until it is used. */
  static allocate(length: number): Bytes {
    return new Bytes(Buffer.allocUnsafeSlow(length));
  }
}

export const LF = 10;
export const CR = 13;

/** Below this, a loop beats the cost of calling into the engine's memmove. */
const NATIVE_COPY_BYTES = 256;

/** Copies forwards, so within one buffer `to` must not be past `from`. Returns the end of the copy. */
export function copy(source: Bytes, from: number, length: number, target: Bytes, to: number): number {
  if (length >= NATIVE_COPY_BYTES) return to + source.buffer.copy(target.buffer, to, from, from + length);
  const read = source.view;
  const write = target.view;
  let i = 0;
  for (; i + 8 <= length; i += 8) {
    // Every number but a NaN keeps its bits.
    const eight = read.getFloat64(from + i, true);
    if (Number.isNaN(eight)) break;
    write.setFloat64(to + i, eight, true);
  }
  for (; i + 4 <= length; i += 4) write.setInt32(to + i, read.getInt32(from + i, true), true);
  for (; i < length; i++) write.setUint8(to + i, read.getUint8(from + i));
  return to + length;
}

/** Hadoop's default order: unsigned bytes, a prefix first. */
export function compareBytes(
  a: Bytes,
  aStart: number,
  aLength: number,
  b: Bytes,
  bStart: number,
  bLength: number,
): number {
  const shared = Math.min(aLength, bLength);
  const left = a.view;
  const right = b.view;
  let i = 0;
  while (i + 4 <= shared && left.getInt32(aStart + i, true) === right.getInt32(bStart + i, true)) i += 4;
  for (; i < shared; i++) {
    const difference = left.getUint8(aStart + i) - right.getUint8(bStart + i);
    if (difference !== 0) return difference;
  }
  return aLength - bLength;
}

/** The first place of `needle` in the range, or -1. */
export function find(haystack: Buffer, from: number, end: number, needle: Buffer): number {
  const first = needle[0];
  const last = end - needle.length;
  for (let at = from; at <= last; at++) {
    if (haystack[at] !== first) continue;
    let matched = 1;
    while (matched < needle.length && haystack[at + matched] === needle[matched]) matched++;
    if (matched === needle.length) return at;
  }
  return -1;
}

/** The start of some bytes, for a message to a person. */
export function preview(buffer: Buffer, start: number, length: number): string {
  let shown = 80;
  // Not in the middle of a character.
  while (length > shown && shown > 76 && buffer[start + shown] >> 6 === 2) shown--;
  return buffer.toString('utf8', start, start + Math.min(length, shown)) + (length > shown ? '…' : '');
}
