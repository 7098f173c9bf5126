import { Bytes, compareBytes } from '../format/bytes.ts';
import type { Entry, EntrySource } from '../format/entry.ts';
import type { KeyFieldOrder } from '../keys/key-field-order.ts';

/** Longer keys are compared in their original form. */
const NORMALISED_KEY_BYTES = 512;

interface Head {
  source: EntrySource;
  entry: Entry;
  /** Decides between equal keys, so that the merge is stable. */
  rank: number;
  normalised: Bytes;
  /** -1 if the key has no sortable form. */
  normalisedLength: number;
  /** In the default order, heads whose prefixes differ need no look at their keys. In any other it stays 0. */
  prefix: number;
}

const PREFIX_BYTES = 4;
const SIGN_BIT = 1 << 31;

/** A key's first bytes, padded with zeros, as a signed integer that sorts as they do. */
function prefixOf({ bytes, keyStart, keyLength }: Entry): number {
  if (keyLength >= PREFIX_BYTES) return bytes.view.getInt32(keyStart) ^ SIGN_BIT;
  let prefix = 0;
  for (let i = 0; i < PREFIX_BYTES; i++) prefix = (prefix << 8) | (i < keyLength ? bytes.buffer[keyStart + i] : 0);
  return prefix ^ SIGN_BIT;
}

/** Merges sorted sources through a binary heap of their heads. */
export class Merge implements EntrySource {
  readonly #order: KeyFieldOrder | undefined;
  readonly #heap: Head[] = [];
  #started = false;

  constructor(sources: EntrySource[], order: KeyFieldOrder | undefined) {
    this.#order = order;
    for (const [rank, source] of sources.entries()) {
      const entry = source.next();
      if (entry === undefined) continue;
      const head = {
        source,
        entry,
        rank,
        normalised: Bytes.allocate(order ? NORMALISED_KEY_BYTES : 0),
        normalisedLength: -1,
        prefix: 0,
      };
      this.#prepare(head);
      this.#heap.push(head);
    }
    for (let i = (this.#heap.length >> 1) - 1; i >= 0; i--) this.#sink(i);
  }

  /** The top stays in place until the next call, since advancing its source would overwrite its entry. */
  next(): Entry | undefined {
    const heap = this.#heap;
    if (this.#started && heap.length > 0) this.#advance(heap[0]);
    this.#started = true;
    return heap.length > 0 ? heap[0].entry : undefined;
  }

  #advance(top: Head): void {
    const entry = top.source.next();
    if (entry === undefined) {
      const last = this.#heap.pop() as Head;
      if (last === top) return;
      this.#heap[0] = last;
    } else {
      top.entry = entry;
      this.#prepare(top);
    }
    this.#sink(0);
  }

  #prepare(head: Head): void {
    if (this.#order === undefined) {
      head.prefix = prefixOf(head.entry);
      return;
    }
    const { bytes, keyStart, keyLength } = head.entry;
    head.normalisedLength = this.#order.normalise(bytes.buffer, keyStart, keyLength, head.normalised.buffer, 0);
  }

  #sink(from: number): void {
    const heap = this.#heap;
    const head = heap[from];
    let at = from;
    for (let child = 2 * at + 1; child < heap.length; child = 2 * at + 1) {
      if (child + 1 < heap.length && this.#before(heap[child + 1], heap[child])) child++;
      if (!this.#before(heap[child], head)) break;
      heap[at] = heap[child];
      at = child;
    }
    heap[at] = head;
  }

  #before(a: Head, b: Head): boolean {
    return a.prefix === b.prefix ? this.#keyBefore(a, b) : a.prefix < b.prefix;
  }

  #keyBefore(a: Head, b: Head): boolean {
    const x = a.entry;
    const y = b.entry;
    let result: number;
    if (this.#order === undefined)
      result = compareBytes(x.bytes, x.keyStart, x.keyLength, y.bytes, y.keyStart, y.keyLength);
    else if (a.normalisedLength >= 0 && b.normalisedLength >= 0) {
      result = compareBytes(a.normalised, 0, a.normalisedLength, b.normalised, 0, b.normalisedLength);
    } else result = this.#order.compare(x.bytes, x.keyStart, x.keyLength, y.bytes, y.keyStart, y.keyLength);
    return result < 0 || (result === 0 && a.rank < b.rank);
  }
}
