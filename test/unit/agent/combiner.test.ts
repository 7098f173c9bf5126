import { deepStrictEqual } from 'node:assert/strict';
import { PassThrough } from 'node:stream';
import test from 'ava';
import fc from 'fast-check';
import { Combiner } from '../../../bridge/agent/map/combiner.ts';
import { MessageWriter, readMessages } from '../../../bridge/agent/pipe/pipe.ts';
import { Kind } from '../../../bridge/agent/pipe/protocol.ts';
import { Shipper } from '../../../bridge/agent/shipper.ts';
import { Task } from '../../../bridge/agent/task.ts';
import { KIB, MIB } from '../../../bridge/base/units.ts';
import { HeavyKeys } from '../../../bridge/records/collect/heavy-keys.ts';
import { Framer, unframe } from '../../../bridge/records/format/frames.ts';
import { SortedRunReader } from '../../../bridge/records/merge/sorted-run-reader.ts';
import { type AgentConfig, encodeAgentConfig } from '../../../bridge/shuffle/agent-config.ts';
import type { Transport } from '../../../bridge/shuffle/transport/transport.ts';
import {
  adapterRecord,
  anyKey,
  arriving,
  byKey,
  bytesOf,
  chunkSizes,
  cut,
  drain,
  listOf,
  type Plain,
  seeded,
  sourceOf,
  textOf,
} from '../records/records.ts';

type Pair = [key: string, value: string];
type Program = (input: Pair[]) => Pair[];

interface Setup {
  program: Program;
  lines?: boolean;
  sizes?: number[];
  mapBufferBytes?: number;
}

const summing: Program = (input) => {
  const sums: [string, number][] = [];
  for (const [key, value] of input) {
    if (sums.at(-1)?.[0] !== key) sums.push([key, 0]);
    sums[sums.length - 1][1] += Number(value);
  }
  return sums.map(([key, total]) => [key, String(total)]);
};

function runOnLines(program: Program, input: Buffer): string {
  const pairs = textOf(input)
    .split('\n')
    .slice(0, -1)
    .map((line) => line.split('\t') as Pair);
  return program(pairs)
    .map(([key, value]) => `${key}\t${value}`)
    .join('\n');
}

function runOnRecords(program: Program, input: Buffer): string {
  const pairs = drain(new SortedRunReader(input)).flatMap(({ key, value, count }) => Array(count).fill([key, value]));
  return program(pairs)
    .map(([key, value]) => adapterRecord(0, { key, value }))
    .join('');
}

/** The Kafka client of a task connects on first use, and a combiner never uses it. */
function taskFor({ lines = true, mapBufferBytes = MIB }: Setup): Task {
  const given = {
    shuffle: { buckets: 3 },
    kafka: { brokers: [] },
    limits: { reduce: {} },
    maxRecordBytes: MIB,
    mapBufferBytes,
  };
  const agentConfig = encodeAgentConfig(given as unknown as AgentConfig).open;
  return new Task({ agentConfig, conf: {}, feedsLines: lines, combinesLines: lines });
}

function memoryTransport(): Transport {
  const stored: Buffer[] = [];
  return {
    store: async (_name, segments) =>
      segments.map(({ frames }) => ({ offsets: [stored.push(Buffer.concat(frames)) - 1] })),
    load: (_bucket, location) => arriving('offsets' in location ? [stored[location.offsets[0]]] : []),
  };
}

async function playAdapter(
  pipe: PassThrough,
  combiner: Combiner,
  { program, lines = true, sizes = [64 * KIB] }: Setup,
): Promise<void> {
  let input: Buffer[] = [];
  for await (const { kind, payload } of readMessages(pipe)) {
    if (kind === Kind.COMBINE) input = [];
    if (kind === Kind.DATA) input.push(payload);
    if (kind !== Kind.END) continue;
    const output = (lines ? runOnLines : runOnRecords)(program, Buffer.concat(input));
    for (const chunk of cut(bytesOf(output), sizes)) await combiner.accept({ kind: Kind.COMBINED, payload: chunk });
    await combiner.accept({ kind: Kind.COMBINED_END, payload: Buffer.alloc(0) });
  }
}

/** Combines the sorted buckets of one spill, and reads back the segments that were shipped for each. */
async function combine(buckets: Plain[][], setup: Setup): Promise<{ combiner: Combiner; segments: Plain[][][] }> {
  // The copy stands for the kernel's: the sender reuses its block once the write is done.
  const pipe = new PassThrough({ transform: (chunk, _encoding, done) => done(null, Buffer.from(chunk)) });
  const transport = memoryTransport();
  const shipper = new Shipper(transport, 'attempt', new Framer('auto'));
  const combiner = new Combiner(taskFor(setup), new MessageWriter(pipe), shipper, new HeavyKeys(undefined, 1));
  const adapter = playAdapter(pipe, combiner, setup);
  for (const [bucket, records] of buckets.entries())
    await Promise.race([combiner.combine(bucket, () => sourceOf(records)), adapter]);
  shipper.dispatch();
  await shipper.idle();
  const segments = buckets.map((): Plain[][] => []);
  for (const [bucket, stored] of shipper.segments) {
    for (const segment of stored) {
      const pieces: Buffer[] = [];
      for await (const piece of unframe(transport.load(bucket, segment.location), segment)) pieces.push(piece);
      segments[bucket].push(drain(new SortedRunReader(Buffer.concat(pieces))));
    }
  }
  return { combiner, segments };
}

function naiveSums(records: Plain[]): Plain[] {
  const totals = new Map<string, number>();
  for (const { key, value, count } of records) totals.set(key, (totals.get(key) ?? 0) + Number(value) * count);
  return [...totals].map(([key, total]) => ({ key, value: String(total), count: 1 }));
}

const ones = (...keys: string[]): Plain[] => keys.map((key) => ({ key, value: '1', count: 1 }));

for (const lines of [true, false]) {
  test(`a summing combiner of ${lines ? 'lines' : 'records'} ships the totals of each bucket`, async (t) => {
    const key = lines ? anyKey.map((text) => text.replace(/[\t\r\n]/g, '')) : anyKey;
    const record = fc.record({ key, value: fc.nat(999).map(String), count: fc.integer({ min: 1, max: 20 }) });
    const spills = listOf(
      listOf(record, 40).map((records) => records.toSorted(byKey)),
      3,
    );
    const property = fc.asyncProperty(spills, chunkSizes(3, 500), async (buckets, sizes) => {
      const { combiner, segments } = await combine(buckets, { program: summing, lines, sizes });
      const expected = buckets.map(naiveSums);
      deepStrictEqual(
        segments.map((runs) => runs.flat()),
        expected,
      );
      deepStrictEqual([combiner.outputRecords, combiner.strayKey], [expected.flat().length, undefined]);
    });
    await t.notThrowsAsync(fc.assert(property, seeded(30)));
  });
}

test('output beyond the map buffer leaves in several segments, with no key taken for a stray', async (t) => {
  const records = ones(...Array.from({ length: 2500 }, (_, i) => String(i).padStart(1000, '0')));
  const { combiner, segments } = await combine([records], { program: summing, mapBufferBytes: 1 });
  t.is(segments[0].length, 3);
  t.deepEqual(segments[0].flat(), records);
  t.is(combiner.strayKey, undefined);
});

const PROGRAMS: [string, Program, shipped: string, stray: string | undefined][] = [
  ['changes a key', (input) => input.map(([key, value]) => [key.replace('b', 'B'), value]), 'aBc', 'B'],
  ['reorders keys', (input) => input.reverse(), 'cba', 'b'],
  ['drops a key', (input) => input.slice(1), 'bc', undefined],
  ['repeats a key', (input) => [input[0], ...input], 'aabc', undefined],
  ['writes nothing', () => [], '', undefined],
];

for (const [behaviour, program, shipped, stray] of PROGRAMS) {
  test(`a combiner that ${behaviour} is shipped as it is, and ${stray ? 'reported' : 'not reported'}`, async (t) => {
    const { combiner, segments } = await combine([ones('a', 'b', 'c')], { program });
    t.deepEqual(segments[0].flat(), ones(...shipped));
    t.is(combiner.strayKey, stray);
  });
}
