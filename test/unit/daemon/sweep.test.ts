import test from 'ava';
import { BridgeError } from '../../../bridge/base/errors.ts';
import { Sweeper } from '../../../bridge/daemon/sweep.ts';
import { Cleaner } from '../../../bridge/shuffle/lifetime/cleaner.ts';
import { JOB, memoryCluster } from '../../harness/memory-shuffle.ts';

const TEN_MINUTES = 600_000;

function setUp(parts = {}) {
  const cluster = memoryCluster();
  const sweeper = new Sweeper({ ...cluster, ...parts });
  return { ...cluster, sweeper, sweep: async () => (await cluster.clock.run(sweeper.sweep())).removed };
}

for (const state of ['succeeded', 'failed', 'killed', 'unknown']) {
  test(`a shuffle stays while its job runs, and goes once the master calls it ${state}`, async (t) => {
    const adopted = [];
    const { openShuffle, master, sweep, exists } = setUp({ adopt: (...args) => adopted.push(args) });
    const { shuffle, facts } = await openShuffle({ job: JOB });
    t.deepEqual([await sweep(), exists(shuffle), adopted], [[], [true, true], [[facts, shuffle]]]);
    master.jobs.set(JOB, state);
    t.deepEqual([await sweep(), exists(shuffle)], [[shuffle.id], [false, false]]);
  });
}

test('nothing goes while the master is away', async (t) => {
  const { openShuffle, master, sweeper, exists } = setUp();
  const { shuffle } = await openShuffle({ job: JOB });
  master.jobs.clear();
  master.down = true;
  t.deepEqual(await sweeper.sweep(), { removed: [], faults: ['The master does not answer.'] });
  t.deepEqual(exists(shuffle), [true, true]);
});

test("a session's shuffle and other people's topics and folders are left alone", async (t) => {
  const { openShuffle, master, sweep, kafka, folders, clock } = setUp({ isOwned: (id) => id.endsWith('1') });
  await openShuffle({ job: JOB });
  master.jobs.clear();
  for (const topic of ['orders', 'mrbridge.other.0000000000000002', 'mrbridge.test.notes'])
    kafka.topics.set(topic, [[]]);
  folders.set('notes', { files: [], modified: 0 });
  await sweep();
  await clock.advance(TEN_MINUTES);
  t.deepEqual([await sweep(), kafka.topics.size, folders.size], [[], 4, 2]);
});

test('a tag tells whose shuffle it is when the client died before it could', async (t) => {
  const { openShuffle, master, sweep } = setUp();
  const { shuffle, tag } = await openShuffle();
  await tag(0, []);
  master.jobs.set(JOB, 'running');
  t.deepEqual(await sweep(), []);
  master.jobs.set(JOB, 'succeeded');
  t.deepEqual(await sweep(), [shuffle.id]);
});

test('a shuffle with no job, and an empty topic, wait ten minutes and for the jobs of that time', async (t) => {
  const { openShuffle, master, sweep, clock, kafka } = setUp();
  const { shuffle } = await openShuffle();
  kafka.topics.set(`mrbridge.test.${'f'.repeat(16)}`, [[]]);
  t.deepEqual(await sweep(), []);
  await clock.advance(TEN_MINUTES);
  master.jobs.set(JOB, 'running');
  t.deepEqual(await sweep(), []);
  master.jobs.set(JOB, 'succeeded').set('job_1_0008', 'running');
  t.deepEqual(await sweep(), [shuffle.id, 'f'.repeat(16)]);
});

test('a folder without a topic goes by the job that its files name', async (t) => {
  const { master, sweep, folders, clock } = setUp();
  const id = 'a'.repeat(16);
  folders.set(id, { files: [`${JOB.replace('job', 'attempt')}_m_000000_0-0.0`], modified: clock.now() });
  master.jobs.set(JOB, 'running');
  t.deepEqual(await sweep(), []);
  master.jobs.set(JOB, 'killed');
  t.deepEqual([await sweep(), folders.size], [[id], 0]);
});

test('a shuffle that cannot be removed stops no other, and is left alone for an hour', async (t) => {
  const { openShuffle, master, storage, sweeper, clock } = setUp();
  const [stuck, other] = [await openShuffle({ job: 'job_1_0001' }), await openShuffle({ job: 'job_1_0002' })];
  master.jobs.clear();
  const { deleteTopic } = storage.kafka;
  storage.kafka.deleteTopic = async (topic) => {
    if (topic === stuck.shuffle.topic) throw new BridgeError('REFUSED', 'No right.');
    return deleteTopic(topic);
  };
  t.deepEqual(await sweeper.sweep(), { removed: [other.shuffle.id], faults: ['No right.'] });
  storage.kafka.deleteTopic = deleteTopic;
  t.deepEqual(await sweeper.sweep(), { removed: [], faults: [] });
  await clock.advance(7 * TEN_MINUTES);
  t.deepEqual(await sweeper.sweep(), { removed: [stuck.shuffle.id], faults: [] });
});

const HOUR = 6 * TEN_MINUTES;
const KEEP = { failedMs: HOUR, succeededMs: 0, budgetBytes: 1000 };

/** A job that has ended with one map tagged, whose output takes nine bytes more than its key. */
async function ended({ openShuffle, master, clock }, job: string, state: string, { key = 'k', ...options } = {}) {
  await clock.advance(1);
  const { shuffle, tag } = await openShuffle({ job, keep: KEEP, ...options });
  if (key) await tag(0, [[key]]);
  master.jobs.set(job, state);
  return shuffle;
}

for (const state of ['failed', 'killed']) {
  test(`a ${state} job's shuffle is kept for its time, which a restart does not renew`, async (t) => {
    const cluster = setUp({ adopt: () => t.fail('it has ended') });
    const { id } = await ended(cluster, JOB, state);
    t.deepEqual(await cluster.sweep(), []);
    await cluster.clock.advance(HOUR - TEN_MINUTES);
    cluster.master.jobs.clear();
    const restarted = new Sweeper({ ...cluster, cleaner: new Cleaner(cluster.storage, cluster.master, cluster.clock) });
    t.deepEqual((await restarted.sweep()).removed, []);
    await cluster.clock.advance(TEN_MINUTES);
    t.deepEqual((await restarted.sweep()).removed, [id]);
  });
}

test('nothing is kept of a success, of a job with no tag, or of one beyond the budget', async (t) => {
  const cluster = setUp();
  await ended(cluster, 'job_1_0001', 'succeeded');
  await ended(cluster, 'job_1_0002', 'failed', { key: '' });
  await ended(cluster, 'job_1_0003', 'failed', { key: 'k'.repeat(1000) });
  t.is((await cluster.sweep()).length, 3);
});

test("a user's oldest kept shuffles go when the budget or the count is spent, and nobody else's", async (t) => {
  const cluster = setUp();
  const key = 'k'.repeat(400);
  await ended(cluster, 'job_1_0001', 'failed', { key, user: 'bob' });
  const oldest = await ended(cluster, 'job_1_0002', 'failed', { key });
  const older = await ended(cluster, 'job_1_0003', 'failed', { key });
  t.deepEqual(await cluster.sweep(), []);
  await ended(cluster, 'job_1_0004', 'failed', { key });
  t.deepEqual(await cluster.sweep(), [oldest.id]);
  for (let n = 0; n < 19; n++)
    await ended(cluster, `job_2_${1000 + n}`, 'failed', { keep: { ...KEEP, budgetBytes: 1e6 } });
  t.deepEqual(await cluster.sweep(), [older.id]);
});
