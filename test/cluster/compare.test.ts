import { randomUUID } from 'node:crypto';
import test from 'ava';
import { buildJavaJobs } from '../harness/java-job.ts';
import { defined, runJar, writeInput } from '../harness/java-parity.ts';
import { inTurn, sharedCluster } from '../harness/jobs.ts';

const driver = sharedCluster();
const input = await writeInput(driver, 'b\na\nb\n');
/** A program that tells the two runs apart, as no real one would. */
const BY_SIDE = (stock: string, bridge: string) =>
  `sh -c 'case $mrbridge_shuffle in stock) ${stock};; *) ${bridge};; esac'`;

async function compare(args: string[], properties = {}) {
  const parent = `/tests/${randomUUID()}`;
  const job = [
    ...defined({ 'mapred.map.tasks': 1, ...properties }),
    '-input',
    input,
    '-output',
    `${parent}/out`,
    ...args,
  ];
  const outcome = await inTurn(() => driver.run(['compare', ...job], { env: { MRBRIDGE_SHUFFLE: 'stock' } }));
  return { ...outcome, parent, left: [...(await driver.list(parent)).keys()] };
}

test('the same records are the same bytes, even in sequence files, and nothing is left', async (t) => {
  const format = ['-outputformat', 'org.apache.hadoop.mapred.SequenceFileOutputFormat'];
  const { exitCode, stdout, stderr, left } = await compare([
    '--json',
    '-mapper',
    'cat',
    '-reducer',
    'uniq -c',
    ...format,
  ]);
  const { verdict, files, stock, bridge } = JSON.parse(stdout);
  t.deepEqual([exitCode, verdict, files, left], [0, 'same-bytes', 1, []], stderr);
  t.deepEqual([stock.shuffle, bridge.shuffle], ['stock', 'auto']);
  for (const { seconds, cpuSeconds } of [stock, bridge]) t.true(seconds > 0 && cpuSeconds > 0);

  const report = (await driver.must(['job', 'report', stock.job, bridge.job])).stdout;
  t.regex(report, new RegExp(`^ +${stock.job} +${bridge.job}\\n`));
  t.regex(report, /\n {2}Shuffle +stock +auto\n[\s\S]*\n {2}Reduce output records +2 +2\n/);
});

test('lines in another order pass, in compressed parts too', async (t) => {
  const { exitCode, stdout, left } = await compare(['-mapper', 'cat', '-reducer', BY_SIDE('cat', 'tac')], {
    'mapred.output.compress': true,
  });
  t.regex(
    stdout,
    /TIME +TASK CPU\nstock +job_\S+ +succeeded +stock +[\d.]+ s .*\nbridge +job_[\s\S]*the same lines, in another order/,
  );
  t.deepEqual([exitCode, left], [0, []]);
});

test('outputs that differ are kept, and the first difference is shown', async (t) => {
  const { exitCode, stdout, parent, left } = await compare([
    '-mapper',
    'cat',
    '-reducer',
    BY_SIDE('cat', 'uniq; echo c'),
  ]);
  t.is(exitCode, 1);
  t.regex(stdout, /Line 2 of stock's part-00000 is the first that it has 2 times, and the bridge's 1 time:\n {2}b\t\n/);
  t.regex(stdout, /Line 3 of the bridge's part-00000 is the first that stock's output lacks:\n {2}c\t\n/);
  t.regex(stdout, new RegExp(`Both are kept in ${parent}/${left[0]}\\.`));
  t.is(String(await driver.parts(`${parent}/${left[0]}/stock`)), 'a\t\nb\t\nb\t\n');
});

test('a job that fails on one side is no match', async (t) => {
  const { exitCode, stdout, left } = await compare(['-mapper', BY_SIDE('cat', 'cat; exit 3'), '-reducer', 'cat'], {
    'mapred.map.max.attempts': 1,
  });
  t.regex(stdout, /stock .* succeeded.*\nbridge .* failed[\s\S]*On the bridge:\nProbable cause: .*status 3/);
  t.deepEqual([exitCode, left], [1, []]);
});

test('a Java job on stock is journalled like any other', async (t) => {
  const job = [await buildJavaJobs('1.2.1'), 'WordCount', input, `/tests/${randomUUID()}`];
  const { stderr } = await runJar(driver, job, { MRBRIDGE_SHUFFLE: 'stock' });
  const [, id] = /Shuffle: stock for (\S+)/.exec(stderr);
  const { record } = JSON.parse((await driver.must(['job', 'report', '--json', id])).stdout);
  t.like(record, { state: 'succeeded', shuffle: 'stock', description: { isJava: true } });
  t.is(record.counters['Map-Reduce Framework']['Reduce output records'], 2);
});
