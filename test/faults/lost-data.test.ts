import test from 'ava';
import kafkajs from 'kafkajs';
import { request } from '../../bridge/base/http.ts';
import { ShuffleStorage } from '../../bridge/shuffle/storage.ts';
import { startGatedJob } from '../harness/gated-job.ts';
import { eventually, sharedCluster } from '../harness/jobs.ts';
import { agentsOf } from '../harness/meter.ts';

const driver = sharedCluster();

/** Reducers start only when every map has ended, so the harm is done to data that nobody has read yet. */
function lostData(title: string, mode: string, harm: (shuffle, tag) => Promise<unknown>, cause: RegExp) {
  test.serial(title, async (t) => {
    const properties = {
      'mrbridge.shuffle': mode,
      'mapred.reduce.slowstart.completed.maps': 1,
      'mapred.reduce.max.attempts': 1,
      'mapred.map.max.attempts': 1,
    };
    const job = await startGatedJob(driver, 'map', { properties });
    await job.reachGate();
    const record = async () => (await driver.daemon(`/api/v1/jobs/${job.id()}`)).record;
    await eventually('maps 0 and 1 have tags', async () => Object.keys((await record()).tags).length === 2);
    const { run, tags } = await record();
    await harm(run, tags[0]);
    job.open();
    const { exitCode, marked, log } = await job.finished();
    t.deepEqual({ exitCode, marked }, { exitCode: 1, marked: false }, log);
    t.regex(log.slice(log.indexOf('Probable cause')), cause);
  });
}

const segment = (why: string) =>
  new RegExp(`Shuffle data is lost: segment 0 for partition \\d of map 0 \\(attempt_\\w+_m_000000_0\\): .*${why}`);

lostData(
  'a pulled file that is gone',
  'pull',
  (shuffle, tag) => driver.hdfs.remove(`${shuffle.directory}/${tag.attempt}-0.0`),
  segment('does not exist'),
);

lostData(
  'a pulled file whose bytes have changed',
  'pull',
  async (shuffle, tag) => {
    const stem = `${shuffle.directory}/${tag.attempt}-0`;
    const url = `${driver.settings['hdfs.url']}${stem}.0?op=OPEN&user.name=${shuffle.user}`;
    const { location } = (await request(url, { silenceMs: 5000 })).resume().headers;
    const bytes = Buffer.concat(await (await request(location, { silenceMs: 5000 })).toArray());
    bytes[5000] ^= 1;
    await driver.hdfs.create(stem, [bytes], 2);
  },
  segment('checksum'),
);

lostData(
  'pushed frames that have expired',
  'push',
  async (shuffle) => {
    const admin = new kafkajs.Kafka({ brokers: driver.settings['kafka.brokers'], logLevel: 0 }).admin();
    try {
      await admin.connect();
      // kafkajs looks for the leader before it has loaded the topic.
      await admin.fetchTopicOffsets(shuffle.topic);
      await admin.deleteTopicRecords({ topic: shuffle.topic, partitions: [{ partition: 1, offset: '1' }] });
    } finally {
      await admin.disconnect();
    }
  },
  /Shuffle data is lost: segment 0 for partition 0 of map [01] \(attempt_\w+\): .*expired/,
);

lostData(
  'a topic that was deleted',
  'push',
  async (shuffle) => {
    const storage = new ShuffleStorage(driver.settings);
    await storage.kafka.deleteTopic(shuffle.topic).finally(() => storage.close());
  },
  /could not write to mrbridge\.\S+ the topic does not exist[\s\S]*Attempt: attempt_\w+_m_/,
);

test.serial('a topic that is deleted while reducers wait for the last maps', async (t) => {
  const job = await startGatedJob(driver, 'map', { properties: { 'mapred.reduce.max.attempts': 1 } });
  await job.reachGate();
  await eventually('a reducer waits', () => agentsOf(driver.home).some(({ attempt }) => attempt.includes('_r_')));
  const storage = new ShuffleStorage(driver.settings);
  await storage.kafka
    .deleteTopic((await driver.daemon(`/api/v1/jobs/${job.id()}`)).record.run.topic)
    .finally(() => storage.close());
  const { exitCode, marked, log } = await job.finished();
  t.deepEqual({ exitCode, marked }, { exitCode: 1, marked: false }, log);
  t.regex(log, /Probable cause: Shuffle data is lost: .*the topic does not exist[\s\S]*Attempt: attempt_\w+_r_/);
});
