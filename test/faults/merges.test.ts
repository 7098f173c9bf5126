import test from 'ava';
import { CommitLog } from '../../bridge/shuffle/commit/commit-log.ts';
import { ShuffleStorage } from '../../bridge/shuffle/lifetime/storage.ts';
import { eventually, leftovers, lines, runJob, sharedCluster } from '../harness/jobs.ts';

const driver = sharedCluster();
const [MAPS, REDUCERS, KEYS] = [16, 17, 340];
const input = Array.from({ length: MAPS }, (_, map) => lines(KEYS, (n) => `${String(n).padStart(3, '0')}\t${map}`));
const SUM = `awk '($1 "") != key { if (NR > 1) print key, n; key = $1 ""; n = 0 } { n += $2 } END { print key, n }'`;

/** Hadoop's hash of a Text. */
const partitionOf = (key: string) => [...Buffer.from(key)].reduce((hash, byte) => hash * 31 + byte, 1) % REDUCERS;
const keys = Array.from({ length: KEYS }, (_, n) => String(n).padStart(3, '0'));
const expected = (order: string[]) =>
  Array.from({ length: REDUCERS }, (_, part) =>
    order.flatMap((key) => (partitionOf(key) === part ? `${key} 120\t\n` : [])).join(''),
  );

function run(properties, mapping = ['-mapper', 'cat']) {
  const args = [...mapping, '-reducer', SUM, '-numReduceTasks', `${REDUCERS}`];
  return runJob(driver, { input, properties, args });
}

for (const properties of [
  { 'mrbridge.shuffle': 'auto' },
  { 'mrbridge.shuffle': 'push' },
  { 'mrbridge.shuffle': 'pull', 'mrbridge.encrypt': false },
]) {
  test.serial(`a wide job is compacted once for each lane, with ${JSON.stringify(properties)}`, async (t) => {
    // A reader of the job's own keeps its maps apart, while its partitions still go in ranges.
    const ownReader = { 'stream.recordreader.class': 'Unused' };
    const { parts, log, id } = await run({ ...properties, ...ownReader, 'mrbridge.keep.succeeded.minutes': 5 });
    t.deepEqual(parts, expected(keys), log);
    const storage = new ShuffleStorage(driver.settings);
    t.teardown(() => storage.close());
    const commits = new CommitLog(storage.kafka, (await driver.daemon(`/api/v1/jobs/${id}`)).record.run);
    await commits.catchUp();
    const { compactions, kept } = commits.state;
    t.deepEqual(
      [0, 1, 2].flatMap((lane) => commits.state.tags().map((tag) => compactions.of(lane, tag)?.state)),
      Array(3 * MAPS).fill('stored'),
    );
    t.true(kept.bytes > compactions.storedBytes && compactions.storedBytes > 0);
    t.regex((await driver.must(['job', 'peek', id, '--key', '007'])).stdout, /^007\t15$/m);
    await driver.must(['job', 'forget', id]);
  });
}

test.serial("so are those that only the job's own comparator can order", async (t) => {
  const { parts, log } = await run(
    {
      'mapred.output.key.comparator.class': 'org.apache.hadoop.mapred.lib.KeyFieldBasedComparator',
      'mapred.text.key.comparator.options': '-k1,1r',
      // Any class that the bridge does not know makes it a Java job.
      'mapred.map.runner.class': 'org.apache.hadoop.mapred.lib.MultithreadedMapRunner',
      'mapred.map.multithreadedrunner.threads': 1,
      'mapred.job.reuse.jvm.num.tasks': -1,
    },
    [
      '-mapper',
      'org.apache.hadoop.mapred.lib.IdentityMapper',
      '-inputformat',
      'org.apache.hadoop.mapred.KeyValueTextInputFormat',
    ],
  );
  t.notRegex(log, /Shuffle: stock/);
  t.deepEqual(parts, expected(keys.toReversed()), log);
});

test.after('no job has left a topic or a folder', async (t) => {
  await t.notThrowsAsync(eventually('all is cleaned up', async () => (await leftovers(driver)).length === 0));
});
