import { crc32 } from 'node:zlib';
import test from 'ava';
import { lanePartition } from '../../../bridge/shuffle/messages.ts';
import { fetchKeys, JOB, memoryCluster } from '../../harness/memory-shuffle.ts';

const attempt = (map: number, n: number) => `${JOB.replace('job', 'attempt')}_m_00000${map}_${n}`;

async function setUp(shape = {}) {
  const cluster = memoryCluster();
  const job = await cluster.openShuffle({ job: JOB, ...shape });
  const start = (reducer = 0, store = {}) => fetchKeys(cluster, job.shuffle, job.facts.maps, reducer, store);
  /** What Hadoop does about a fetch failure. */
  const rerun = async (map: number, n: number, keysByBucket: string[][]) => {
    const { commit, write } = job.attemptOf(map, n);
    return (await commit.earlierWork()).winner ?? void (await write(keysByBucket));
  };
  return { ...cluster, ...job, start, rerun, fetch: (reducer = 0) => cluster.clock.run(start(reducer).keys) };
}

test("a reducer takes each map's segments as its tag comes, and only its own", async (t) => {
  const { clock, tag, start } = await setUp({ reducers: 2 });
  const { fetcher, keys } = start(1);
  await tag(1, [['x'], ['b', 'd']]);
  await clock.advance(60_000);
  t.like(fetcher, { mapsDone: 1, fetched: { records: 2 } });
  await tag(0, [['y'], ['a', 'c']]);
  t.deepEqual(await clock.run(keys), ['a', 'b', 'c', 'd']);
});

test('of two attempts that both tag, every reducer reads the first', async (t) => {
  const { tag, fetch } = await setUp({ reducers: 2 });
  await tag(0, [['first'], ['first']], 1);
  t.like(await tag(0, [['second'], ['second']], 0), { winner: attempt(0, 1), counters: 'counters of 1' });
  await tag(1, []);
  t.deepEqual([await fetch(0), await fetch(1)], [['first'], ['first']]);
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
  await clock.advance(500);
  frame[frame.length - 1] ^= 1;
  t.deepEqual(await clock.run(keys), ['key']);
  t.is(fetcher.fetched.records, 1);
});

const HARMS = {
  'a frame that stays wrong': [([frame]) => frame.fill(0, frame.length - 1), /segment 0 for partition 0: .*checksum/],
  'a damaged index': [([, index]) => index.fill(0, 8), /its index: .*checksum/],
  'a lane that has come back empty': [(lane) => lane.splice(0), /its index: .*gone/],
  'a lane that has lost its end': [(lane) => lane.pop(), /its index: .*no record at offset 1/],
};
for (const [title, [harm, reason]] of Object.entries(HARMS)) {
  test(`after ${title}, the map is revoked and reported, and its next attempt is read`, async (t) => {
    const { kafka, clock, shuffle, log, tag, start, rerun } = await setUp({ maps: 1 });
    await tag(0, [['key']]);
    harm(kafka.recordsOf(lanePartition(shuffle, 0)));
    const { keys, hadoop } = start();
    hadoop.events = { [attempt(0, 0)]: 'SUCCEEDED' };
    await clock.advance(30_000);
    t.regex((await log.next(0)).find(({ type }) => type === 'revoke').reason, reason);
    t.deepEqual(hadoop.failedFetches.slice(0, 3), Array(3).fill(attempt(0, 0)));
    await rerun(0, 1, [['again']]);
    t.deepEqual(await clock.run(keys), ['again']);
  });
}

test('half of a lost map is not kept', async (t) => {
  const { kafka, clock, shuffle, attemptOf, tag, start, rerun } = await setUp();
  await attemptOf(0, 0).write([['a', 'b']], true);
  await tag(1, [['c']]);
  kafka.recordsOf(lanePartition(shuffle, 0))[1].fill(0, 6);
  const { fetcher, keys } = start();
  await clock.advance(10_000);
  await rerun(0, 1, [['a', 'b']]);
  t.deepEqual([await clock.run(keys), fetcher.fetched.records], [['a', 'b', 'c'], 3]);
});

for (const made of ['old', 'new']) {
  test(`a reducer that holds a map which is made again with the ${made} records ends with those`, async (t) => {
    const { kafka, clock, shuffle, log, tag, start, rerun } = await setUp();
    await tag(0, [['old']]);
    const { keys } = start();
    await clock.advance(1000);
    await log.publish({ type: 'revoke', map: 0, epoch: 0, reason: '' });
    await rerun(0, 1, [[made]]);
    // The same records need not be fetched again.
    if (made === 'old') kafka.recordsOf(lanePartition(shuffle, 0))[2].fill(0, 6);
    await tag(1, [['z']]);
    t.deepEqual(await clock.run(keys), [made, 'z']);
  });

  test(`a reducer that has run on a map which is made again with the ${made} records commits only if they match`, async (t) => {
    const { clock, log, tag, start, rerun } = await setUp({ maps: 1 });
    await tag(0, [['old']]);
    const { keys, fetcher } = start();
    await clock.run(keys);
    await log.publish({ type: 'revoke', map: 0, epoch: 0, reason: '' });
    const account = fetcher.account();
    await clock.advance(5000);
    await rerun(0, 1, [[made]]);
    if (made === 'new') await t.throwsAsync(clock.run(account), { code: 'DATA_LOST', message: /other records/ });
    else t.deepEqual(await clock.run(account), { received: [1, crc32('old')], tagged: [1, crc32('old')] });
  });
}

test('a tag that Kafka has lost is reported, and a map that is merely slow is not', async (t) => {
  const { kafka, clock, shuffle, tag, start, rerun } = await setUp();
  await tag(0, [['a']]);
  kafka.recordsOf({ topic: shuffle.topic, partition: 0 }).pop();
  const { keys, hadoop } = start();
  hadoop.events = { [attempt(0, 0)]: 'SUCCEEDED' };
  await clock.advance(10_000);
  t.deepEqual(new Set(hadoop.failedFetches), new Set([attempt(0, 0)]));
  await rerun(0, 1, [['a']]);
  await tag(1, [['b']]);
  t.deepEqual(await clock.run(keys), ['a', 'b']);
});

test('a reducer that has skipped a tag, as the log shrank and grew, finds it without a report', async (t) => {
  const { kafka, clock, shuffle, tag, start } = await setUp();
  await tag(0, [['a']]);
  await tag(1, [['b']]);
  const log = kafka.recordsOf({ topic: shuffle.topic, partition: 0 });
  const second = log.splice(-1, 1, log[1]);
  const { keys, hadoop } = start();
  await clock.advance(1000);
  log.splice(-1, 1, ...second);
  hadoop.events = { [attempt(1, 0)]: 'SUCCEEDED' };
  t.deepEqual([await clock.run(keys), hadoop.failedFetches], [['a', 'b'], []]);
});

test('a reducer gives up on a map that Hadoop does not run again, and on one that is lost every time', async (t) => {
  const { kafka, clock, shuffle, tag, start, rerun } = await setUp({ maps: 1 });
  const ignored = start();
  ignored.hadoop.events = { [attempt(0, 0)]: 'SUCCEEDED' };
  await t.throwsAsync(clock.run(ignored.keys, 700_000), { code: 'DATA_LOST', message: /has not run the map again/ });
  const harm = () => kafka.recordsOf(lanePartition(shuffle, 0)).at(-2).fill(0, 6);
  await tag(0, [['a']]);
  harm();
  const failing = t.throwsAsync(start().keys, { code: 'DATA_LOST', message: /lost again and again: map 0/ });
  for (const n of [1, 2]) {
    await clock.advance(5000);
    await rerun(0, n, [['a']]);
    harm();
  }
  await clock.run(failing);
});

test('no reducer goes on without a map that Hadoop has given up on', async (t) => {
  const { clock, tag, start } = await setUp();
  await tag(1, [['kept']]);
  const { keys, hadoop } = start();
  hadoop.events = { [attempt(0, 3)]: 'TIPFAILED', [attempt(2, 0)]: 'TIPFAILED' };
  await t.throwsAsync(clock.run(keys), { code: 'DATA_LOST', message: /without map 0,/ });
});

test('balanced reducers keep their buckets when a map is made again with other sizes', async (t) => {
  const { tag, log, fetch, rerun } = await setUp({ maps: 1, reducers: 2, buckets: 4 });
  await tag(0, [['a'.repeat(50)], ['b'], ['c'], ['d']]);
  await fetch(0);
  await log.publish({ type: 'revoke', map: 0, epoch: 0, reason: '' });
  await rerun(0, 1, [['a'], ['b'.repeat(50)], ['c'], ['d']]);
  t.deepEqual([await fetch(0), await fetch(1)], [['a'], ['b'.repeat(50), 'c', 'd']]);
});

test("a quota, a Kafka that is away and the reducer's own disk are no losses", async (t) => {
  const { kafka, clock, log, tag, start, fetch } = await setUp();
  await tag(0, [['a']]);
  await tag(1, [['b']]);
  const { keys } = start();
  kafka.throttled = true;
  await clock.advance(120_000);
  kafka.throttled = false;
  t.deepEqual(await clock.run(keys), ['a', 'b']);
  await t.throwsAsync(clock.run(start(0, { budgetBytes: 1, folders: ['/dev/null/spills'] }).keys), {
    message: /cannot spill to \/dev\/null\/spills/,
  });
  kafka.down = true;
  await t.throwsAsync(fetch(), { code: 'UNREACHABLE' });
  kafka.down = false;
  t.false((await log.next(0)).some(({ type }) => type === 'revoke'));
});

test("other people's records in the log, and messages of unknown types, are passed over", async (t) => {
  const { kafka, shuffle, log, tag, fetch } = await setUp({ maps: 1 });
  kafka.recordsOf({ topic: shuffle.topic, partition: 0 }).push(Buffer.from('{"order":1}'), Buffer.alloc(0));
  await log.publish({ type: 'of a later release' });
  await tag(0, [['a']]);
  t.deepEqual(await fetch(), ['a']);
});

test('a reducer that starts late reads past a tag that settles the job, to its revocation', async (t) => {
  const { storage, log, tag, rerun, fetch } = await setUp({ maps: 1 });
  await tag(0, [['old']]);
  await log.publish({ type: 'revoke', map: 0, epoch: 0, reason: '' });
  await rerun(0, 1, [['new']]);
  const { read } = storage.kafka;
  storage.kafka.read = (from, offset, _bytes, waitMs) => read(from, offset, 1, waitMs);
  t.deepEqual(await fetch(), ['new']);
});
