import { CR, find, LF } from './bytes.ts';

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
