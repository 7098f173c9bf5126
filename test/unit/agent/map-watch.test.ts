import test from 'ava';
import { fetchKeys, JOB, memoryCluster } from '../../harness/memory-shuffle.ts';

const attempt = (map: number, n = 0) => `${JOB.replace('job', 'attempt')}_m_00000${map}_${n}`;

/** Two maps have tagged, and a reducer runs. Hadoop has heard of the first map's end, and says only what it is told. */
async function setUp({ reducers = 1, sideFiles = false } = {}) {
  const cluster = memoryCluster();
  const job = await cluster.openShuffle({ job: JOB, reducers });
  const runSecond = async (n: number, key: string) => {
    const { commit, write } = job.attemptOf(1, n);
    if (n > 0) await commit.earlierWork();
    await write([[key]], false, sideFiles);
  };
  await job.tag(0, [['a']]);
  await runSecond(0, 'b');
  const { fetcher, keys, hadoop } = fetchKeys(cluster, job.shuffle, 2, 0);
  Object.assign(hadoop, { hearsOfEachTag: false, events: { [attempt(0)]: 'SUCCEEDED' } });
  let given: string[] | undefined;
  void keys.then((all) => {
    given = all;
  });
  /** What the reducer has been given, `ms` after Hadoop has learnt this. */
  const after = async (ms: number, events = {}) => {
    Object.assign(hadoop.events, events);
    await cluster.clock.advance(ms);
    return given;
  };
  return { ...job, fetcher, hadoop, after, runSecond };
}

for (const [lateMs, withinMs] of [
  [30, 20],
  [60_000, 300],
]) {
  test(`a reducer fetches at once, and starts within ${withinMs} ms of an end that is ${lateMs} ms late`, async (t) => {
    const { fetcher, hadoop, after } = await setUp();
    t.is(await after(lateMs), undefined);
    t.is(fetcher.mapsDone, 2);
    t.deepEqual(await after(withinMs, { [attempt(1)]: 'SUCCEEDED' }), ['a', 'b']);
    t.deepEqual(hadoop.failedFetches, []);
  });
}

test('each of many reducers that wait asks less than twice a second', async (t) => {
  const { hadoop, after } = await setUp({ reducers: 50 });
  await after(100_000);
  t.true(hadoop.asked > 50 && hadoop.asked < 200, `${hadoop.asked}`);
});

test('neither a set-up task nor an attempt whose success is withdrawn ends the wait', async (t) => {
  const { after } = await setUp();
  await after(1000);
  const events = { [attempt(0)]: 'KILLED', [attempt(1)]: 'SUCCEEDED', [attempt(2)]: 'SUCCEEDED' };
  t.is(await after(10_000, events), undefined);
  t.deepEqual(await after(300, { [attempt(0, 1)]: 'SUCCEEDED' }), ['a', 'b']);
});

test('a map that Hadoop gives up on after its tag does not start the reducer', async (t) => {
  const { after } = await setUp();
  t.is(await after(10_000, { [attempt(1)]: 'TIPFAILED' }), undefined);
});

test('a reducer that waits takes a tag that has replaced the one it holds', async (t) => {
  const { hadoop, after, runSecond } = await setUp({ sideFiles: true });
  await after(5000);
  await runSecond(1000, 'again');
  t.deepEqual(await after(300, { [attempt(1, 1000)]: 'SUCCEEDED' }), ['a', 'again']);
  t.deepEqual(hadoop.failedFetches, []);
});

test("a map runs again if its tag has the side files of another attempt than Hadoop's", async (t) => {
  const { hadoop, after, runSecond } = await setUp({ sideFiles: true });
  t.is(await after(10_000, { [attempt(1, 1)]: 'SUCCEEDED' }), undefined);
  t.deepEqual(new Set(hadoop.failedFetches), new Set([attempt(1, 1)]));
  await runSecond(2, 'again');
  t.deepEqual(await after(300, { [attempt(1, 1)]: 'FAILED', [attempt(1, 2)]: 'SUCCEEDED' }), ['a', 'again']);
});

test('a reducer that waits still has Hadoop run a map whose output another has revoked', async (t) => {
  const { log, hadoop, after, attemptOf } = await setUp();
  await after(1000);
  await log.publish({ type: 'revoke', map: 0, epoch: 0, reason: '' });
  await after(10_000);
  t.deepEqual(new Set(hadoop.failedFetches), new Set([attempt(0)]));
  const { commit, write } = attemptOf(0, 1);
  await commit.earlierWork();
  await write([['again']]);
  t.deepEqual(await after(300, { [attempt(0, 1)]: 'SUCCEEDED', [attempt(1)]: 'SUCCEEDED' }), ['again', 'b']);
});
