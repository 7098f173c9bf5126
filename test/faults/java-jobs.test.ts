import test from 'ava';
import { statusOf } from '../harness/detached-job.ts';
import { buildJavaJobs } from '../harness/java-job.ts';
import {
  defined,
  describeJar,
  examples,
  filesIn,
  keyTypesMatchStock,
  runJar,
  VISITS,
  visitsMatchStock,
  writeInput,
} from '../harness/java-parity.ts';
import { eventually, leftovers, lines, sharedCluster } from '../harness/jobs.ts';
import { condensed, stockAnswer } from '../harness/recorded.ts';

const driver = sharedCluster();
const version = driver.settings['hadoop.version'];
const jar = await buildJavaJobs(version);

async function visits(properties, input = VISITS, env = {}) {
  const folder = await writeInput(driver, ...input);
  const output = `${folder}-out`;
  const { exitCode, stderr: log } = await runJar(driver, [jar, 'Visits', ...defined(properties), folder, output], env);
  return { exitCode, log, output, id: /job_\d+_\d+/.exec(log)?.[0] };
}

/** The parts that Visits gives on stock, condensed. */
async function partsOnStock(t, input: string[]) {
  return stockAnswer(t, driver, [await describeJar(driver, [jar, 'Visits']), input], async () => {
    const { exitCode, log, output } = await visits({}, input, { MRBRIDGE_SHUFFLE: 'stock' });
    t.is(exitCode, 0, log);
    t.regex(log, /Reduce output records=[1-9]/);
    t.notRegex(log, /Shuffle: (auto|push|pull)/);
    return (await driver.parts(output)).map(String);
  });
}

const partsOf = async ({ output }) => condensed((await driver.parts(output)).map(String));

for (const [name, check] of Object.entries(examples(version)))
  test(`Hadoop's ${name} gives stock's files and record counters`, (t) => check(t, driver));

test('so does a job with a class of its own in every role, whose tasks see what they see on stock', (t) =>
  visitsMatchStock(t, driver, { combine: true }));

test("and with many spills, encrypted, pulled, and merged to a reducer's disk", async (t) => {
  const small = {
    'io.sort.mb': 1,
    'mrbridge.reduce.buffer.mb': 1,
    'mrbridge.encrypt': true,
    'mrbridge.shuffle': 'pull',
  };
  const input = Array.from({ length: 2 }, (_, map) =>
    lines(400_000, (n) => `user${n % 101} ${(n * 7919 + map) % 99_991}`),
  );
  const [stock, bridged] = await Promise.all([partsOnStock(t, input), visits(small, input)]);
  t.regex(bridged.log, /Shuffle: pull for/);
  t.deepEqual(await partsOf(bridged), stock, bridged.log);
  const { record } = await driver.daemon(`/api/v1/jobs/${bridged.id}`);
  t.is(record.receipts[0].records + record.receipts[1].records, 800_000);
  t.true(record.receipts[0].spilledBytes > 0);
});

test.serial('a driver runs a job for each type of key, all at once', (t) =>
  keyTypesMatchStock(t, driver, [
    'IntWritable',
    'LongWritable',
    'VIntWritable',
    'VLongWritable',
    'BytesWritable',
    'Text',
    'String',
  ]),
);

test("a mapper's exception is named with its line, and the driver keeps its exit status", async (t) => {
  const { exitCode, log, id } = await visits({ 'mapred.map.max.attempts': 1 }, ['ann soon\n']);
  t.is(exitCode, 9, log);
  const cause =
    /The mapper ended with a Java exception at Visits.java, line \d+: NumberFormatException: For input string: "soon"/;
  t.regex(log, cause);
  t.regex((await statusOf(driver, id)).diagnosis, cause);
});

test('a job goes on when its driver has left', async (t) => {
  const { exitCode, log, id, output } = await visits({ leave: true });
  t.is(exitCode, 0, log);
  t.is((await driver.run(['job', 'wait', id])).exitCode, 0);
  t.like(await statusOf(driver, id), { shuffle: 'auto', name: 'visits' });
  t.true('signed-by-visits' in (await filesIn(driver, output)));
});

test("what the bridge cannot do goes to Hadoop's shuffle, with the reason", async (t) => {
  const stock = await partsOnStock(t, VISITS);
  for (const [properties, reason] of [
    [{ 'mapred.skip.map.max.skip.records': 1 }, /Shuffle: stock \(bad-record skipping is on\) for job_/],
    [
      { 'mrbridge.kafka.brokers': '127.0.0.1:1', 'mrbridge.retry.timeout.seconds': 1 },
      /Shuffle: stock \(Kafka at .*\) for job_/,
    ],
  ]) {
    const { exitCode, log, output } = await visits(properties);
    t.is(exitCode, 0, log);
    t.regex(log, reason);
    t.deepEqual(await partsOf({ output }), stock, log);
    const others = Object.keys(await filesIn(driver, output)).filter((name) => !name.startsWith('part-'));
    t.deepEqual(others, ['_SUCCESS', 'seen-0', 'seen-1', 'signed-by-visits']);
  }
});

test.after('no job has left a topic or a folder', async (t) => {
  await t.notThrowsAsync(eventually('all is cleaned up', async () => (await leftovers(driver)).length === 0));
});
