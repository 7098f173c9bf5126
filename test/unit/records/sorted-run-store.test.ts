import { deepStrictEqual } from 'node:assert/strict';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { SecretKey } from '../../../bridge/base/encryption.ts';
import { KIB, MIB, sum } from '../../../bridge/base/units.ts';
import { LineLayout, SegmentLayout } from '../../../bridge/records/format/layouts.ts';
import { GroupTally } from '../../../bridge/records/keys/group-tally.ts';
import { LongestKey } from '../../../bridge/records/merge/longest-key.ts';
import { Merge } from '../../../bridge/records/merge/merge.ts';
import { Packer } from '../../../bridge/records/merge/packer.ts';
import { SortedRunReader } from '../../../bridge/records/merge/sorted-run-reader.ts';
import { SortedRunStore } from '../../../bridge/records/merge/sorted-run-store.ts';
import { balance, bucketsOf } from '../../../bridge/shuffle/commit/balance.ts';
import {
  anyRecord,
  arriving,
  byKey,
  bytesOf,
  census,
  cut,
  drain,
  joined,
  listOf,
  type Plain,
  seeded,
  segmentOf,
  sourceOf,
} from './records.ts';

const folder = mkdtempSync(join(tmpdir(), 'mrbridge-runs-'));
const folders = [folder];
test.after.always(() => rmSync(folder, { recursive: true }));

const anyRuns = listOf(
  listOf(anyRecord, 10).map((run) => run.toSorted(byKey)),
  25,
);
const keysOf = (records: Plain[]): string[] => records.map(({ key }) => key);

function add(store: SortedRunStore, rank: number, run: Plain[]): Promise<void> {
  const segment = segmentOf(run);
  return store.add(rank, segment.length, arriving(cut(segment, [7, 50 * KIB])));
}

test('a merge is a stable sort of its sources', (t) => {
  const property = fc.property(anyRuns, (runs) => {
    deepStrictEqual(drain(new Merge(runs.map(sourceOf), undefined)), runs.flat().sort(byKey));
  });
  t.notThrows(() => fc.assert(property, seeded(50)));
});

test('a store with little memory and few files gives back everything in order', async (t) => {
  let spills = 0;
  const budgets = fc.constantFrom(1, 3 * KIB, 12 * KIB, 30 * KIB);
  const property = fc.asyncProperty(
    anyRuns,
    budgets,
    fc.integer({ min: 2, max: 5 }),
    fc.boolean(),
    fc.record({ key: fc.constantFrom(undefined, new SecretKey()), compresses: fc.boolean() }),
    async (runs, budgetBytes, maxFiles, atOnce, encoding) => {
      const store = new SortedRunStore({ budgetBytes, maxFiles, folders, order: undefined, ...encoding });
      if (atOnce) await Promise.all(runs.map((run, rank) => add(store, rank, run)));
      else for (const [rank, run] of runs.entries()) await add(store, rank, run);
      const merged = drain(store.merged());
      store.close();
      deepStrictEqual(keysOf(merged), keysOf(runs.flat()).sort());
      deepStrictEqual(census(merged), census(runs.flat()));
      if (store.spilledBytes > 0) spills++;
    },
  );
  await fc.assert(property, seeded(40));
  t.true(spills > 20);
});

test('within the budget nothing spills, and equal keys follow rank rather than arrival', async (t) => {
  const store = new SortedRunStore({ budgetBytes: MIB, folders, order: undefined });
  for (const rank of [2, 0, 1]) await add(store, rank, [{ key: 'k', value: `map ${rank}`, count: 1 }]);
  t.deepEqual(
    drain(store.merged()).map(({ value }) => value),
    ['map 0', 'map 1', 'map 2'],
  );
  t.is(store.spilledBytes, 0);
});

test('keys and values larger than the read window pass through merges on disk', async (t) => {
  const size = fc.constantFrom(0, 9, 64 * KIB, 64 * KIB + 1, 256 * KIB - 8, 600 * KIB);
  const shape = fc.tuple(fc.constantFrom(0, 0, 0, 300 * KIB), size);
  const property = fc.asyncProperty(fc.array(shape, { minLength: 8, maxLength: 12 }), async (shapes) => {
    const records = shapes.map(([keyBytes, valueBytes], i) => ({
      key: `${10 + i}`.padEnd(keyBytes, 'key'),
      value: ''.padEnd(valueBytes, `\0value ${i}\xff`),
      count: 1,
    }));
    const store = new SortedRunStore({ budgetBytes: KIB, maxFiles: 2, folders, order: undefined });
    for (const rank of [0, 1, 2, 3])
      await add(
        store,
        rank,
        records.filter((_, i) => i % 4 === rank),
      );
    const tally = new GroupTally(store.merged());
    const lines = joined(new Packer(new LineLayout(Buffer.from('\t')), 100 * KIB).pack(tally));
    store.close();
    const expected = records.map(({ key, value }) => `${key}\t${value}\n`).join('');
    return tally.groups === records.length && lines.equals(bytesOf(expected));
  });
  await t.notThrowsAsync(fc.assert(property, seeded(8)));
});

for (const [place, budgetBytes] of [
  ['memory', 1500],
  ['a file', 1],
] as const) {
  test(`a run that fails on its way into ${place} leaves nothing behind`, async (t) => {
    const store = new SortedRunStore({ budgetBytes, folders, order: undefined });
    t.teardown(() => store.close());
    async function* broken(): AsyncGenerator<Buffer> {
      yield segmentOf([{ key: 'lost', value: '', count: 1 }]);
      throw new Error('connection reset');
    }
    await t.throwsAsync(store.add(0, 100, broken()), { message: 'connection reset' });
    const run = [{ key: 'kept', value: 'v'.repeat(93), count: 1 }];
    await add(store, 0, run);
    t.deepEqual(drain(store.merged()), run);
    t.is(store.spilledBytes, place === 'memory' ? 0 : 100);
    t.deepEqual(readdirSync(folder), []);
  });
}

test('the tally counts runs of identical keys and names the three heaviest', (t) => {
  const record = fc.record(
    {
      key: fc.constantFrom('', 'a', 'a\0', 'b', 'k'.repeat(300), 'k'.repeat(301)),
      value: fc.constant(''),
      count: fc.integer({ min: 1, max: 9 }),
    },
    { noNullPrototype: true },
  );
  const property = fc.property(listOf(record, 30), (records) => {
    const groups: { key: string; records: number }[] = [];
    for (const { key, count } of records) {
      if (groups.at(-1)?.key !== key) groups.push({ key, records: 0 });
      groups[groups.length - 1].records += count;
    }
    const tally = new GroupTally(sourceOf(records));
    deepStrictEqual(drain(tally), records);
    deepStrictEqual(tally.groups, groups.length);
    const heaviest = groups.sort((a, b) => b.records - a.records).slice(0, 3);
    deepStrictEqual(tally.heaviest, heaviest);
  });
  t.notThrows(() => fc.assert(property, seeded(150)));
});

test('balance gives each bucket to one reducer, and evens out Zipf sizes', (t) => {
  t.deepEqual(balance([5, 9, 5, 1, 3], 2), [1, 0, 1, 1, 0]);
  const exponents = fc.constantFrom(0.5, 1, 1.5);
  const property = fc.property(fc.integer({ min: 1, max: 12 }), exponents, fc.nat(200), (reducers, exponent, shift) => {
    const buckets = reducers * 16;
    const sizes = Array.from({ length: buckets }, (_, i) =>
      Math.round(1e6 / (((i + shift) % buckets) + 1) ** exponent),
    );
    const bucketOwners = balance(sizes, reducers);
    const shares = Array.from({ length: reducers }, (_, n) => bucketsOf(n, { reducers, buckets }, bucketOwners));
    deepStrictEqual(shares.length, reducers);
    deepStrictEqual(
      shares.flat().sort((a, b) => a - b),
      [...sizes.keys()],
    );
    const heaviest = Math.max(...shares.map((share) => sum(share.map((bucket) => sizes[bucket]))));
    return heaviest <= 1.05 * Math.max(sum(sizes) / reducers, ...sizes);
  });
  t.notThrows(() => fc.assert(property, seeded(100)));
});

test('long keys are merged while those at the heads fit together, and refused when they do not', async (t) => {
  const merge = async (...runs: string[][]) => {
    const store = new SortedRunStore({ budgetBytes: 1, folders, order: undefined, maxKeyBytes: 2 * MIB });
    t.teardown(() => store.close());
    for (const [rank, keys] of runs.entries()) {
      const run = keys.map((key) => ({ key: key.padEnd(MIB, '.'), value: '', count: 1 }));
      await add(store, rank, run);
    }
    return drain(store.merged()).map(({ key }) => key[0]);
  };
  t.deepEqual(await merge(['a', 'c', 'e'], ['b', 'd']), ['a', 'b', 'c', 'd', 'e']);
  await t.throwsAsync(merge(['a'], ['b'], ['c']), {
    code: 'LIMIT_EXCEEDED',
    message: /more than 2.0 MiB.*record.max.mb/,
  });
});

test('the longest key of a run is found wherever the run is cut', (t) => {
  const sizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
  const property = fc.property(listOf(anyRecord, 10), sizes, (run, sizes) => {
    const longest = new LongestKey();
    for (const piece of cut(segmentOf(run), sizes)) longest.scan(piece);
    deepStrictEqual(longest.bytes, Math.max(0, ...run.map(({ key }) => key.length)));
  });
  t.notThrows(() => fc.assert(property, seeded(100)));
});

test('whoever merges for the store gets ten runs with long keys at a time, and any number with short ones', async (t) => {
  const widestMerge = async (keyBytes: number, budgetBytes: number) => {
    let widest = 0;
    const mergeOf = (runs) => {
      widest = Math.max(widest, runs.length);
      return new Merge(
        runs.map((run) => new SortedRunReader(run)),
        undefined,
      );
    };
    const merge = (runs) => new Packer(new SegmentLayout(), MIB).pack(mergeOf(runs));
    const store = new SortedRunStore({ budgetBytes, maxFiles: 32, folders, order: undefined, merge });
    t.teardown(() => store.close());
    const keys = Array.from({ length: 40 }, (_, n) => String(10 + ((n * 7) % 40)));
    for (const [rank, key] of keys.entries())
      await add(store, rank, [{ key: key.padEnd(keyBytes, '.'), value: 'v', count: 1 }]);
    await store.mergeLongKeys();
    const merged = drain(mergeOf(store.runs())).map(({ key }) => key.slice(0, 2));
    t.deepEqual(merged, keys.toSorted());
    return widest;
  };
  t.is(await widestMerge(10, MIB), 40);
  t.is(await widestMerge(200 * KIB, 64 * MIB), 10);
  t.is(await widestMerge(200 * KIB, 1), 10);
});
