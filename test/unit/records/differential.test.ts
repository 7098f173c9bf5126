import { delimiter } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import fc from 'fast-check';
import { packagePath } from '../../../bridge/base/paths.ts';
import { CLASSIC } from '../../../bridge/hadoop/classic/family.ts';
import { SHORT_LIVED_JVM } from '../../../bridge/hadoop/client/client.ts';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';
import { Collector } from '../../../bridge/records/collect/collector.ts';
import { type Dialect, dialectOf } from '../../../bridge/records/dialect.ts';
import { Bytes, compareBytes } from '../../../bridge/records/format/bytes.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';
import { prepareToolkit } from '../../../bridge/toolchain/toolkit.ts';
import { anyJob, type Job } from './generated-jobs.ts';
import { bytesOf, drain, seeded, textOf } from './records.ts';

/** A job with what Hadoop made of it. `signs` has a character for each ordered pair of records. */
interface Verdict {
  job: Job;
  dialect: Dialect;
  records: { key: string; value: string; partition: number }[];
  signs: string;
}

let verdicts: Verdict[];

function question({ reducers, output, properties }: Job): string {
  const pairs = properties.map(([name, value]) => `${name}=${Buffer.from(value).toString('hex')}`);
  return `${reducers}|${bytesOf(output).toString('hex')}|${pairs.join(' ')}\n`;
}

function verdictOf(job: Job, answer: string): Verdict {
  const [spelt, signs] = answer.split('|');
  const unhex = (hex: string): string => textOf(Buffer.from(hex, 'hex'));
  const records = spelt.split(' ').map((record) => {
    const [key, value, partition] = record.split(':');
    return { key: unhex(key), value: unhex(value), partition: Number(partition) };
  });
  return { job, dialect: dialectOf(new JobConf(job.properties, CLASSIC), job.reducers), records, signs };
}

test.before(async () => {
  const jobs = fc.sample(anyJob, seeded(1000));
  const { jdk, classPath } = await prepareToolkit(profileOf('1.2.1'), () => {});
  const oracle = packagePath('test', 'fixtures', 'shuffle', 'Oracle.java');
  const { stdout } = await execa(jdk.java, [...SHORT_LIVED_JVM, '-cp', classPath.join(delimiter), oracle], {
    input: jobs.map(question).join(''),
  });
  const answers = stdout.split('\n');
  verdicts = jobs.map((job, i) => verdictOf(job, answers[i]));
});

/** A key among digits, so that reading past either of its ends changes the answer. */
const embedded = (key: string): Bytes => new Bytes(bytesOf(`9${key}9999`));

/** Holds a comparison against Hadoop's on every pair for which it gives an answer. */
function comparePairs(
  comparisonFor: (dialect: Dialect, keys: string[]) => (a: number, b: number) => number | undefined,
) {
  const differences: object[] = [];
  let compared = 0;
  for (const { job, dialect, records, signs } of verdicts) {
    const keys = records.map(({ key }) => key);
    const compare = comparisonFor(dialect, keys);
    for (const [pair, hadoop] of [...signs].entries()) {
      const [a, b] = [Math.floor(pair / keys.length), pair % keys.length];
      const result = compare(a, b);
      if (result === undefined) continue;
      compared++;
      if ('<=>'[1 + Math.sign(result)] !== hadoop)
        differences.push({ properties: job.properties, a: keys[a], hadoop, b: keys[b] });
    }
  }
  return { compared, differences: differences.slice(0, 3) };
}

test('lines split as in TextOutputReader', (t) => {
  for (const { job, dialect, records } of verdicts) {
    const sizes = { budgetBytes: 4096, maxRecordBytes: 4096 };
    const collector = new Collector({ ...sizes, splitter: dialect.mapOutput, partition: () => 0, foldRepeats: false });
    collector.push(bytesOf(job.output));
    collector.end();
    const expected = records.map(({ key, value }) => ({ key, value, count: 1 }));
    t.deepEqual(drain(collector.table.entries()), expected, JSON.stringify(job));
  }
});

test("keys land where Hadoop's partitioners put them", (t) => {
  const differences = verdicts.flatMap(({ job, dialect, records }) =>
    records
      .filter(({ key, partition }) => dialect.partition(embedded(key).buffer, 1, key.length + 1) !== partition)
      .map(({ key }) => ({ properties: job.properties, key: bytesOf(key).toString('hex') })),
  );
  t.deepEqual(differences.slice(0, 3), []);
});

test("keys compare as in Hadoop's comparators", (t) => {
  const { compared, differences } = comparePairs(({ order }, keys) => {
    const compare = order ? order.compare.bind(order) : compareBytes;
    const bytes = keys.map(embedded);
    return (a, b) => compare(bytes[a], 1, keys[a].length, bytes[b], 1, keys[b].length);
  });
  t.deepEqual(differences, []);
  t.true(compared > 50_000, `${compared} pairs`);
});

test("the byte order of normalised keys is Hadoop's order", (t) => {
  const { compared, differences } = comparePairs(({ order }, keys) => {
    const normalised = keys.map((key) => {
      const out = Buffer.alloc(1024);
      const end = order?.normalise(embedded(key).buffer, 1, key.length, out, 2) ?? -1;
      return end < 0 ? undefined : out.subarray(2, end);
    });
    return (a, b) => normalised[b] && normalised[a]?.compare(normalised[b]);
  });
  t.deepEqual(differences, []);
  t.true(compared > 5000, `${compared} pairs`);
});
