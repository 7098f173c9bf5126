import { readFileSync } from 'node:fs';
import test from 'ava';
import { reuseKeptOutput } from '../../../bridge/agent/map/kept-output.ts';
import { MapCommit } from '../../../bridge/agent/map/map-commit.ts';
import { Shipper } from '../../../bridge/agent/shipper.ts';
import { SecretKey } from '../../../bridge/base/encryption.ts';
import { packagePath } from '../../../bridge/base/paths.ts';
import { Framer } from '../../../bridge/records/format/frames.ts';
import { CommitLog } from '../../../bridge/shuffle/commit/commit-log.ts';
import { reuseKey, splitsIn } from '../../../bridge/shuffle/lifetime/keeping.ts';
import { PushTransport } from '../../../bridge/shuffle/transport/push.ts';
import { fetchKeys, JOB, memoryCluster } from '../../harness/memory-shuffle.ts';

const released = JSON.parse(readFileSync(packagePath('test', 'compatibility', 'fbd12d0', 'shuffles.json'), 'utf8'));

async function kept({ topic, key, partitions }) {
  const cluster = memoryCluster();
  // The released shuffle has the first id that a cluster in memory gives.
  const { shuffle } = await cluster.openShuffle({ maps: 1, key: key && new SecretKey(key) });
  const records = partitions.map((values) => values.map((value) => Buffer.from(value, 'base64')));
  cluster.kafka.topics.set(topic, records);
  return { cluster, shuffle, keysOf: (shuffle) => cluster.clock.run(fetchKeys(cluster, shuffle, 1, 0).keys) };
}

for (const kind of ['clear', 'encrypted']) {
  test(`the ${kind} segments of fbd12d0 are read`, async (t) => {
    const { cluster, shuffle, keysOf } = await kept(released[kind]);
    t.deepEqual(await keysOf(shuffle), ['a', 'b', 'c']);
    t.is(cluster.kafka.topics.get(shuffle.topic)[1][0][0], kind === 'clear' ? 1 : 2);
  });

  test(`the ${kind} log of fbd12d0 names its shuffle and its job`, async (t) => {
    const { cluster, shuffle } = await kept(released[kind]);
    t.like(await cluster.storage.logHeader(shuffle.id), { shuffle: { id: shuffle.id }, submitted: { job: JOB } });
  });

  test(`a rerun copies the ${kind} segments of fbd12d0 into its own encrypted shuffle`, async (t) => {
    const { cluster, shuffle: earlier, keysOf } = await kept(released[kind]);
    const { kafka } = cluster.storage;
    const log = new CommitLog(kafka, earlier);
    await log.catchUp();
    const tag = log.state.winners.get(0);
    const { shuffle } = await cluster.openShuffle({ job: JOB, maps: 1, key: new SecretKey() });
    const reuse = { shuffle: earlier, tags: { [reuseKey(splitsIn(tag), false)]: log.offsets.get(tag) } };
    const attempt = tag.attempt.replace(/0$/, '1');
    const task = {
      config: { shuffle, reuse },
      start: { attempt, number: 0, split: { 0: '/in:0+9' } },
      buffers: { mapBufferBytes: 1e6 },
      kafka,
      connection: kafka,
      transport: (of) => new PushTransport(kafka, of),
      report: () => ({ attempt }),
    };
    const shipper = new Shipper(task.transport(shuffle), attempt, new Framer('never'), shuffle.key);
    const { winner } = await reuseKeptOutput(task, shipper, new MapCommit(task, shipper.segments));
    t.is(winner, tag.attempt);
    t.deepEqual(await keysOf(shuffle), ['a', 'b', 'c']);
  });
}
