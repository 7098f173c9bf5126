import { type Bytes, compareBytes } from '../format/bytes.ts';
import { FieldFinder, type KeySpec } from './key-specs.ts';
import { compareNumeric, type Field, normaliseNumeric } from './numeric-fields.ts';

/** The most that normalising adds to one field. */
const FIELD_OVERHEAD = 3;

function normaliseText({ buffer, start, end }: Field, out: Buffer, from: number, flip: number): number {
  let at = from;
  for (let i = start; i < end; i++) {
    const byte = buffer[i];
    if (byte === 0) return -1;
    out[at++] = byte ^ flip;
  }
  out[at++] = flip;
  return at;
}

/**
 * KeyFieldBasedComparator in two forms. `normalise` rewrites a key once so that plain byte order sorts it, which is
 * the fast path. Keys that it turns down, because Hadoop's order is quirky on them, go through `compare`.
 */
export class KeyFieldOrder {
  readonly #specs: KeySpec[];
  readonly #finder: FieldFinder;
  readonly #left: Field = { buffer: Buffer.alloc(0), start: 0, end: 0 };
  readonly #right: Field = { buffer: Buffer.alloc(0), start: 0, end: 0 };

  constructor(specs: KeySpec[], separator: string) {
    this.#specs = specs;
    this.#finder = new FieldFinder(separator);
  }

  compare(a: Bytes, aStart: number, aLength: number, b: Bytes, bStart: number, bLength: number): number {
    const left = this.#left;
    const right = this.#right;
    for (const spec of this.#specs) {
      const direction = spec.reverse ? -1 : 1;
      // If both keys lack the field, Hadoop calls the left one smaller whichever it is.
      if (!this.#select(a.buffer, aStart, aLength, spec, left)) return -direction;
      if (!this.#select(b.buffer, bStart, bLength, spec, right)) return direction;
      const result = spec.numeric
        ? compareNumeric(left, right)
        : compareBytes(a, left.start, left.end - left.start, b, right.start, right.end - right.start);
      if (result !== 0) return direction * result;
    }
    return 0;
  }

  /** Writes the key's sortable form at `from` and returns its end; -1 if it has none, or `out` is too small. */
  normalise(key: Buffer, start: number, length: number, out: Buffer, from: number): number {
    const field = this.#left;
    let at = from;
    for (const spec of this.#specs) {
      if (!this.#select(key, start, length, spec, field) || field.end < field.start) return -1;
      if (at + field.end - field.start + FIELD_OVERHEAD > out.length) return -1;
      const flip = spec.reverse ? 0xff : 0;
      at = spec.numeric ? normaliseNumeric(field, out, at, flip) : normaliseText(field, out, at, flip);
      if (at < 0) return -1;
    }
    return at;
  }

  #select(key: Buffer, start: number, length: number, spec: KeySpec, into: Field): boolean {
    if (!this.#finder.select(key, start, start + length, spec)) return false;
    into.buffer = key;
    into.start = this.#finder.start;
    into.end = this.#finder.end;
    return true;
  }
}
