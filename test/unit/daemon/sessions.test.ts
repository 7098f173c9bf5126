import { readFileSync, rmSync } from 'node:fs';
import test from 'ava';
import { SecretKey } from '../../../bridge/base/encryption.ts';
import { ClientReport, Registration } from '../../../bridge/daemon/requests.ts';
import { Sessions } from '../../../bridge/daemon/sessions.ts';
import { Journal, readEntries, readRecord } from '../../../bridge/history/journal.ts';
import { announcementOf } from '../../../bridge/shuffle/messages.ts';
import { scratchFolder } from '../../harness/driver.ts';
import { JOB, memoryCluster, QUIET } from '../../harness/memory-shuffle.ts';

async function setUp(t) {
  const cluster = memoryCluster();
  const { kafka, clock, storage, cleaner, master } = cluster;
  const home = scratchFolder('sessions');
  t.teardown(() => rmSync(home, { recursive: true }));
  const journal = new Journal(home);
  const offered = [];
  const plugin = {
    news: { events: {} },
    offerTag: async (_job, map, _attempt, sizes) => void offered.push([map, sizes]),
  };
  const metrics = { count() {}, observe() {} };
  /** What Hadoop's client would say, and each time that it was asked. */
  const hadoop = { report: {}, looks: 0, endedAt: undefined };
  const look = async () => {
    hadoop.looks++;
    const state = master.jobs.get(JOB);
    return { ...hadoop.report, end: state === 'running' ? undefined : state };
  };
  const inspectorFor = () => ({ look });
  const startDaemon = () => {
    const context = {
      connect: kafka.connect,
      clock,
      storage,
      cleaner,
      journal,
      master,
      endOf: async () => hadoop.endedAt,
    };
    const sessions = new Sessions({ ...context, plugin, metrics, log: QUIET, inspectorFor });
    t.teardown(() => sessions.close());
    sessions.resume();
    return sessions;
  };
  const job = await cluster.openShuffle({ job: JOB, reducers: 2 });
  const news = (state: string) => ({
    ...job.facts,
    state,
    shuffleId: job.shuffle.id,
    map: 0,
    reduce: 0,
    reducing: 0,
    failures: 0,
  });
  const kinds = () => readEntries(journal.find(JOB)).map(({ type }) => type);
  const sessions = startDaemon();
  const check = () => sessions.checkAll().then(() => clock.advance(1000));
  return { ...cluster, ...job, sessions, check, startDaemon, journal, offered, news, kinds, hadoop };
}

test("a session journals each winning tag, offers it to the JobTracker, and cleans up at the job's end", async (t) => {
  const { sessions, check, facts, shuffle, tag, clock, master, offered, kinds, exists, kafka } = await setUp(t);
  await sessions.register(facts, shuffle);
  await tag(1, [['ab'], []]);
  await tag(1, [['loser'], []], 1);
  await clock.advance();
  await sessions.checkAll();
  t.deepEqual([offered, exists(shuffle)], [[[1, [3, 0]]], [true, true]]);
  await tag(0, []);
  master.jobs.set(JOB, 'succeeded');
  await check();
  t.deepEqual(kinds(), ['job', 'run', 'tag', 'tag', 'ended', 'cleaned', 'counters']);
  t.deepEqual([sessions.all(), exists(shuffle), kafka.connections], [[], [false, false], 1]);
});

test("a tag's bytes are folded into the heat map's columns, and none is lost", async (t) => {
  const { sessions, openShuffle, clock, journal } = await setUp(t);
  const job = 'job_202501311405_0008';
  const { facts, shuffle, tag } = await openShuffle({ job, reducers: 65 });
  await sessions.register(facts, shuffle);
  await tag(0, Array(65).fill(['ab']));
  await clock.advance();
  t.deepEqual(readRecord(journal.find(job)).tags[0].columns, [6, ...Array(63).fill(3)]);
});

test("an encrypted job's heavy keys are recorded once its client hands over the key, which is not", async (t) => {
  const { sessions, openShuffle, clock, journal } = await setUp(t);
  const [job, key] = ['job_202501311405_0008', new SecretKey()];
  const { facts, shuffle, log, tag } = await openShuffle({ job, key });
  const session = await sessions.register(facts, { ...shuffle, key: undefined });
  await tag(0, [['whale']]);
  await log.catchUp();
  await log.publish({ ...log.state.winners.get(0), map: 1, heavy: [{ key: 'whale', records: 9, bucket: 0 }] });
  const reducer = { attempt: 'attempt_202501311405_0008_r_000000_0', host: 'worker', startedAt: 0, at: 1, reducer: 0 };
  await log.publish({ type: 'receipt', ...reducer, records: 10, recordBytes: 50, spilledBytes: 0 });
  await log.publish({ type: 'reduced', ...reducer, heaviest: [{ key: 'whale', records: 10 }] });
  await clock.advance();
  const keys = () => {
    const { tags, receipts } = readRecord(journal.find(job));
    return [tags[1].heavy, receipts[0].heaviest];
  };
  t.deepEqual(keys(), [undefined, []]);
  session.unlock(key);
  await clock.advance();
  t.deepEqual(keys(), [[{ key: 'whale', records: 9, reducer: 0 }], [{ key: 'whale', records: 10 }]]);
  t.false(readFileSync(journal.find(job).path, 'utf8').includes(key.reveal()));
});

test('a restarted daemon picks a job up, and offers again only the tags that are still owed', async (t) => {
  const { sessions, startDaemon, facts, shuffle, tag, clock, offered, kinds } = await setUp(t);
  await sessions.register(facts, shuffle);
  const first = await tag(0, []);
  await tag(1, []);
  await clock.advance();
  sessions.get(JOB).note({ type: 'acknowledged', at: 0, map: 0, attempt: first.attempt, sequence: 1 });
  sessions.close();
  t.is(startDaemon().get(JOB).tagsQueued, 1);
  await clock.advance();
  t.deepEqual(
    offered.map(([map]) => map),
    [0, 1, 1],
  );
  t.deepEqual(kinds(), ['job', 'run', 'tag', 'tag', 'acknowledged']);
});

test("the plugin's news alone opens a session, which finds the shuffle in its log", async (t) => {
  const { sessions, news, shuffle, clock } = await setUp(t);
  sessions.onJobNews(news('running'));
  await clock.advance();
  t.deepEqual(sessions.get(JOB).record.run, shuffle);
});

/** A second job, whose 2 maps run 100 splits and whose 2 reduce tasks run 5 partitions. */
async function setUpGrouped(t) {
  const cluster = await setUp(t);
  const job = 'job_202501311405_0008';
  const opened = await cluster.openShuffle({ job, reducers: 5 });
  const facts = { ...opened.facts, splits: 100, reduceTasks: 2 };
  const news = { ...cluster.news('running'), job, reducers: 2, shuffleId: opened.shuffle.id };
  const attempt = (task: number) => `attempt_202501311405_0008_r_00000${task}_0`;
  return { ...cluster, ...opened, job, facts, news, attempt };
}

const FIVE_PARTITIONS = [['a'], ['ab'], ['abc'], ['abcd'], ['abcde']];

for (const order of ['client plugin', 'plugin client', 'plugin', 'sweep plugin', 'plugin sweep']) {
  test(`a grouped job keeps its partitions, and its tags go by task, when told of by: ${order}`, async (t) => {
    const { sessions, job, facts, shuffle, news, tag, clock, offered } = await setUpGrouped(t);
    const { splits: _splits, reduceTasks: _tasks, ...swept } = facts;
    for (const source of order.split(' ')) {
      if (source === 'plugin') sessions.onJobNews(news);
      else await sessions.register(source === 'client' ? Registration.parse({ facts }).facts : swept, shuffle);
      await clock.advance();
    }
    await tag(0, FIVE_PARTITIONS);
    await clock.advance();
    const { record } = sessions.get(job);
    t.like(record, { maps: 2, reducers: 5, reduceTasks: 2, splits: order.includes('client') ? 100 : undefined });
    t.deepEqual([record.tags[0].columns, offered], [[2, 3, 4, 5, 6], [[0, [9, 11]]]]);
  });
}

test("without a client or the plugin, a job's groups are read from its log", async (t) => {
  const { sessions, job, facts, shuffle, log, clock } = await setUpGrouped(t);
  await log.publish(announcementOf(facts));
  await sessions.register({ ...facts, splits: undefined, reduceTasks: undefined }, shuffle);
  await clock.advance();
  t.like(sessions.get(job).record, { maps: 2, splits: 100, reducers: 5, reduceTasks: 2 });
});

test("a grouped job's progress goes by its tasks, and its clean-up task is none of them", async (t) => {
  const { sessions, facts, shuffle, clock, attempt } = await setUpGrouped(t);
  const session = await sessions.register(facts, shuffle);
  for (const task of [0, 2]) sessions.onTaskStatus(attempt(task), 'worker', 'succeeded', 1);
  session.watch.take({ attempts: [{ attempt: attempt(3), host: 'worker', state: 'succeeded', ms: 0 }] });
  await clock.advance();
  t.deepEqual([session.live().reduce, Object.keys(session.record.attempts)], [0.5, [attempt(0)]]);
});

test("each of an attempt's partitions is journalled once, even across a restart", async (t) => {
  const { sessions, startDaemon, job, facts, shuffle, log, clock, journal, attempt } = await setUpGrouped(t);
  await sessions.register(facts, shuffle);
  for (const [i, reducer] of [0, 1, 4].entries()) {
    const report = { attempt: attempt(0), host: 'worker', startedAt: 0, reducer };
    await log.publish({ type: 'receipt', ...report, at: 10 * i + 1, records: i, recordBytes: 0, spilledBytes: 0 });
    if (i < 2) await log.publish({ type: 'reduced', ...report, at: 10 * i + 5, heaviest: [] });
  }
  await clock.advance();
  sessions.close();
  startDaemon();
  await clock.advance();
  const kinds = readEntries(journal.find(job)).map(({ type }) => type);
  t.deepEqual(kinds, ['job', 'run', 'receipt', 'reduced', 'receipt', 'reduced', 'receipt']);
  const { attempts, receipts } = readRecord(journal.find(job));
  t.like(attempts[attempt(0)], { fetchedAt: 1, fedAt: 15 });
  t.like(receipts, { 0: { records: 0 }, 1: { records: 1 }, 4: { records: 2 } });
});

test("a client's report of a failure names the split that ran", async (t) => {
  const { sessions, facts, shuffle } = await setUpGrouped(t);
  const { watch, record } = await sessions.register(facts, shuffle);
  const [attempt, member] = ['000001', '000042'].map((number) => `attempt_202501311405_0008_m_${number}_0`);
  watch.take(ClientReport.parse({ failure: { cause: 'It failed.', nextStep: 'Mend it.', attempt, member } }));
  t.is(record.failure.member, member);
  t.regex(record.diagnosis, /Running:? +split 42$/m);
});

test('a session goes on reading after an outage of Kafka', async (t) => {
  const { sessions, facts, shuffle, tag, clock, kafka, offered } = await setUp(t);
  await sessions.register(facts, shuffle);
  kafka.down = true;
  await clock.advance(30_000);
  kafka.down = false;
  await tag(0, []);
  await clock.advance(30_000);
  t.is(offered.length, 1);
});

test('a clean-up that fails is tried again, and the end is journalled once', async (t) => {
  const { sessions, check, facts, shuffle, clock, kafka, master, kinds, exists } = await setUp(t);
  await sessions.register(facts, shuffle);
  master.jobs.set(JOB, 'failed');
  kafka.down = true;
  await check();
  t.deepEqual(kinds(), ['job', 'run', 'counters', 'ended']);
  kafka.down = false;
  await clock.advance(60_000);
  await check();
  t.deepEqual(
    [kinds(), exists(shuffle)],
    [
      ['job', 'run', 'counters', 'ended', 'cleaned'],
      [false, false],
    ],
  );
});

test('a job stays open while the master is away', async (t) => {
  const { sessions, check, facts, shuffle, master, exists } = await setUp(t);
  await sessions.register(facts, shuffle);
  master.down = true;
  await check();
  t.deepEqual([sessions.get(JOB).record.state, exists(shuffle)], ['running', [true, true]]);
});

test('a diagnosis that comes after the session has closed still reaches the journal', async (t) => {
  const { sessions, check, facts, shuffle, master, journal } = await setUp(t);
  await sessions.register(facts, shuffle);
  master.jobs.set(JOB, 'failed');
  await check();
  sessions.noteDiagnosis(JOB, 'the cause');
  t.like(readRecord(journal.find(JOB)), { state: 'failed', cleaned: true, diagnosis: 'the cause' });
});

test('nothing that is claimed of a running job removes its data', async (t) => {
  const { sessions, check, facts, shuffle, news, clock, exists } = await setUp(t);
  await sessions.register(facts, shuffle);
  const refused = sessions.register(facts, { ...shuffle, id: 'a'.repeat(16) });
  await t.throwsAsync(refused, { code: 'REFUSED', message: /does not name it/ });
  sessions.onJobNews(news('succeeded'));
  const stranger = (n: number) => ({ ...facts, job: `job_1_000${n}` });
  await sessions.register(stranger(1), shuffle);
  await sessions.register(stranger(2), { ...shuffle, ownsTopic: false, topic: 'elsewhere', logStart: 2 });
  await sessions.register(stranger(3), { ...shuffle, logStart: 2 });
  await clock.advance(1000);
  await check();
  t.deepEqual(exists(shuffle), [true, true]);
  t.deepEqual(
    sessions.all().map(({ record }) => [record.job, record.state]),
    [[JOB, 'running']],
  );
});

test('a job id that is given out again goes to the later shuffle', async (t) => {
  const { sessions, facts, shuffle, clock, openShuffle, exists } = await setUp(t);
  await sessions.register(facts, shuffle);
  await clock.advance(1000);
  const later = await openShuffle({ job: JOB });
  await sessions.register(later.facts, later.shuffle);
  await t.throwsAsync(sessions.register(facts, shuffle), { code: 'REFUSED', message: /later shuffle/ });
  t.deepEqual([sessions.get(JOB).record.run.id, exists(later.shuffle)], [later.shuffle.id, [true, true]]);
});

test('the journal ends with the tag that counts, and with the sizes that a balanced job settled on', async (t) => {
  const { sessions, clock, openShuffle } = await setUp(t);
  const { facts, shuffle, log, tag, attemptOf } = await openShuffle({
    job: 'job_1_0001',
    maps: 1,
    reducers: 2,
    buckets: 4,
  });
  await sessions.register(facts, shuffle);
  await tag(0, [['lost']]);
  await clock.advance();
  await log.publish({ type: 'revoke', map: 0, epoch: 0, reason: '' });
  const { commit, write } = attemptOf(0, 1);
  await commit.earlierWork();
  const { attempt } = await write([['aaaa'], ['b'], ['c'], []]);
  await log.publish({ type: 'assigned', reducers: [0, 1, 1, 1] });
  await clock.advance();
  t.like(sessions.get(facts.job).record.tags[0], { attempt, columns: [5, 4] });
});

const FAILURE = { cause: 'It broke.', nextStep: 'Mend it.' };

test("a client's reports make the record, and Hadoop's client is not asked while they come", async (t) => {
  const { sessions, check, facts, shuffle, hadoop, master, journal, clock } = await setUp(t);
  const { watch, record } = await sessions.register(facts, shuffle);
  watch.hasClient = true;
  const attempt = `${JOB.replace('job', 'attempt')}_r_000001_0`;
  watch.take({ attempts: [{ attempt, host: 'worker', state: 'failed', ms: 0 }], failure: FAILURE });
  t.like(record, { state: 'running', failure: FAILURE, attempts: { [attempt]: { state: 'failed' } } });
  master.jobs.set(JOB, 'succeeded');
  await check();
  t.is(sessions.all().length, 1);
  watch.take({ end: 'succeeded', counters: { own: { n: 1 } } });
  await clock.advance(1000);
  t.like(readRecord(journal.find(JOB)), { state: 'succeeded', diagnosis: undefined, counters: { own: { n: 1 } } });
  t.deepEqual([hadoop.looks, sessions.all()], [0, []]);
});

test('once its client is silent, the daemon diagnoses a job itself', async (t) => {
  const { sessions, check, facts, shuffle, hadoop, master, journal, clock } = await setUp(t);
  const { watch, record } = await sessions.register(facts, shuffle);
  watch.hasClient = true;
  hadoop.report = { failure: FAILURE, counters: { own: { n: 2 } } };
  await check();
  t.is(record.diagnosis, undefined);
  await clock.advance(12_000);
  await check();
  t.is(record.diagnosis, 'Probable cause: It broke.\nNext step: Mend it.');
  master.jobs.set(JOB, 'failed');
  await check();
  t.like(readRecord(journal.find(JOB)), { state: 'failed', ...hadoop.report });
});

test("a job that began and ended while the daemon was away has Hadoop's times", async (t) => {
  const { sessions, startDaemon, facts, shuffle, clock, master, hadoop, journal } = await setUp(t);
  master.startedAt = clock.now();
  await clock.advance(10_000);
  await sessions.register(facts, shuffle);
  sessions.close();
  hadoop.endedAt = master.startedAt + 34_000;
  master.jobs.set(JOB, 'succeeded');
  await clock.advance(60_000);
  await startDaemon().checkAll();
  await clock.advance(1000);
  t.like(readRecord(journal.find(JOB)), { startedAt: master.startedAt, endedAt: hadoop.endedAt });
});
