import { Bytes, compareBytes, copy } from '../format/bytes.ts';
import type { Entry, EntrySource } from '../format/entry.ts';
import { keyText } from './key-text.ts';

const HEAVIEST = 3;

export interface HeavyKey {
  key: string;
  records: number;
}

export interface HeavyBucketKey extends HeavyKey {
  bucket: number;
}

/** Passes entries on, counting Hadoop's groups (runs of byte-identical keys) and noting the largest. */
export class GroupTally implements EntrySource {
  groups = 0;
  readonly heaviest: HeavyKey[] = [];
  readonly #source: EntrySource;
  #key = Bytes.allocate(256);
  #keyLength = 0;
  #records = 0;
  /** What a group must exceed to be among the heaviest. */
  #threshold = 0;

  constructor(source: EntrySource) {
    this.#source = source;
  }

  next(): Entry | undefined {
    const entry = this.#source.next();
    if (entry === undefined) this.#closeGroup();
    else {
      const { bytes, keyStart, keyLength } = entry;
      if (this.groups === 0 || compareBytes(this.#key, 0, this.#keyLength, bytes, keyStart, keyLength) !== 0) {
        this.#closeGroup();
        if (keyLength > this.#key.buffer.length) this.#key = Bytes.allocate(keyLength);
        this.#keyLength = copy(bytes, keyStart, keyLength, this.#key, 0);
        this.groups++;
      }
      this.#records += entry.count;
    }
    return entry;
  }

  #closeGroup(): void {
    if (this.#records > this.#threshold) {
      this.heaviest.push({ key: keyText(this.#key.buffer.subarray(0, this.#keyLength)), records: this.#records });
      this.heaviest.sort((a, b) => b.records - a.records).splice(HEAVIEST);
      this.#threshold = this.heaviest[HEAVIEST - 1]?.records ?? 0;
    }
    this.#records = 0;
  }
}
