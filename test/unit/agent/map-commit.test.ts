import test from 'ava';
import { fetchKeys, JOB, memoryCluster } from '../../harness/memory-shuffle.ts';

const attempt = (n: number) => `${JOB.replace('job', 'attempt')}_m_000000_${n}`;

/** A job of one map. */
async function setUp() {
  const cluster = memoryCluster();
  const job = await cluster.openShuffle({ job: JOB, maps: 1 });
  /** Starts an attempt as the adapter does. Unless it is spared its mapper, it gives the means to finish it. */
  const begin = async (n: number) => {
    const { commit, write } = job.attemptOf(0, n);
    if (n > 0 && (await commit.earlierWork()).winner) return undefined;
    return (key: string, sideFiles = false) => write([[key]], false, sideFiles);
  };
  return { ...job, begin, fetch: () => cluster.clock.run(fetchKeys(cluster, job.shuffle, 1, 0).keys) };
}

test('a tag with no side files spares later attempts of the same master their mapper', async (t) => {
  const { begin } = await setUp();
  await (await begin(1000))('first');
  t.is(await begin(1001), undefined);
});

test('under a new master the mapper runs for its other effects, and the records that were tagged stay', async (t) => {
  const { begin, fetch } = await setUp();
  await (await begin(0))('first');
  t.like(await (await begin(1000))('second'), { winner: attempt(0), counters: 'counters of 0' });
  t.deepEqual(await fetch(), ['first']);
});

for (const [n, before, after] of [
  [1, true, true],
  [1000, true, true],
  [1000, true, false],
  [1000, false, true],
]) {
  const files = (has: boolean) => (has ? 'with side files' : 'without');
  test(`attempt ${n} ${files(after)} runs its mapper and replaces a tag ${files(before)}`, async (t) => {
    const { begin, fetch } = await setUp();
    await (await begin(0))('first', before);
    t.is((await (await begin(n))('second', after)).winner, undefined);
    t.deepEqual(await fetch(), ['second']);
  });
}

test('a speculative attempt that is never let commit takes nothing from a tag with side files', async (t) => {
  const { begin, fetch } = await setUp();
  await (await begin(0))('first', true);
  t.truthy(await begin(1));
  t.deepEqual(await fetch(), ['first']);
});
