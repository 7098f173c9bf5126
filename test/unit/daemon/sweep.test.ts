import test from 'ava';
import { BridgeError } from '../../../bridge/base/errors.ts';
import { Sweeper } from '../../../bridge/daemon/sweep.ts';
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
