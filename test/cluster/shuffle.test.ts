import test from 'ava';
import { ShuffleStorage } from '../../bridge/shuffle/lifetime/storage.ts';
import { startGatedJob } from '../harness/gated-job.ts';
import { eventually, leftovers, lines, runJob, SUM_AWK, sharedCluster } from '../harness/jobs.ts';
import { agentsOf } from '../harness/meter.ts';
import { assertSameAsStock } from '../harness/stock.ts';

const driver = sharedCluster();

test.serial('Ctrl-C kills the job and leaves nothing behind', async (t) => {
  const job = await startGatedJob(driver, 'map');
  await job.reachGate();
  t.is((await leftovers(driver)).length, 2);
  // Two of four maps have tags and no reducer has its input, which is a quarter of the shuffle.
  t.notRegex(job.client.log(), /shuffle ([3-9]\d|100)%/);
  job.client.kill('SIGINT');
  const { exitCode, marked, log } = await job.finished();
  t.deepEqual({ exitCode, marked }, { exitCode: 130, marked: false });
  t.regex(log, /It was killed/);
  t.deepEqual(await leftovers(driver), []);
  await eventually('its agents have ended', () => agentsOf(driver.home).length === 0);
});

test.serial('a job uses a topic that the user names, twice at once, and leaves it there', async (t) => {
  const storage = new ShuffleStorage(driver.settings);
  t.teardown(() => storage.close());
  await storage.kafka.createTopic({ topic: 'given', partitions: 2, config: {} });
  const spec = {
    properties: { 'mrbridge.kafka.topic': 'given' },
    args: ['-mapper', 'cat', '-reducer', 'cat', '-numReduceTasks', '2'],
  };
  const jobs = await Promise.all([
    runJob(driver, { ...spec, input: ['a\t1\nb\t2\n'] }),
    runJob(driver, { ...spec, input: ['c\t3\n'] }),
  ]);
  t.deepEqual(
    jobs.map(({ parts }) => parts),
    [
      ['a\t1\n', 'b\t2\n'],
      ['c\t3\n', ''],
    ],
  );
  t.true((await storage.kafka.listTopics()).includes('given'));
  t.deepEqual(await leftovers(driver), []);
});

test('a combiner job gives the parts and counters of stock, with more reducers than slots', (t) =>
  assertSameAsStock(t, {
    input: [lines(30_000, (n) => `w${(n * n) % 997}\t1`), lines(9000, (n) => `é${n % 50}\t2`)],
    files: { 'sum.awk': SUM_AWK },
    args: ['-mapper', 'cat', '-combiner', 'awk -f sum.awk', '-reducer', 'awk -f sum.awk', '-numReduceTasks', '5'],
  }));

test('a map that fails after writing is retried, and only the retry counts', async (t) => {
  const flaky = 'cat; case $mapred_task_id in *_0) seq 200000; exit 1;; esac';
  const job = await runJob(driver, {
    input: ['a\t1\n'],
    files: { 'flaky.sh': flaky },
    properties: { 'mrbridge.map.buffer.mb': 1 },
    args: ['-mapper', 'sh flaky.sh', '-reducer', 'sh flaky.sh'],
  });
  t.deepEqual(job.parts, ['a\t1\n']);
  t.is(job.log.match(/Status : FAILED/g)?.length, 2);
});

test.after('no job has left a topic or a folder, whether it succeeded or failed', async (t) => {
  t.deepEqual(await leftovers(driver), []);
});
