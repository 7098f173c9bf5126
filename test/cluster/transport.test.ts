import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import test from 'ava';
import { pause } from '../../bridge/base/waiting.ts';
import { currentUser } from '../../bridge/config/connections.ts';
import { kafkaOptions } from '../../bridge/config/kafka.ts';
import { WebHdfs } from '../../bridge/hadoop/hdfs/webhdfs.ts';
import { connectTo } from '../../bridge/kafka/client.ts';
import { FRAME_PAYLOAD_BYTES } from '../../bridge/records/format/frames.ts';
import { CommitLog } from '../../bridge/shuffle/commit/commit-log.ts';
import { Cleaner } from '../../bridge/shuffle/lifetime/cleaner.ts';
import { ShuffleStorage } from '../../bridge/shuffle/lifetime/storage.ts';
import { AutoTransport } from '../../bridge/shuffle/transport/auto.ts';
import { PullTransport } from '../../bridge/shuffle/transport/pull.ts';
import { PushTransport } from '../../bridge/shuffle/transport/push.ts';
import { AS_SUPERUSER, lines, sharedCluster } from '../harness/jobs.ts';
import { testLogContract } from '../harness/log-contract.ts';
import { stallBroker } from '../harness/stalled-broker.ts';

const SLOW_TOPIC = 'slow';
const STALL_MS = 4000;

const driver = sharedCluster();
const connect = connectTo(kafkaOptions(driver.settings));

testLogContract('Kafka', connect);

const remove = (storage, shuffle) => new Cleaner(storage).withdraw(shuffle);

async function openShuffle(t, config = {}) {
  const storage = new ShuffleStorage(driver.settings);
  const shuffle = await storage.describe({
    id: randomBytes(8).toString('hex'),
    user: currentUser(),
    mode: 'auto',
    reducers: 3,
    buckets: 40,
  });
  await storage.kafka.createTopic({ topic: shuffle.topic, partitions: 4, config });
  await Promise.all([storage.openLog(shuffle), storage.openDirectory(shuffle)]);
  t.teardown(() => remove(storage, shuffle).finally(() => storage.close()));
  const push = new PushTransport(storage.kafka, shuffle);
  const pull = new PullTransport(driver.hdfs, shuffle, 2);
  const refusals: string[] = [];
  const auto = (budgetBytes = 1e9) =>
    new AutoTransport(push, pull, {
      throttledMs: () => storage.kafka.throttledMs,
      maxPushedSegmentBytes: 1e6,
      budgetBytes,
      onRefusal: (reason) => refusals.push(reason),
    });
  return { storage, shuffle, refusals, auto, transports: { push, pull, auto: auto() } };
}

function segment(bucket: number, ...sizes: number[]) {
  return { bucket, frames: sizes.map((size) => randomBytes(size)), storedBytes: sizes.reduce((a, b) => a + b) };
}

async function loaded(transport, bucket: number, location) {
  const chunks: Buffer[] = [];
  for await (const chunk of transport.load(bucket, location)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

async function assertRoundTrip(t, transport, segments, locations) {
  t.is(locations.length, segments.length);
  for (const [i, { bucket, frames }] of segments.entries()) {
    t.true((await loaded(transport, bucket, locations[i])).equals(Buffer.concat(frames)), `segment ${i}`);
  }
}

for (const name of ['push', 'pull', 'auto']) {
  test(`${name}: each segment comes back whole, whatever shares its lane`, async (t) => {
    const transport = (await openShuffle(t)).transports[name];
    const full = FRAME_PAYLOAD_BYTES + 6;
    const segments = [segment(0, 1), segment(3, full, full, full, full, full, 17), segment(1, 500), segment(39, full)];
    await assertRoundTrip(t, transport, segments, await transport.store('a-0', segments));
  });

  test(`${name}: attempts that store at once, or store twice, do not mix`, async (t) => {
    const transport = (await openShuffle(t)).transports[name];
    const [first, second] = [[segment(0, 900, 800, 700)], [segment(0, 600, 500, 400)]];
    const stored = await Promise.all([
      transport.store('a-0', first),
      transport.store('b-0', second),
      transport.store('c-0', first),
    ]);
    await assertRoundTrip(t, transport, [...first, ...second, ...first], stored.flat());
  });

  test(`${name}: any of a lane's segments come back together, in the order that they were asked for`, async (t) => {
    const transport = (await openShuffle(t)).transports[name];
    const segments = [segment(0, 5), segment(1, 9), segment(3, 800_000, 300_000), segment(6, 7), segment(9, 8)];
    const locations = await transport.store('a-0', segments);
    const wanted = [4, 0, 2].map((n) => ({ ...segments[n], segment: { ...segments[n], location: locations[n] } }));
    for (const [i, pieces] of (await transport.loadAll(wanted)).entries())
      t.true(Buffer.concat(pieces).equals(Buffer.concat(wanted[i].frames)), `segment ${i}`);
  });

  test(`${name}: storing nothing is no error`, async (t) => {
    t.deepEqual(await (await openShuffle(t)).transports[name].store('a-0', []), []);
  });

  test(`${name}: what has been removed is missed, not read as empty`, async (t) => {
    const { storage, shuffle, transports } = await openShuffle(t);
    const [location] = await transports[name].store('a-0', [segment(0, 100)]);
    await remove(storage, shuffle);
    await t.throwsAsync(() => loaded(transports[name], 0, location), { code: 'NOT_FOUND' });
  });
}

test.serial('a removal waits for a broker that is busy making the partitions of another topic', async (t) => {
  const { storage, shuffle } = await openShuffle(t);
  const isListed = async () => (await storage.kafka.listTopics()).includes(shuffle.topic);
  const stall = await stallBroker(driver, storage.kafka, SLOW_TOPIC);
  t.teardown(() => stall.close());
  const removal = remove(storage, shuffle);
  t.is(await Promise.race([removal, pause(STALL_MS).then(() => 'waiting')]), 'waiting');
  t.true(await isListed());
  await stall.close();
  await removal;
  t.false(await isListed());
});

test.after.always(async () => {
  const kafka = connect(5000);
  await kafka.deleteTopic(SLOW_TOPIC).finally(() => kafka.close());
});

for (const codec of ['gzip', 'snappy', 'lz4', 'zstd']) {
  test(`push reads what the broker has compressed with ${codec}`, async (t) => {
    const { push } = (await openShuffle(t, { 'compression.type': codec })).transports;
    const text = Buffer.from(lines(60_000, (n) => `word ${n % 977}`));
    const segments = [segment(0, 1, FRAME_PAYLOAD_BYTES), { bucket: 1, frames: [text], storedBytes: text.length }];
    await assertRoundTrip(t, push, segments, await push.store('a-0', segments));
  });
}

test('auto pushes small segments, and pulls large ones and those past its budget', async (t) => {
  const transport = (await openShuffle(t)).auto(1500);
  const segments = [segment(0, 1000), segment(1, 800_000, 800_000), segment(2, 1000), segment(3, 400)];
  const locations = await transport.store('a-0', segments);
  t.deepEqual(
    locations.map((location) => 'offsets' in location),
    [true, false, false, true],
  );
  await assertRoundTrip(t, transport, segments, locations);
});

test('auto moves to pull when Kafka refuses its data', async (t) => {
  const { auto, refusals } = await openShuffle(t, { 'max.message.bytes': 10_000 });
  const transport = auto();
  const segments = [segment(0, 100), segment(1, 50_000)];
  await assertRoundTrip(t, transport, segments, await transport.store('a-0', segments));
  t.true('path' in (await transport.store('a-1', [segment(0, 10)]))[0]);
  t.is(refusals.length, 1);
  t.regex(refusals[0], /refused to write/);
});

test('pull reads from the DataNode that took the write, and asks the NameNode only if that fails', async (t) => {
  const { shuffle, transports } = await openShuffle(t);
  const segments = [segment(0, 100)];
  const [location] = await transports.pull.store('a-0', segments);
  const hangsUp = createServer((socket) => socket.destroy());
  t.teardown(() => hangsUp.close());
  await once(hangsUp.listen(0, '127.0.0.1'), 'listening');
  const broken = `http://127.0.0.1:${hangsUp.address().port}`;
  const noNameNode = new WebHdfs(
    { url: broken + new URL(driver.settings['hdfs.url']).pathname, user: shuffle.user },
    0,
  );
  await assertRoundTrip(t, new PullTransport(noNameNode, shuffle, 2), segments, [location]);
  await t.throwsAsync(loaded(transports.pull, 0, { ...location, dataNode: broken }), { code: 'UNREACHABLE' });
  for (const dataNode of [broken, undefined])
    await assertRoundTrip(t, transports.pull, segments, [{ ...location, dataNode }]);
});

test("another user cannot read a shuffle's files", async (t) => {
  const { shuffle, transports } = await openShuffle(t);
  const [location] = await transports.pull.store('a-0', [segment(0, 100)]);
  const stranger = new WebHdfs({ url: driver.settings['hdfs.url'], user: 'daemon' }, 0);
  await t.throwsAsync(loaded(new PullTransport(stranger, shuffle, 2), 0, location), { code: 'REFUSED' });
});

test('pull says so at once when HDFS has no room', async (t) => {
  const { shuffle, transports } = await openShuffle(t);
  await driver.must(['hadoop', 'dfsadmin', '-setSpaceQuota', '1000', shuffle.directory], { env: AS_SUPERUSER });
  await t.throwsAsync(() => transports.pull.store('a-0', [segment(0, 5000)]), { code: 'DISK_FULL' });
});

test("only a map's first tag counts, for every reader", async (t) => {
  const { storage, shuffle } = await openShuffle(t);
  const writer = new CommitLog(storage.kafka, shuffle);
  const tag = (map: number, attempt: string) => ({ type: 'tag', map, attempt, epoch: 0 });
  const sent = [tag(0, 'winner'), tag(0, 'winner'), tag(1, 'early'), tag(0, 'loser'), tag(1, 'late'), tag(2, 'only')];
  for (const message of sent) await writer.publish(message);
  const read = [];
  for await (const message of new CommitLog(storage.kafka, shuffle).backlog()) read.push(message);
  t.deepEqual(read.slice(1), [sent[0], sent[2], sent[5]]);
});
