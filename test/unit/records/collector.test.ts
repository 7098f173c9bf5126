import { deepStrictEqual, ok } from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { KIB, MIB, sum } from '../../../bridge/base/units.ts';
import { Collector, type CollectorOptions, MAX_CHUNK_BYTES } from '../../../bridge/records/collect/collector.ts';
import { COUNT, ROW } from '../../../bridge/records/collect/record-table.ts';
import { segmentBlocks } from '../../../bridge/records/collect/segment-blocks.ts';
import { Sorter } from '../../../bridge/records/collect/sorter.ts';
import { addDigests } from '../../../bridge/records/format/digest.ts';
import { FRAME_PAYLOAD_BYTES } from '../../../bridge/records/format/frames.ts';
import { Splitter } from '../../../bridge/records/format/lines.ts';
import { KeyFieldOrder } from '../../../bridge/records/keys/key-field-order.ts';
import { parseKeySpecs } from '../../../bridge/records/keys/key-specs.ts';
import { hashPartitioner } from '../../../bridge/records/keys/partition.ts';
import { Merge } from '../../../bridge/records/merge/merge.ts';
import {
  adapterRecord,
  anyKey,
  byKey,
  bytesOf,
  census,
  chunkSizes,
  cut,
  drain,
  listOf,
  type Plain,
  seeded,
  segmentOf,
  sourceOf,
  textWith,
} from './records.ts';

interface Setup extends Partial<CollectorOptions> {
  buckets?: number;
  order?: KeyFieldOrder;
}

function collectorWith(setup: Setup): Collector {
  return new Collector({
    budgetBytes: MIB,
    maxRecordBytes: MIB,
    splitter: new Splitter('\t', 1),
    partition: hashPartitioner(setup.buckets ?? 1),
    foldRepeats: false,
    ...setup,
  });
}

/** Drives a collector as a map agent does. Returns the sorted runs of each bucket, one for each spill that fed it. */
function spill(input: string, sizes: number[], setup: Setup = {}): Plain[][][] {
  const { buckets = 1, order } = setup;
  const collector = collectorWith(setup);
  const sorter = new Sorter(collector.table, buckets, order);
  const runs = Array.from({ length: buckets }, (): Plain[][] => []);
  const flush = (): void => {
    for (const [bucket, ids] of sorter.sortedBuckets()) runs[bucket].push(drain(collector.table.entries(ids)));
    collector.clear();
  };
  for (const chunk of cut(bytesOf(input), sizes)) {
    collector.push(chunk);
    if (collector.full) flush();
  }
  collector.end();
  flush();
  return runs;
}

function digestOf(input: string, setup: Setup = {}) {
  const collector = collectorWith(setup);
  const sorter = new Sorter(collector.table, setup.buckets ?? 1, undefined);
  const digests = [];
  const flush = () => digests.push(...[...sorter.sortedBuckets()].map(([, , digest]) => digest)) && collector.clear();
  for (const line of input.split(/(?<=\n)/)) {
    collector.push(bytesOf(line));
    if (collector.full) flush();
  }
  collector.end();
  flush();
  return addDigests(digests);
}

test('a digest changes with any record, but not with order, spills, buckets or folding', (t) => {
  const lines = fc.array(
    fc.stringMatching(/^[ab\t]{0,20}$/).map((line) => `${line}\n`),
    { minLength: 1, maxLength: 40, size: 'max' },
  );
  const property = fc.property(lines, (all) => {
    const digest = digestOf(all.join(''));
    t.is(digest[0], all.length);
    t.deepEqual(digestOf(all.toReversed().join(''), { budgetBytes: 200, buckets: 3, foldRepeats: true }), digest);
    t.not(digestOf(all.join('').replace('\n', '\0\n'))[1], digest[1]);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

function naiveRecords(input: string, separator = '\t', keyFields = 1): Plain[] {
  const lines = input.split(/\r\n|\r|\n/);
  if (lines.at(-1) === '') lines.pop();
  return lines.map((line) => {
    const fields = line.split(separator);
    return {
      key: fields.slice(0, keyFields).join(separator),
      value: fields.slice(keyFields).join(separator),
      count: 1,
    };
  });
}

function naiveBucket(key: string, buckets: number): number {
  const hash = [...new Int8Array(bytesOf(key))].reduce((sum, byte) => sum * 31n + BigInt(byte), 1n);
  return Number(BigInt.asUintN(31, hash)) % buckets;
}

const anyOutput = textWith(['\n', '\r', '\r\n', '\t', ':', '::', 'a', 'b', '\0', '\x8a', '\x0b'], 200);

test('lines end at LF, CR or CRLF and split at the Nth separator, wherever the chunks are cut', (t) => {
  const separators = fc.constantFrom('\t', ':', '::', 'ab');
  const property = fc.property(
    anyOutput,
    chunkSizes(1, 40),
    separators,
    fc.integer({ min: 1, max: 3 }),
    (input, sizes, separator, fields) => {
      const collector = collectorWith({ splitter: new Splitter(separator, fields) });
      for (const chunk of cut(bytesOf(input), sizes)) collector.push(chunk);
      collector.end();
      deepStrictEqual(drain(collector.table.entries()), naiveRecords(input, separator, fields));
    },
  );
  t.notThrows(() => fc.assert(property, seeded(200)));
});

test("the default partitioner is Java's hash of signed bytes", (t) => {
  t.is(hashPartitioner(2 ** 31)(Buffer.from('é'), 0, 2), 2 ** 31 - 1017);
  const property = fc.property(anyKey, fc.integer({ min: 1, max: 5000 }), (key, buckets) => {
    return hashPartitioner(buckets)(bytesOf(`<${key}>`), 1, key.length + 1) === naiveBucket(key, buckets);
  });
  t.notThrows(() => fc.assert(property, seeded(200)));
});

test('records sort stably by unsigned bytes, through long shared prefixes, NULs and empty keys', (t) => {
  const property = fc.property(listOf(anyKey, 700), chunkSizes(5, 5000), (keys, sizes) => {
    const records = keys.map((key, i) => ({ key, value: String(i), count: 1 }));
    const input = records.map((record, i) => adapterRecord(i % 2, record)).join('');
    const sorted = spill(input, sizes, { splitter: undefined, buckets: 2 }).map((runs) => runs.flat());
    deepStrictEqual(
      sorted,
      [0, 1].map((bucket) => records.filter((_, i) => i % 2 === bucket).sort(byKey)),
    );
  });
  t.notThrows(() => fc.assert(property, seeded(30)));
});

test('spills across a tiny budget merge into each bucket, whole and in order', (t) => {
  let mostRuns = 0;
  const budgets = fc.integer({ min: 1, max: 300 });
  const property = fc.property(
    anyOutput,
    chunkSizes(1, 30),
    budgets,
    fc.integer({ min: 1, max: 4 }),
    (input, sizes, budgetBytes, buckets) => {
      for (const [bucket, runs] of spill(input, sizes, { budgetBytes, buckets }).entries()) {
        const expected = naiveRecords(input).filter(({ key }) => naiveBucket(key, buckets) === bucket);
        deepStrictEqual(drain(new Merge(runs.map(sourceOf), undefined)), expected.sort(byKey));
        mostRuns = Math.max(mostRuns, runs.length);
      }
    },
  );
  fc.assert(property, seeded(80));
  t.true(mostRuns > 10);
});

test('a secondary sort holds across spills, whether or not its keys can be normalised', (t) => {
  // A NUL has no normalised form, and a key of 600 bytes has none in a merge.
  const row = fc.tuple(fc.constantFrom('a', 'ab', 'b', 'a\0', 'c'.repeat(600)), fc.integer({ min: -400, max: 400 }));
  const order = new KeyFieldOrder(parseKeySpecs('-k1,1 -k2,2nr'), '\t');
  const property = fc.property(listOf(row, 200), fc.integer({ min: 50, max: 9000 }), (rows, budgetBytes) => {
    const records = rows.map(([name, quarters], i) => ({ key: `${name}\t${quarters / 4}`, value: `${i}`, count: 1 }));
    const input = records.map(({ key, value }) => `${key}\t${value}\n`).join('');
    const [runs] = spill(input, [97], { budgetBytes, order, splitter: new Splitter('\t', 2) });
    const expected = records.sort((a, b) => {
      const [left, right] = [a, b].map(({ key }) => key.split('\t'));
      return left[0] === right[0] ? Number(right[1]) - Number(left[1]) : left[0] < right[0] ? -1 : 1;
    });
    deepStrictEqual(drain(new Merge(runs.map(sourceOf), order)), expected);
  });
  t.notThrows(() => fc.assert(property, seeded(30)));
});

// A small budget also allows few records, so only long lines reach the 64 KiB at which folding starts.
for (const [when, budgetBytes, padding] of [
  ['within a spill', 4 * MIB, ''],
  ['across spills', 90 * KIB, 'w'.repeat(90)],
] as const) {
  test(`folding repeats keeps every record ${when}`, (t) => {
    const lines = fc.array(textWith(['a', 'b', '\t', '\0', 'wwwwwwww'], 12), { minLength: 20, maxLength: 60 });
    const property = fc.property(lines, chunkSizes(500, 9000), (vocabulary, sizes) => {
      let input = '';
      for (let i = 0; input.length < 250 * KIB; i++)
        input += `${padding}${vocabulary[i % vocabulary.length]}${i % 4 ? '' : i}${i % 3 ? '\n' : '\r\n'}`;
      const runs = spill(input, sizes, { budgetBytes, buckets: 3, foldRepeats: true });
      deepStrictEqual(census(runs.flat(2)), census(naiveRecords(input)));
      ok(runs.flat(2).some(({ count }) => count > 1));
      deepStrictEqual(
        runs.some(({ length }) => length > 1),
        when === 'across spills',
      );
    });
    t.notThrows(() => fc.assert(property, { ...seeded(5), endOnFailure: true }));
  });
}

/** Folding starts after this much. */
const UNFOLDED = `${'x'.repeat(64 * KIB - 1)}\n`;

test('repeats are still recognised after their table has grown', (t) => {
  const distinct = Array.from({ length: 30_000 }, (_, i) => `${i}\t1\n`).join('');
  const [[run]] = spill(UNFOLDED + distinct.repeat(2), [64 * KIB], { foldRepeats: true });
  t.is(sum(run.map(({ count }) => count)), 60_001);
  // The limit on probes leaves a few lines unrecognised.
  t.true(run.length < 30_100, `${run.length} entries`);
});

test('lines that differ in one byte or in length alone are counted apart, however often they come', (t) => {
  const lines = [...Array(40).keys()].flatMap((length) => [
    '\0'.repeat(length),
    ...[...Array(length).keys()].map((at) => `${'\0'.repeat(at)}\xff`.padEnd(length, '\0')),
  ]);
  const input = UNFOLDED + lines.map((line, i) => `${line}\n`.repeat(1 + (i % 300))).join('');
  const [[run]] = spill(input, [64 * KIB], { foldRepeats: true });
  t.deepEqual(
    run,
    [
      { key: UNFOLDED.trim(), value: '', count: 1 },
      ...lines.map((key, i) => ({ key, value: '', count: 1 + (i % 300) })),
    ].sort(byKey),
  );
});

test('a count that would overflow goes on in another row', (t) => {
  const collector = collectorWith({ foldRepeats: true });
  for (const chunk of [UNFOLDED, 'a\n']) collector.push(Buffer.from(chunk));
  collector.table.rows[ROW + COUNT] = 2 ** 31 - 200;
  collector.push(Buffer.from('a\n'.repeat(1000)));
  collector.end();
  const counts = drain(collector.table.entries()).map(({ count }) => count);
  t.deepEqual(counts.slice(1), [2 ** 31 - 73, 873]);
});

test('a large spill sorts stably, whatever its keys share', (t) => {
  const keys = fc.sample(fc.tuple(anyKey, fc.nat(99_999)), seeded(20_000));
  const records = keys.map(([key, n], i) => ({ key: i % 2 ? key : `${n}${key}`, value: String(i), count: 1 }));
  const input = records.map((record) => adapterRecord(0, record)).join('');
  const [[run]] = spill(input, [MAX_CHUNK_BYTES], { splitter: undefined, budgetBytes: 8 * MIB });
  t.notThrows(() => deepStrictEqual(run, records.sort(byKey)));
});

test('a table leaves as a segment, in blocks that fit a frame', (t) => {
  const sizes = [0, 1, 15, 16, 17, 127, 128, 257, 20_000, FRAME_PAYLOAD_BYTES - 20, 3, 2 * FRAME_PAYLOAD_BYTES, 0];
  const input = `bare\n${sizes.map((size, i) => `${'k'.repeat(i * 13)}::${'v'.repeat(size)}\n`).join('')}`;
  const collector = collectorWith({ budgetBytes: 4 * MIB, maxRecordBytes: 2 * MIB, splitter: new Splitter('::', 1) });
  for (const chunk of cut(bytesOf(input), [MAX_CHUNK_BYTES])) collector.push(chunk);
  collector.end();
  const { table } = collector;
  table.rows[COUNT] = 300;
  const totals = { records: 0, recordBytes: 0 };
  const blocks = Array.from(segmentBlocks(table, table.idsByArrival(), totals), (block) => Buffer.from(block));
  const records = naiveRecords(input, '::').map((record, i) => ({ ...record, count: i === 0 ? 300 : 1 }));
  t.true(Buffer.concat(blocks).equals(segmentOf(records)));
  t.true(blocks.every(({ length }) => length > 0 && length <= FRAME_PAYLOAD_BYTES));
  const recordBytes = sum(records.map(({ key, value, count }) => (key + value).length * count));
  t.deepEqual(totals, { records: 313, recordBytes });
});

test('neither a small output nor a long line is folded', (t) => {
  const counts = (input: string) =>
    spill(input, [KIB], { foldRepeats: true })
      .flat(2)
      .map(({ count }) => count);
  t.deepEqual(counts('a\na\na\n'), [1, 1, 1]);
  t.deepEqual(counts(`${'x'.repeat(70 * KIB)}\n`.repeat(3)), [1, 1, 1]);
});

for (const [form, splitter, spell] of [
  ['line', new Splitter('\t', 1), (size: number) => `big\t${'v'.repeat(size - 4)}\n`],
  ['record', undefined, (size: number) => adapterRecord(0, { key: 'big', value: 'v'.repeat(size - 3) })],
] as const) {
  test(`a ${form} may outgrow the budget up to the size limit, and not by a byte more`, (t) => {
    const run = (size: number) =>
      spill(spell(9) + spell(size) + spell(9), [MAX_CHUNK_BYTES], { budgetBytes: KIB, splitter });
    t.deepEqual(
      run(MIB)
        .flat(2)
        .map(({ value }) => value.length),
      splitter ? [5, MIB - 4, 5] : [6, MIB - 3, 6],
    );
    t.throws(() => run(MIB + 1), { code: 'LIMIT_EXCEEDED', message: /larger than 1\.0 MiB.*big.*record\.max\.mb/ });
  });
}

test("the adapter's records are folded, wherever the chunks are cut, unless their bucket or key differs", (t) => {
  const record = fc.tuple(
    fc.nat(1),
    fc.constantFrom('', 'a', 'ab', 'a\n', 'a\0'),
    fc.constantFrom('', 'b', 'b'.repeat(9), 'long'.repeat(9)),
  );
  const property = fc.property(
    fc.array(record, { maxLength: 300, size: 'max' }),
    chunkSizes(1, 300),
    (records, sizes) => {
      const all = [[0, 'first', UNFOLDED], ...records];
      const input = all.map(([bucket, key, value]) => adapterRecord(bucket, { key, value })).join('');
      const runs = spill(input, sizes, { splitter: undefined, foldRepeats: true, buckets: 2 });
      for (const [bucket, [run = []]] of runs.entries()) {
        const own = all.filter(([each]) => each === bucket).map(([, key, value]) => ({ key, value, count: 1 }));
        deepStrictEqual(census(run), census(own));
      }
    },
  );
  t.notThrows(() => fc.assert(property, seeded(30)));
  const same = adapterRecord(0, { key: 'a', value: 'b' }).repeat(100_000);
  const [[run]] = spill(same, [64 * KIB], { splitter: undefined, foldRepeats: true });
  t.true(run.length < 10_000 && sum(run.map(({ count }) => count)) === 100_000);
});

test('a line that never ends is refused at the limit', (t) => {
  const collector = collectorWith({ budgetBytes: KIB });
  for (let i = 0; i < 4; i++) collector.push(Buffer.alloc(256 * KIB, 'x'));
  t.throws(() => collector.push(Buffer.from('x')), { code: 'LIMIT_EXCEEDED' });
});

test('half a record from the adapter is refused', (t) => {
  const input = adapterRecord(0, { key: 'k', value: 'value' }).slice(0, -1);
  t.throws(() => spill(input, [4], { splitter: undefined }), { code: 'BAD_FORMAT' });
});
