import test from 'ava';
import fc from 'fast-check';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';
import { Collector } from '../../../bridge/records/collect/collector.ts';
import { HeavyKeys } from '../../../bridge/records/collect/heavy-keys.ts';
import { dialectOf } from '../../../bridge/records/dialect.ts';
import { preview } from '../../../bridge/records/format/bytes.ts';

const SECONDARY = {
  'stream.num.map.output.key.fields': '2',
  'mapred.text.key.partitioner.options': '-k1,1',
  'mapred.partitioner.class': 'org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner',
};

function heaviest(spills: string[][], properties = {}) {
  const dialect = dialectOf(new JobConf(Object.entries(properties), { knowsNewNames: false }), 4);
  const collector = new Collector({
    budgetBytes: 1 << 22,
    maxRecordBytes: 1000,
    splitter: dialect.mapOutput,
    partition: dialect.partition,
    foldRepeats: true,
  });
  const heavy = new HeavyKeys(dialect.partitionFields, 4);
  for (const lines of spills) {
    for (let at = 0; at < lines.length; at += 1000)
      collector.push(Buffer.from(`${lines.slice(at, at + 1000).join('\n')}\n`));
    collector.end();
    heavy.add(collector.table, lines.length);
    collector.clear();
  }
  return heavy.heaviest()?.map(({ key, records }) => [key, records]);
}

const rows = (count: number, row: (n: number) => string) => Array.from({ length: count }, (_, n) => row(n));

test('a key with a large share is counted exactly, at any rhythm, folded or not', (t) => {
  const property = fc.property(
    fc.integer({ min: 2, max: 4 }),
    fc.integer({ min: 500, max: 30_000 }),
    fc.boolean(),
    (every, count, repeats) => {
      const spill = rows(count, (n) => (n % every === 0 ? `hot\t${repeats ? 1 : n}` : `k${n}\t1`));
      t.deepEqual(heaviest([spill, spill]), [['hot', 2 * Math.ceil(count / every)]]);
    },
  );
  fc.assert(property, { seed: 18, numRuns: 20 });
});

test('under a secondary sort it is the partition key, and keys that all differ give none', (t) => {
  const spill = rows(10_000, (n) => `${n % 10 < 7 ? 'bot' : `host${n}`}\t${n}\tx`);
  t.deepEqual(heaviest([spill], SECONDARY), [['bot', 7000]]);
  t.is(heaviest([spill], { 'stream.num.map.output.key.fields': '2' }), undefined);
});

test('a long key is cut between characters', (t) => {
  const key = Buffer.from('漢'.repeat(50));
  t.is(preview(key, 0, key.length), `${'漢'.repeat(26)}…`);
});
