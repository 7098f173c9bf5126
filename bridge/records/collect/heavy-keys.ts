import type { Dialect } from '../dialect.ts';
import type { HeavyBucketKey } from '../keys/group-tally.ts';
import { FieldFinder } from '../keys/key-specs.ts';
import { keyText } from '../keys/key-text.ts';
import { COUNT, KEY_LENGTH, type RecordTable, ROW, START } from './record-table.ts';

interface Candidate {
  bucket: number;
  /** The parts of a key that choose its bucket. */
  parts: Buffer[];
  records: number;
}

const LEAST_SAMPLES = 64;
const MOST_SAMPLES = 1024;
const RECORDS_PER_SAMPLE = 16;
const CANDIDATES = 4;
const HELD = 32;
const REPORTED = 3;

/**
 * Finds a map's heaviest partition keys in bounded space. A sample of each spill names a few candidates, which are
 * then counted exactly, so a job without any pays for the sample alone. A total is never too high.
 */
export class HeavyKeys {
  readonly #fields: Dialect['partitionFields'];
  readonly #finder: FieldFinder;
  /** Keys with a smaller share than this cannot hold a job up. */
  readonly #leastShare: number;
  #held = new Map<string, HeavyBucketKey>();
  #records = 0;
  #random = 1;

  constructor(fields: Dialect['partitionFields'], reducers: number) {
    this.#fields = fields;
    this.#finder = new FieldFinder(fields?.separator ?? '\t');
    this.#leastShare = 1 / Math.max(10, 2 * reducers);
  }

  /** Takes in a table of so many `records`. A combiner's does not know its `bucket`. */
  add(table: RecordTable, records: number, bucket?: number): void {
    this.#records += records;
    const candidates = this.#sample(table, records);
    if (candidates.length === 0) return;
    const { rows, buckets, size } = table;
    for (let id = 0; id < size; id++) {
      for (const candidate of candidates) {
        if (buckets[id] === candidate.bucket && this.#matches(table, id, candidate.parts))
          candidate.records += rows[id * ROW + COUNT];
      }
    }
    for (const candidate of candidates) {
      const key = candidate.parts.map(keyText).join(this.#fields?.separator);
      const found = { key, bucket: bucket ?? candidate.bucket, records: candidate.records };
      const name = `${found.bucket} ${key}`;
      this.#held.set(name, { ...found, records: found.records + (this.#held.get(name)?.records ?? 0) });
    }
    this.#held = new Map([...this.#held].sort(([, a], [, b]) => b.records - a.records).slice(0, HELD));
  }

  /** Undefined if there is none. */
  heaviest(): HeavyBucketKey[] | undefined {
    const heavy = [...this.#held.values()].filter(({ records }) => records >= this.#leastShare * this.#records);
    return heavy.length > 0 ? heavy.slice(0, REPORTED) : undefined;
  }

  #sample(table: RecordTable, records: number): Candidate[] {
    const step = Math.max(1, records / Math.min(MOST_SAMPLES, Math.max(LEAST_SAMPLES, records / RECORDS_PER_SAMPLE)));
    const hits = new Map<string, { id: number; count: number }>();
    // Anywhere within its step, so that no rhythm in the input can hide a key.
    const place = (n: number): number => {
      this.#random = (Math.imul(this.#random, 1_103_515_245) + 12_345) >>> 0;
      return Math.floor((n + this.#random / 2 ** 32) * step);
    };
    let samples = 0;
    for (let id = 0, passed = 0, next = place(0); id < table.size; id++) {
      passed += table.rows[id * ROW + COUNT];
      for (; next < passed; next = place(++samples)) {
        const name = this.#parts(table, id).map(keyText).join('\0');
        const hit = hits.get(name) ?? { id, count: 0 };
        hit.count++;
        hits.set(name, hit);
      }
    }
    return [...hits.values()]
      .filter(({ count }) => count >= Math.max(2, (samples * this.#leastShare) / 2))
      .sort((a, b) => b.count - a.count)
      .slice(0, CANDIDATES)
      .map(({ id }) => ({ bucket: table.buckets[id], parts: this.#parts(table, id), records: 0 }));
  }

  #parts({ arena: { buffer }, rows }: RecordTable, id: number): Buffer[] {
    const start = rows[id * ROW + START];
    const end = start + rows[id * ROW + KEY_LENGTH];
    const finder = this.#finder;
    if (!this.#fields) return [buffer.subarray(start, end)];
    return this.#fields.specs.map((spec) =>
      finder.select(buffer, start, end, spec) ? buffer.subarray(finder.start, finder.end) : buffer.subarray(0, 0),
    );
  }

  /** As `#parts` would find, with no allocation. */
  #matches({ arena: { buffer }, rows }: RecordTable, id: number, parts: Buffer[]): boolean {
    const start = rows[id * ROW + START];
    const end = start + rows[id * ROW + KEY_LENGTH];
    if (!this.#fields) return equals(buffer, start, end, parts[0]);
    const finder = this.#finder;
    for (let i = 0; i < parts.length; i++) {
      const found = finder.select(buffer, start, end, this.#fields.specs[i]) && finder.end > finder.start;
      if (found ? !equals(buffer, finder.start, finder.end, parts[i]) : parts[i].length > 0) return false;
    }
    return true;
  }
}

function equals(buffer: Buffer, start: number, end: number, other: Buffer): boolean {
  if (end - start !== other.length) return false;
  for (let i = 0; i < other.length; i++) if (buffer[start + i] !== other[i]) return false;
  return true;
}
