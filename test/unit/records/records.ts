import fc from 'fast-check';
import { Bytes } from '../../../bridge/records/format/bytes.ts';
import { Entry, type EntrySource } from '../../../bridge/records/format/entry.ts';

/** A record as the references see it. Its strings hold one byte in each character, so `<` is byte order. */
export interface Plain {
  key: string;
  value: string;
  count: number;
}

export const bytesOf = (text: string): Buffer => Buffer.from(text, 'latin1');
export const textOf = (bytes: Buffer): string => bytes.toString('latin1');
export const seeded = (numRuns: number) => ({ seed: 20130102, numRuns });

export const anyByte = fc.integer({ min: 0, max: 255 }).map((code) => String.fromCharCode(code));

/** Mostly made of `pieces`, so that ties and separators are common, but any byte may turn up. */
export function textWith(pieces: string[], maxLength: number): fc.Arbitrary<string> {
  const unit = fc.oneof({ weight: 6, arbitrary: fc.constantFrom(...pieces) }, { weight: 1, arbitrary: anyByte });
  return fc.string({ unit, maxLength, size: 'max' });
}

export const anyKey = fc
  .tuple(fc.constantFrom('', '', '\0\0\0', 'http://example.org/'.repeat(16)), textWith(['\0', 'a', '\x7f', '\xff'], 5))
  .map(([prefix, rest]) => prefix + rest);
export const anyRecord: fc.Arbitrary<Plain> = fc.record(
  {
    key: anyKey,
    value: fc.string({ unit: anyByte }),
    count: fc.integer({ min: 1, max: 4 }),
  },
  { noNullPrototype: true },
);

export function listOf<T>(item: fc.Arbitrary<T>, maxLength: number): fc.Arbitrary<T[]> {
  return fc.array(item, { maxLength, size: 'max' });
}

export function chunkSizes(min: number, max: number): fc.Arbitrary<number[]> {
  return fc.array(fc.integer({ min, max }), { minLength: 1 });
}

/** Copies of the bytes in chunks whose sizes go round the list. */
export function cut(bytes: Buffer, sizes: number[]): Buffer[] {
  const chunks: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += chunks[chunks.length - 1].length) {
    chunks.push(Buffer.from(bytes.subarray(at, at + sizes[chunks.length % sizes.length])));
  }
  return chunks;
}

export async function* arriving(chunks: Iterable<Buffer>): AsyncGenerator<Buffer> {
  yield* chunks;
}

/** Copies each block before asking for the next, since its maker may reuse it. */
export function joined(blocks: Iterable<Buffer>): Buffer {
  return Buffer.concat(Array.from(blocks, (block) => Buffer.from(block)));
}

/** Reuses one Entry, as the real sources do. */
export function sourceOf(records: Plain[]): EntrySource {
  const entry = new Entry();
  let at = 0;
  return {
    next() {
      if (at === records.length) return undefined;
      const { key, value, count } = records[at++];
      const places = { keyStart: 1, keyLength: key.length, valueStart: key.length + 2, valueLength: value.length };
      return Object.assign(entry, places, { count, bytes: new Bytes(bytesOf(`<${key}|${value}>`)) });
    },
  };
}

export function drain(source: EntrySource): Plain[] {
  const records: Plain[] = [];
  for (let entry = source.next(); entry; entry = source.next()) {
    records.push({ key: textOf(entry.key()), value: textOf(joined(entry.valuePieces())), count: entry.count });
  }
  return records;
}

export function byKey(a: Plain, b: Plain): number {
  return Number(a.key > b.key) - Number(a.key < b.key);
}

/** How often each record occurs, whatever the order and however the repeats are folded. */
export function census(records: Plain[]): string[] {
  const counts = new Map<string, number>();
  for (const { key, value, count } of records) {
    const name = `${key.length} ${key}${value}`;
    counts.set(name, (counts.get(name) ?? 0) + count);
  }
  return [...counts].map(([name, count]) => `${name} x${count}`).sort();
}

export function int32(value: number): string {
  return String.fromCharCode(value >>> 24, (value >> 16) & 255, (value >> 8) & 255, value & 255);
}

/** A record as the adapter sends it to a Collector. */
export function adapterRecord(bucket: number, { key, value }: Pick<Plain, 'key' | 'value'>): string {
  return int32(bucket) + int32(key.length) + int32(value.length) + key + value;
}

function varint(value: number): string {
  if (value < 128) return String.fromCharCode(value);
  return String.fromCharCode(128 + (value % 128)) + varint(Math.floor(value / 128));
}

export function segmentOf(records: Plain[]): Buffer {
  const spell = ({ key, value, count }: Plain) => [key.length, value.length, count].map(varint).join('') + key + value;
  return bytesOf(records.map(spell).join(''));
}
