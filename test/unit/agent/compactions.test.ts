import { crc32 } from 'node:zlib';
import test from 'ava';
import fc from 'fast-check';
import { COMPACTION_WAIT_MS } from '../../../bridge/agent/reduce/compaction-turns.ts';
import { SecretKey } from '../../../bridge/base/encryption.ts';
import { KIB, MIB } from '../../../bridge/base/units.ts';
import { addDigests } from '../../../bridge/records/format/digest.ts';
import { Compactions, groupsToCompact, lanesFor, outputOf } from '../../../bridge/shuffle/commit/compactions.ts';
import { lanePartition } from '../../../bridge/shuffle/messages.ts';
import { fetchKeys, JOB, memoryCluster } from '../../harness/memory-shuffle.ts';
import { seeded } from '../records/records.ts';

const [MAPS, REDUCERS] = [16, 18];
const upTo = (length: number) => Array.from({ length }, (_, n) => n);
const keyOf = (map: number, bucket: number) => `${bucket}/${String(map).padStart(3, '0')}`;
const expected = (bucket: number, maps = MAPS) => upTo(maps).map((map) => keyOf(map, bucket));
const written = (map: number) => upTo(REDUCERS).map((bucket) => [keyOf(map, bucket)]);

async function setUp({ maps = MAPS, output = written, key = undefined } = {}) {
  const cluster = memoryCluster();
  const job = await cluster.openShuffle({ job: JOB, maps, reducers: REDUCERS, key });
  for (const map of upTo(maps)) await job.tag(map, output(map));
  const start = (reducer: number) => fetchKeys(cluster, job.shuffle, maps, reducer);
  const said = async () => (await job.log.next(0)).map(({ type }) => type).filter((type) => /merg|revoke/.test(type));
  const lane = cluster.kafka.recordsOf(lanePartition(job.shuffle, 0));
  return { ...cluster, ...job, start, said, lane, fetch: (reducer) => cluster.clock.run(start(reducer).keys, 200_000) };
}

test('after one reducer has compacted its lane, the others read one index and one segment, both their own', async (t) => {
  const { storage, fetch, said } = await setUp();
  t.deepEqual(await fetch(0), expected(0));
  const { read } = storage.kafka;
  const values = [];
  storage.kafka.read = async (from, ...rest) => {
    const records = await read(from, ...rest);
    if (from.partition > 0) values.push(...records.map(({ value }) => value.toString()));
    return records;
  };
  t.deepEqual(await fetch(3), expected(3));
  t.is(values.length, 2);
  t.regex(values[0], /"bucket":3,/);
  t.deepEqual(values[1].match(/\d+\/\d{3}/g), expected(3));
  t.deepEqual(await said(), ['merging', 'merged']);
});

test('reducers that run at once compact each group once, and their accounts add up', async (t) => {
  const { clock, start, said } = await setUp({ maps: 260, key: new SecretKey() });
  const reducers = upTo(REDUCERS).map(start);
  const keys = await clock.run(Promise.all(reducers.map(({ keys }) => keys)));
  t.deepEqual(
    keys,
    upTo(REDUCERS).map((bucket) => expected(bucket, 260)),
  );
  t.deepEqual((await said()).sort(), [...Array(6).fill('merged'), ...Array(6).fill('merging')]);
  const accounts = await clock.run(Promise.all(reducers.map(({ fetcher }) => fetcher.account())));
  const all = addDigests(keys.flat().map((key) => [1, crc32(key)]));
  t.deepEqual([addDigests(accounts.map(({ received }) => received)), accounts[0].tagged], [all, all]);
});

test('a large segment is only listed, and a reducer with no records gets none', async (t) => {
  const large = 'z'.repeat(300 * KIB);
  const output = (map: number) => written(map).map((keys, bucket) => (bucket === 6 ? [] : map === 2 ? [large] : keys));
  const { log, fetch } = await setUp({ output });
  t.deepEqual(await fetch(3), [...expected(3).toSpliced(2, 1), large]);
  t.deepEqual(await fetch(6), []);
  await log.catchUp();
  t.true(log.state.compactions.storedBytes > 0 && log.state.compactions.storedBytes < 10 * KIB);
});

test('a lane that does not fit in memory is compacted in bands', async (t) => {
  const padded = (key: string) => key.padEnd(40 * KIB, '.');
  const { fetch, said } = await setUp({ output: (map) => written(map).map((keys) => keys.map(padded)) });
  for (const reducer of [0, 15]) t.deepEqual(await fetch(reducer), expected(reducer).map(padded));
  t.deepEqual(await said(), ['merging', 'merged']);
});

test('when the reducer that claimed a compaction has died, one waits for it and the rest do not', async (t) => {
  const { clock, log, fetch } = await setUp();
  await log.catchUp();
  await log.publish({ type: 'merging', merge: 'dead', lane: 0, outputs: log.state.tags().map(outputOf) });
  const started = clock.monotonic();
  t.deepEqual([await fetch(0), await fetch(3)], [expected(0), expected(3)]);
  t.is(Math.floor((clock.monotonic() - started) / COMPACTION_WAIT_MS), 1);
});

for (const [what, place] of [
  ['copy', -12],
  ['index', -6],
]) {
  test(`a compaction whose ${what} is damaged is given up for the originals, and no map runs again`, async (t) => {
    const { lane, fetch, said } = await setUp();
    await fetch(3);
    lane.at(place).fill(0, 8);
    t.deepEqual(await fetch(0), expected(0));
    t.deepEqual(await said(), ['merging', 'merged', 'unmerged']);
  });
}

test('an original that a compaction finds lost is revoked, and its next attempt is read', async (t) => {
  const { clock, lane, start, said, attemptOf } = await setUp();
  lane[0].fill(0, 6);
  const { keys } = start(0);
  await clock.advance(20_000);
  t.deepEqual(await said(), ['merging', 'unmerged', 'revoke']);
  const { commit, write } = attemptOf(0, 1);
  await commit.earlierWork();
  await write([['again']]);
  t.deepEqual(await clock.run(keys), [...expected(0).slice(1), 'again']);
});

test("a compaction's copy of an output that has been revoked since is passed over", async (t) => {
  const { log, fetch, attemptOf } = await setUp();
  await fetch(3);
  await log.publish({ type: 'revoke', map: 5, epoch: 0, reason: '' });
  const { commit, write } = attemptOf(5, 1);
  await commit.earlierWork();
  await write([['again']]);
  t.deepEqual(await fetch(0), [...expected(0).toSpliced(5, 1), 'again']);
});

test('a compaction that comes late still counts, and one that is lost stays so', (t) => {
  const stateAfter = (...words: string[]) => {
    const compactions = new Compactions();
    compactions.apply({ type: 'merging', merge: 'a', lane: 0, outputs: ['1_0'] });
    for (const because of words)
      compactions.apply({
        type: because === 'merged' ? because : 'unmerged',
        merge: 'a',
        because,
        indexes: [],
        bytes: 0,
      });
    return compactions.of(0, { attempt: 'attempt_1_1_m_1_0' }).state;
  };
  t.deepEqual(
    [stateAfter('late', 'merged'), stateAfter('merged', 'late'), stateAfter('lost', 'merged')],
    ['stored', 'stored', 'lost'],
  );
});

test('groups stay as they were cut, whichever of them is claimed and however many tags follow', (t) => {
  const shape = { reducers: 500, buckets: 500 };
  const shuffle = { ...shape, lanes: lanesFor(shape) };
  const anyTag = fc.record({ pushedBytes: fc.nat(100 * MIB), pulledBytes: fc.nat(100 * MIB) });
  const property = fc.property(fc.array(anyTag, { size: 'large' }), fc.nat(), (tags, pick) => {
    const groups = groupsToCompact(tags, shuffle, true);
    t.deepEqual(groups.flat(), tags);
    const at = pick % Math.max(1, groups.length);
    t.deepEqual(groupsToCompact(groups.toSpliced(at, 1).flat(), shuffle, true), groups.toSpliced(at, 1));
    const early = groupsToCompact(tags.slice(0, pick % (tags.length + 1)), shuffle, false);
    t.deepEqual(early, groups.slice(0, early.length));
  });
  fc.assert(property, seeded(30));
});
