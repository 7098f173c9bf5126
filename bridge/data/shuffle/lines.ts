import { type Bytes, CR, find, LF } from './bytes.ts';

/** Turns the CR and CRLF line ends that Hadoop accepts into LF, so that the hot loops look for one byte. */
export class LineEnds {
  #afterCr = false;

  /** Rewrites the chunk in place. */
  normalise(chunk: Buffer): Buffer {
    if (!this.#afterCr && !chunk.includes(CR)) return chunk;
    let length = 0;
    let afterCr = this.#afterCr;
    for (let i = 0; i < chunk.length; i++) {
      const byte = chunk[i];
      if (byte !== LF || !afterCr) chunk[length++] = byte === CR ? LF : byte;
      afterCr = byte === CR;
    }
    this.#afterCr = afterCr;
    return chunk.subarray(0, length);
  }
}

/** Zero if a little-endian word has no LF. Otherwise its lowest set bit is in the byte of the first. */
export function lineEndsIn(word: number): number {
  const others = word ^ 0x0a0a0a0a;
  return ((others - 0x01010101) | 0) & ~others & 0x80808080;
}

export function firstMarkedByte(marks: number): number {
  return (31 - Math.clz32(marks & (~marks + 1))) >> 3;
}

/** The next LF, four bytes at a time. There must be one, with three readable bytes after it. */
export function lineEnd({ view }: Bytes, from: number): number {
  for (let at = from; ; at += 4) {
    const ends = lineEndsIn(view.getInt32(at, true));
    if (ends !== 0) return at + firstMarkedByte(ends);
  }
}

/** Divides a line into key and value as Streaming does: at the Nth separator, or not at all if it has fewer. */
export class Splitter {
  readonly separator: Buffer;
  readonly #keyFields: number;

  constructor(separator: string, keyFields: number) {
    this.separator = Buffer.from(separator);
    this.#keyFields = keyFields;
  }

  keyLength(buffer: Buffer, start: number, end: number): number {
    let at = find(buffer, start, end, this.separator);
    for (let field = 1; field < this.#keyFields && at >= 0; field++) {
      at = find(buffer, at + this.separator.length, end, this.separator);
    }
    return (at < 0 ? end : at) - start;
  }
}
