import { BridgeError } from '../../base/errors.ts';
import { find } from '../format/bytes.ts';

/** One `-k` option. Fields and characters count from 1; an end of 0 means "to the end". */
export interface KeySpec {
  beginField: number;
  beginChar: number;
  endField: number;
  endChar: number;
  numeric: boolean;
  reverse: boolean;
}

const WHOLE_KEY: KeySpec = { beginField: 1, beginChar: 1, endField: 0, endChar: 0, numeric: false, reverse: false };
const SPEC = /^(\d{1,9})(?:\.(0*[1-9]\d{0,8}))?([nr]*)(?:,(\d{1,9})(?:\.(\d{1,9}))?([nr]*))?$/;

export function leadingFields(count: number): KeySpec[] {
  return count >= 1 ? [{ ...WHOLE_KEY, endField: count }] : [];
}

function parseSpec(text: string): KeySpec {
  const match = SPEC.exec(text);
  if (!match) throw new BridgeError('BAD_CONFIG', `"-k${text}" is not of the form -k F[.C][nr][,F[.C][nr]]`);
  const [, beginField, beginChar = 1, beginFlags, endField = 0, endChar = 0, endFlags = ''] = match;
  const flags = beginFlags + endFlags;
  return {
    beginField: Number(beginField),
    beginChar: Number(beginChar),
    endField: Number(endField),
    endChar: Number(endChar),
    numeric: flags.includes('n'),
    reverse: flags.includes('r'),
  };
}

/** Reads the options of KeyFieldBasedPartitioner or KeyFieldBasedComparator. Like Hadoop, it ignores unknown words. */
export function parseKeySpecs(options: string | undefined): KeySpec[] {
  if (!options) return [];
  const words = options.split(/[ \t\n\r\f]+/).filter(Boolean);
  const specs: KeySpec[] = [];
  const global = { numeric: false, reverse: false };
  for (let i = 0; i < words.length; i++) {
    const word = words[i];
    if (word === '-n' || word === '-nr') global.numeric = true;
    if (word === '-r' || word === '-nr') global.reverse = true;
    if (!word.startsWith('-k')) continue;
    const text = word === '-k' ? words[++i] : word.slice(2);
    if (text !== undefined) specs.push(parseSpec(text));
  }
  if (specs.length === 0) specs.push(WHOLE_KEY);
  return specs.map((spec) => (spec.numeric || spec.reverse ? spec : { ...spec, ...global }));
}

/** Finds the part of a key that a spec selects. The result is left in `start` and `end`, to spare an allocation. */
export class FieldFinder {
  start = 0;
  /** Exclusive. A spec that runs backwards leaves it before `start`. */
  end = 0;
  readonly #separator: Buffer;
  #fieldLength = 0;

  constructor(separator: string) {
    this.#separator = Buffer.from(separator);
  }

  /** False if the key has no such part. */
  select(key: Buffer, keyStart: number, keyEnd: number, spec: KeySpec): boolean {
    const begin = this.#seek(key, keyStart, keyEnd, spec.beginField);
    if (begin < 0 || begin + spec.beginChar > keyEnd) return false;
    this.start = begin + spec.beginChar - 1;
    let last = spec.endField === 0 ? -1 : begin;
    if (last >= 0 && spec.endField !== spec.beginField) last = this.#seek(key, keyStart, keyEnd, spec.endField);
    this.end = last < 0 ? keyEnd : Math.min(keyEnd, last + (spec.endChar || this.#fieldLength));
    return true;
  }

  /**
   * Where Hadoop takes a field to begin, or -1. It resumes its search one byte after a separator's start but adds
   * the separator's whole length, so a longer separator shifts and stretches every field after the first.
   */
  #seek(key: Buffer, keyStart: number, keyEnd: number, field: number): number {
    let position = keyStart;
    let from = keyStart;
    for (let number = 1; ; number++) {
      const at = find(key, from, keyEnd, this.#separator);
      this.#fieldLength = (at < 0 ? keyEnd : at) - from;
      if (number >= field) return position;
      if (at < 0) return -1;
      position += this.#fieldLength + this.#separator.length;
      from = at + 1;
    }
  }
}
