import { Bytes } from './bytes.ts';

/** A record and how many times it occurs. A source reuses one Entry, so it is valid only until the next is asked for. */
export class Entry {
  bytes = new Bytes(Buffer.alloc(0));
  keyStart = 0;
  keyLength = 0;
  valueStart = 0;
  valueLength = 0;
  count = 1;
  /** A value too large to hold is not in `bytes`: it comes from here, and must be read before the next entry. */
  largeValue: Iterable<Buffer> | undefined = undefined;

  key(): Buffer {
    return this.bytes.buffer.subarray(this.keyStart, this.keyStart + this.keyLength);
  }

  valuePieces(): Iterable<Buffer> {
    return this.largeValue ?? [this.bytes.buffer.subarray(this.valueStart, this.valueStart + this.valueLength)];
  }
}

export interface EntrySource {
  next(): Entry | undefined;
}
