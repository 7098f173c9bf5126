import { Bytes, copy } from '../format/bytes.ts';
import type { Entry, EntrySource } from '../format/entry.ts';
import type { Layout } from '../format/layouts.ts';

/** Spells entries into blocks of a fixed size. It owns one block, so each must be used before the next is asked for. */
export class Packer {
  /** Totals over everything packed so far, counting each repeat. */
  records = 0;
  recordBytes = 0;
  readonly #layout: Layout;
  readonly #block: Bytes;
  #used = 0;

  constructor(layout: Layout, blockBytes: number) {
    this.#layout = layout;
    this.#block = Bytes.allocate(blockBytes);
  }

  /** Blocks are cut anywhere, so an entry may be larger than one. */
  *pack(source: EntrySource): Generator<Buffer> {
    for (let entry = this.#fill(source); entry !== undefined; entry = this.#fill(source)) yield* this.#overflow(entry);
    if (this.#used > 0) yield this.#flush();
  }

  /** The hot loop, kept out of the generator so that it compiles well. Returns the first entry that does not fit. */
  #fill(source: EntrySource): Entry | undefined {
    const layout = this.#layout;
    const capacity = this.#block.buffer.length;
    for (let entry = source.next(); entry !== undefined; entry = source.next()) {
      const size = entry.keyLength + entry.valueLength;
      const times = layout.repeats ? entry.count : 1;
      this.records += entry.count;
      this.recordBytes += size * entry.count;
      if (entry.largeValue !== undefined || this.#used + (size + layout.overhead) * times > capacity) return entry;
      this.#put(entry, times);
    }
    return undefined;
  }

  /** Repeats are made by doubling what is already written. */
  #put(entry: Entry, times: number): void {
    const start = this.#used;
    let written = this.#layout.put(entry, this.#block, start) - start;
    const total = written * times;
    while (written < total) {
      written = copy(this.#block, start, Math.min(written, total - written), this.#block, start + written) - start;
    }
    this.#used = start + total;
  }

  *#overflow(entry: Entry): Generator<Buffer> {
    const size = entry.keyLength + entry.valueLength + this.#layout.overhead;
    const perBlock = entry.largeValue === undefined ? Math.floor(this.#block.buffer.length / size) : 0;
    for (let left = this.#layout.repeats ? entry.count : 1; left > 0; left -= Math.max(perBlock, 1)) {
      if (perBlock === 0) for (const piece of this.#layout.pieces(entry)) yield* this.#write(piece);
      else {
        if (this.#used > 0) yield this.#flush();
        this.#put(entry, Math.min(left, perBlock));
      }
    }
  }

  *#write(piece: Buffer): Generator<Buffer> {
    for (let from = 0; from < piece.length; ) {
      if (this.#used === this.#block.buffer.length) yield this.#flush();
      const copied = piece.copy(this.#block.buffer, this.#used, from);
      from += copied;
      this.#used += copied;
    }
  }

  #flush(): Buffer {
    const block = this.#block.buffer.subarray(0, this.#used);
    this.#used = 0;
    return block;
  }
}
