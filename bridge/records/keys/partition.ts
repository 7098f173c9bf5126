import { isUtf8 } from 'node:buffer';
import { FieldFinder, type KeySpec } from './key-specs.ts';

export type Partitioner = (buffer: Buffer, keyStart: number, keyEnd: number) => number;

const INT_MAX = 0x7fffffff;

/** Java's hash step over signed bytes. */
function hashBytes(seed: number, buffer: Buffer, start: number, end: number): number {
  let hash = seed;
  for (let i = start; i < end; i++) hash = (Math.imul(hash, 31) + ((buffer[i] << 24) >> 24)) | 0;
  return hash;
}

export function hashPartitioner(buckets: number): Partitioner {
  if (buckets === 1) return () => 0;
  return (buffer, start, end) => (hashBytes(1, buffer, start, end) & INT_MAX) % buckets;
}

function isAscii(buffer: Buffer, start: number, end: number): boolean {
  for (let i = start; i < end; i++) if (buffer[i] >= 0x80) return false;
  return true;
}

/** The key as Java decodes it. Java gives one U+FFFD for an encoded surrogate, where Node gives one for each byte. */
function javaString(key: Buffer): string {
  if (isUtf8(key)) return key.toString();
  return Buffer.from(key.toString('latin1').replace(/\xed[\xa0-\xbf][\x80-\xbf]?/g, '\xff'), 'latin1').toString();
}

function hashString(text: string): number {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) | 0;
  return hash;
}

/** KeyFieldBasedPartitioner, which works on the decoded key. For an ASCII key that is the key itself. */
export function keyFieldPartitioner(buckets: number, specs: KeySpec[], separator: string): Partitioner {
  const fields = new FieldFinder(separator);
  const hashFields = (buffer: Buffer, start: number, end: number): number => {
    let hash = 0;
    for (const spec of specs) {
      if (fields.select(buffer, start, end, spec)) hash = hashBytes(hash, buffer, fields.start, fields.end);
    }
    return hash;
  };
  const hashKey = (buffer: Buffer, start: number, end: number): number => {
    if (isAscii(buffer, start, end)) {
      return specs.length > 0 ? hashFields(buffer, start, end) : hashBytes(0, buffer, start, end);
    }
    const text = javaString(buffer.subarray(start, end));
    if (specs.length === 0) return hashString(text);
    const encoded = Buffer.from(text);
    return hashFields(encoded, 0, encoded.length);
  };
  return (buffer, start, end) => (hashKey(buffer, start, end) & INT_MAX) % buckets;
}
