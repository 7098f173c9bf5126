import { dirname } from 'node:path';
import test from 'ava';
import { buildJavaJobs } from '../harness/java-job.ts';
import { defined, runJar, sameAsStock, writeInput } from '../harness/java-parity.ts';
import { lines, runJob, sharedCluster } from '../harness/jobs.ts';

const driver = sharedCluster();
const jar = await buildJavaJobs(driver.settings['hadoop.version']);

test('a registered comparator orders just what it orders on stock, whichever class registers it', async (t) => {
  // No key is in both maps, so even a merge that disagrees with the maps' order has only one result.
  const input = await writeInput(
    driver,
    ...[0, 1].map((map) => lines(600, (n) => `${((n * 7) % 300) * 2 + map - 300}`)),
  );
  const registrars = ['format', 'mapper', 'old-mapper', 'combiner'];
  const args = (output) => [jar, 'Registered', ...defined({ 'mapred.map.tasks': 1 }), input, output, ...registrars];
  const { files } = await sameAsStock(t, driver, args, { jobs: registrars.length });
  t.is(
    files.format['part-r-00000'],
    lines(600, (n) => `${299 - n}\t2`),
  );
  t.regex(files.mapper['part-r-00000'], /^298\t2\n296\t2\n/);
  t.regex(files['old-mapper']['part-r-00000'], /^-300\t2\n-299\t2\n/);
});

test("a streaming job whose input format registers one ends on Hadoop's shuffle, in that order", async (t) => {
  const { exitCode, log, parts } = await runJob(driver, {
    input: ['b\nc\na\n'],
    command: ['streaming', '-libjars', jar],
    args: ['-inputformat', 'jobs.Descending$Input', '-mapper', 'grep -o [a-c]', '-reducer', 'cat'],
  });
  t.deepEqual([exitCode, parts], [0, ['c\t\nb\t\na\t\n']], log);
  t.regex(log, /Shuffle: stock .*register the comparator jobs.Descending/);
});

test('one map whose spills only it could merge in order fails, and says why', async (t) => {
  const input = await writeInput(driver, lines(200_000, String));
  const properties = { 'mapred.map.tasks': 1, 'io.sort.mb': 1, 'mapred.reduce.max.attempts': 1 };
  const { exitCode, stderr } = await runJar(driver, [
    jar,
    'Registered',
    ...defined(properties),
    input,
    `${input}-out`,
    'mapper',
  ]);
  t.is(exitCode, 1, stderr);
  t.regex(stderr, /register the comparator jobs.Descending in only its map/);
});

const SMALL_HEAP = { 'mapred.map.child.java.opts': '-Xmx80m', 'mapred.reduce.child.java.opts': '-Xmx80m' };

/** Each record is its name, and the kilobytes of its key and of its value. */
async function largeRecords(t, properties, records: [string, number, number][], inOrder = records) {
  const input = await writeInput(driver, records.map((record) => `${record.join(' ')}\n`).join(''));
  const all = { ...SMALL_HEAP, 'mapred.map.max.attempts': 1, 'mapred.reduce.max.attempts': 1, ...properties };
  const { exitCode, stderr } = await runJar(driver, [jar, 'LargeRecords', ...defined(all), input, `${input}-out`]);
  t.is(exitCode, 0, stderr);
  t.regex(stderr, /Shuffle: auto for/);
  t.is((await driver.parts(`${input}-out`)).join(''), inOrder.map(([name, , kb]) => `${name}\t${kb}\n`).join(''));
}

const forty = (keyKb: number, valueKb: number) =>
  Array.from({ length: 40 }, (_, n) => [`k${10 + n}`, keyKb, valueKb + n]);

test('a merge of many runs holds one large value at a time', (t) =>
  largeRecords(t, { 'own.key': true, 'io.sort.mb': 1 }, forty(0, 2200)));

test('and few large keys, in the order of a registered comparator', (t) =>
  largeRecords(t, { registered: true, 'io.sort.mb': 1 }, forty(2200, 0), forty(2200, 0).toReversed()));

test('a map has no copy of a large value beside its sort buffer', (t) =>
  largeRecords(t, { 'own.key': true, 'io.sort.mb': 44, 'mapred.reduce.child.java.opts': '-Xmx200m' }, [
    ['a', 0, 1],
    ['b', 0, 33_000],
    ['c', 0, 33_001],
  ]));

/** It names the task's local folders and, before it has read enough for the agent to close them, the open spills. */
const LIST_SPILLS = `echo "\${mapreduce_cluster_local_dir:-$mapred_local_dir}"
readlink /proc/[0-9]*/fd/* | grep mrbridge-spill
cat >/dev/null
`;

test("a reducer spills to the task's local folders, compressed if the job asks for that", async (t) => {
  const { exitCode, log, parts, id, counter } = await runJob(driver, {
    input: [lines(400_000, (n) => `${n}\tthe same words in every line`)],
    files: { 'list.sh': LIST_SPILLS },
    properties: { 'mrbridge.reduce.buffer.mb': 1, 'mapred.compress.map.output': true },
    args: ['-mapper', 'cat', '-reducer', 'sh list.sh'],
  });
  t.is(exitCode, 0, log);
  const [folders, ...spills] = parts[0].trim().split(/\t?\n/);
  t.true(
    spills.some((spill) => folders.split(',').includes(dirname(spill))),
    parts[0],
  );
  const { spilledBytes, recordBytes } = (await driver.daemon(`/api/v1/jobs/${id}`)).record.receipts[0];
  t.true(spilledBytes > 0 && spilledBytes < recordBytes / 2, `${spilledBytes} of ${recordBytes}`);
  t.true(counter('Reduce shuffle bytes') < recordBytes / 2, log);
});
