import test from 'ava';
import { lanePartition } from '../../../bridge/shuffle/messages.ts';
import { fetchKeys, JOB, memoryCluster } from '../../harness/memory-shuffle.ts';

async function setUp(shape = {}) {
  const cluster = memoryCluster();
  const job = await cluster.openShuffle({ job: JOB, ...shape });
  const start = (reducer = 0) => fetchKeys(cluster, job.shuffle, job.facts.maps, reducer);
  return { ...cluster, ...job, start, fetch: (reducer = 0) => cluster.clock.run(start(reducer).keys) };
}

test("a reducer takes each map's segments as its tag comes, and only its own", async (t) => {
  const { clock, tag, start, kafka } = await setUp({ reducers: 2 });
  const { fetcher, keys } = start(1);
  await tag(1, [['x'], ['b', 'd']]);
  await clock.advance(60_000);
  t.like(fetcher, { mapsDone: 1, records: 2 });
  await tag(0, [['y'], ['a', 'c']]);
  t.deepEqual(await clock.run(keys), ['a', 'b', 'c', 'd']);
  t.is(kafka.connections, 1, 'the long poll is closed');
});

test('of two attempts that both tag, every reducer reads the first', async (t) => {
  const { tag, fetch } = await setUp({ reducers: 2 });
  await tag(0, [['first'], ['first']], 1);
  await tag(0, [['second'], ['second']], 0);
  await tag(1, []);
  t.deepEqual([await fetch(0), await fetch(1)], [['first'], ['first']]);
});

test('a tombstone settles a map, and a tag after it does not count', async (t) => {
  const { tag, log, fetch } = await setUp();
  await log.publish({ type: 'tombstone', map: 0 });
  await tag(0, [['late']]);
  await tag(1, [['kept']]);
  t.deepEqual(await fetch(), ['kept']);
});

test('balanced reducers share the buckets by size, and together read each once', async (t) => {
  const { tag, fetch } = await setUp({ reducers: 2, buckets: 4 });
  await tag(0, [['a'.repeat(50)], ['b'], ['c'], []]);
  await tag(1, [[], ['bb'], [], ['d']]);
  t.deepEqual([await fetch(0), await fetch(1)], [['a'.repeat(50)], ['b', 'bb', 'c', 'd']]);
});

test('a frame that reads wrong for a moment is read again, and counted once', async (t) => {
  const { clock, kafka, shuffle, tag, start } = await setUp({ maps: 1 });
  await tag(0, [['key']]);
  const [frame] = kafka.recordsOf(lanePartition(shuffle, 0));
  frame[frame.length - 1] ^= 1;
  const { fetcher, keys } = start();
  await clock.advance(1000);
  frame[frame.length - 1] ^= 1;
  t.deepEqual(await clock.run(keys), ['key']);
  t.is(fetcher.records, 1);
});

const HARMS = {
  'a frame that stays wrong': [
    ([frame]) => frame.fill(0, frame.length - 1),
    /segment 0 for partition 0 of map 0 .*checksum/,
  ],
  'a damaged index': [([, index]) => index.fill(0, 8), /the index of the segments of map 0/],
};
for (const [title, [harm, message]] of Object.entries(HARMS)) {
  test(`${title} is named as lost`, async (t) => {
    const { kafka, shuffle, tag, fetch } = await setUp({ maps: 1 });
    await tag(0, [['key']]);
    harm(kafka.recordsOf(lanePartition(shuffle, 0)));
    await t.throwsAsync(fetch(), { code: 'DATA_LOST', message });
  });
}

test('a deleted topic is lost data, and a Kafka that is away is not', async (t) => {
  const { kafka, shuffle, fetch } = await setUp();
  kafka.down = true;
  await t.throwsAsync(fetch(), { code: 'UNREACHABLE' });
  kafka.down = false;
  kafka.topics.delete(shuffle.topic);
  await t.throwsAsync(fetch(), { code: 'DATA_LOST', message: /the commit log/ });
});
