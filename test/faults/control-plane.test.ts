import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { systemClock } from '../../bridge/base/clock.ts';
import { getText } from '../../bridge/base/http.ts';
import { kafkaOptions } from '../../bridge/config/kafka.ts';
import { daemonKey } from '../../bridge/config/keys.ts';
import { CallEncryption } from '../../bridge/control/call-encryption.ts';
import { ControlTopics, follow } from '../../bridge/control/topics.ts';
import { encodeHeader } from '../../bridge/hadoop/ipc/connection-header.ts';
import {
  decodeHeartbeat,
  decodeHeartbeatReply,
  methodOf,
  versionCall,
} from '../../bridge/hadoop/ipc/tracker-protocol.ts';
import { Journal, readEntries } from '../../bridge/history/journal.ts';
import { connectTo, KafkaClient } from '../../bridge/kafka/client.ts';
import { BrokerRoute } from '../../bridge/relay/broker-route.ts';
import { CommitLog } from '../../bridge/shuffle/commit/commit-log.ts';
import { EXPECTED_PARTS, startGatedJob } from '../harness/gated-job.ts';
import { buildJavaJobs } from '../harness/java-job.ts';
import { eventually, leftovers, runJob, sharedCluster } from '../harness/jobs.ts';
import { QUIET } from '../harness/memory-shuffle.ts';
import { TRACKER_EXPIRY_MS } from '../harness/shape.ts';
import { crash, signal } from '../harness/signals.ts';

const driver = sharedCluster();
const logOf = (name: string) => readFileSync(join(driver.home, 'logs', `${name}.log`), 'utf8');
const timesLogged = (name: string, text: string) => logOf(name).split(text).length - 1;
const lostTrackers = () => timesLogged('jobtracker', 'Lost tracker');
const overview = () => driver.daemon('/api/v1/overview');
const journalOf = (job: string) => readEntries(new Journal(driver.home).find(job));

async function untilBrokered() {
  await eventually('both relays use Kafka', async () => {
    const { nodes, pluginConnected } = await overview().catch(() => ({ nodes: [] }));
    const lastWord = (relay: string) =>
      logOf(relay)
        .match(/calls go (through|direct)/g)
        .at(-1);
    return (
      pluginConnected &&
      nodes.length >= 2 &&
      ['relay-1', 'relay-2'].every((relay) => lastWord(relay).endsWith('through'))
    );
  });
}

/** Collects what passes through the control topics, read straight from Kafka. */
async function eavesdrop(t) {
  const topics = new ControlTopics(driver.settings['cluster.id']);
  const stop = new AbortController();
  const heard = [];
  const { topic } = topics.beacons;
  const partitions = [
    topics.inbox,
    ...Array.from({ length: topics.specs()[1].partitions - 1 }, (_, i) => ({ topic, partition: i + 1 })),
  ];
  t.teardown(() => stop.abort());
  const listen = (partition) =>
    new Promise((onState) => {
      const kafka = new KafkaClient(kafkaOptions(driver.settings), 1000);
      stop.signal.addEventListener('abort', () => kafka.close());
      void follow({ kafka, partition, signal: stop.signal, onState, onMessage: (message) => void heard.push(message) });
    });
  await Promise.all(partitions.map(listen));
  return heard;
}

/** The task states in the heartbeats that were overheard, and the actions in their replies. */
function exchangesIn(heard) {
  const asDaemon = new CallEncryption(daemonKey(driver.home));
  const beats = heard.filter(
    (message) => message.type === 'call' && methodOf(asDaemon.decrypt(message)) === 'heartbeat',
  );
  const tasks = beats.flatMap((beat) => decodeHeartbeat(asDaemon.decrypt(beat), 31).status.tasks);
  const replies = heard.filter(
    ({ type, relay, sequence }) =>
      type === 'reply' && beats.some((beat) => beat.relay === relay && beat.sequence === sequence),
  );
  const actions = replies.flatMap(({ reply }) => decodeHeartbeatReply(Buffer.from(reply, 'base64')).actions);
  return { tasks, actions };
}

test.beforeEach(untilBrokered);
test.afterEach.always(() => driver.up());

test.serial("a job's launches, state changes and commits pass through Kafka, and no call goes direct", async (t) => {
  const direct = async () => (await overview()).nodes.map(({ host, calls }) => [host, calls.direct]).sort();
  const before = await direct();
  const heard = await eavesdrop(t);
  const job = await runJob(driver, { args: ['-mapper', 'cat', '-reducer', 'cat'] });
  const [map, reducer] = ['m', 'r'].map((kind) => `${job.id.replace('job', 'attempt')}_${kind}_000000_0`);

  const { tasks, actions } = exchangesIn(heard);
  const named = (type: string) => actions.filter((action) => action.type === type).map(({ attempt }) => attempt);
  const statesOf = (attempt: string) => [
    ...new Set(tasks.filter((task) => task.attempt === attempt).map(({ state }) => state)),
  ];
  // No set-up or clean-up task among them.
  t.deepEqual(named('launch').sort(), [map, reducer]);
  t.deepEqual([...new Set(named('commit'))], [reducer]);
  t.deepEqual(statesOf(map).slice(-2), ['RUNNING', 'SUCCEEDED']);
  t.deepEqual(statesOf(reducer).slice(-2), ['COMMIT_PENDING', 'SUCCEEDED']);
  t.deepEqual(await direct(), before);
  t.is(before.length, 2, 'each worker is listed once');
  t.true(job.marked);
});

test.serial('each tag goes from map to buffer to acknowledgement to journal, in its order of arrival', async (t) => {
  const job = await startGatedJob(driver, 'reduce');
  await job.reachGate();
  const { run } = (await driver.daemon(`/api/v1/jobs/${job.id()}`)).record;
  const kafka = new KafkaClient(kafkaOptions(driver.settings), 1000);
  const arrived = [];
  for await (const { type, attempt } of new CommitLog(kafka, run).backlog()) if (type === 'tag') arrived.push(attempt);
  kafka.close();
  t.like(await overview(), { jobSessions: 1, taskSessions: 6 });
  job.open();
  await job.finished();

  const entries = journalOf(job.id());
  const of = (type: string) => entries.filter((entry) => entry.type === type);
  t.is(arrived.length, 4);
  t.is(of('counters').length, 1);
  t.deepEqual(
    of('tag').map(({ attempt }) => attempt),
    arrived,
  );
  t.deepEqual(
    of('acknowledged')
      .toSorted((a, b) => a.sequence - b.sequence)
      .map(({ attempt }) => attempt),
    arrived,
  );
  t.is(
    of('receipt').reduce((total, { records }) => total + records, 0),
    120_000,
  );
  t.deepEqual(entries.flatMap(({ type }) => (type === 'counters' ? [] : type)).slice(-2), ['ended', 'cleaned']);
  t.like(await overview(), { jobSessions: 0, taskSessions: 0, held: { general: 0 } });
});

test.serial('the largest reducer starts first, and reducers spread over the workers', async (t) => {
  // With four reducers these keys go to parts 0, 1, 2 and 3.
  const input = [
    Object.entries({ a: 10, b: 300, c: 9000, d: 2000 })
      .map(([key, count]) => `${key}\n`.repeat(count))
      .join(''),
  ];
  const job = await runJob(driver, {
    input,
    args: ['-mapper', 'cat', '-reducer', "sh -c 'sleep 1; wc -l'", '-numReduceTasks', '4'],
  });
  t.deepEqual(job.parts, ['10\t\n', '300\t\n', '9000\t\n', '2000\t\n']);
  const launches = [
    ...logOf('jobtracker').matchAll(
      new RegExp(`Adding task \\(REDUCE\\) '${job.id.replace('job', 'attempt')}_r_0+(\\d)_0'.* tracker '(.+?):`, 'g'),
    ),
  ];
  t.deepEqual(
    launches.map((match) => match[1]),
    ['2', '3', '1', '0'],
  );
  t.not(launches[0][2], launches[1][2]);
});

test.serial('a plain Java job runs through the relays', async (t) => {
  await driver.write('/tests/java/in/a', 'to be or not to be\n');
  const jar = await buildJavaJobs('1.2.1');
  const heard = await eavesdrop(t);
  const { stderr } = await driver.must(['hadoop', 'jar', jar, 'WordCount', '/tests/java/in', '/tests/java/out'], {
    env: { MRBRIDGE_SHUFFLE: 'stock' },
  });
  t.is(String(await driver.parts('/tests/java/out')), 'be\t2\nnot\t1\nor\t1\nto\t2\n');
  const job = /Running job: job_(\S+)/.exec(stderr)[1];
  const launched = exchangesIn(heard).actions.filter(({ type, attempt }) => type === 'launch' && attempt.includes(job));
  t.deepEqual([...new Set(launched.map(({ kind }) => kind))].sort(), ['cleanup', 'map', 'reduce', 'setup']);
});

test.serial("a set-up that the plugin cannot do is left to Hadoop's own tasks", async (t) => {
  await driver.write('/tests/not-mine/in', 'a line');
  await driver.hdfs.setUpDirectory('SETPERMISSION', '/tests/not-mine', '555');
  const warnings = timesLogged('jobtracker', 'mrbridge leaves the set-up and clean-up');
  // Hadoop's set-up task meets the same fault, and fails the job.
  const { exitCode, stderr } = await driver.run([
    ...['streaming', '-D', 'mapred.map.max.attempts=1', '-D', 'mapred.reduce.max.attempts=1'],
    ...['-D', 'hadoop.job.history.user.location=none', '-mapper', 'cat'],
    ...['-input', '/tests/not-mine/in.0', '-output', '/tests/not-mine/out'],
  ]);
  const job = /Running job: job_(\S+)/.exec(stderr)[1];
  t.is(exitCode, 1, stderr);
  t.is(timesLogged('jobtracker', 'mrbridge leaves the set-up and clean-up'), warnings + 1);
  t.regex(logOf('jobtracker'), new RegExp(`Adding task \\(JOB_SETUP\\) 'attempt_${job}_`));
});

test.serial('other protocols pass straight through a relay, and the daemon forwards none of them', async (t) => {
  const { stdout } = await driver.must(['hadoop', 'job', '-jt', driver.service('relay-1').address, '-list']);
  t.regex(stdout, /0 jobs currently running/);

  const stop = new AbortController();
  t.teardown(() => stop.abort());
  const connect = connectTo(kafkaOptions(driver.settings));
  const route = new BrokerRoute({
    connect,
    clock: systemClock,
    clusterId: driver.settings['cluster.id'],
    log: QUIET,
    signal: stop.signal,
  });
  route.listen();
  await eventually('the route is open', () => route.open);
  const reply = await route.call(
    encodeHeader('org.apache.hadoop.mapred.JobSubmissionProtocol', 'someone'),
    versionCall(),
  );
  t.regex(reply.toString(), /forwards only the TaskTracker protocol/);
});

for (const service of ['daemon', 'kafka-1']) {
  test.serial(
    `with ${service} killed and restarted in mid-job, no tracker is lost and the output is right`,
    async (t) => {
      const [lost, wentDirect] = [lostTrackers(), timesLogged('relay-1', 'calls go direct to')];
      const job = await startGatedJob(driver, 'map');
      await job.reachGate();
      crash(driver, service);
      await eventually(
        'the relay says that it goes direct',
        () => timesLogged('relay-1', 'calls go direct to') > wentDirect,
      );
      await driver.up();
      await untilBrokered();
      job.open();
      const { parts, log } = await job.finished();
      t.deepEqual(parts, EXPECTED_PARTS, log);
      t.is(lostTrackers(), lost);
      t.is(job.started().length, 6);
      t.is(journalOf(job.id()).filter(({ type }) => type === 'tag').length, 4);
      t.deepEqual(await leftovers(driver), []);
    },
  );
}

test.serial('a relay that dies is started again', async (t) => {
  const { pid } = driver.service('relay-1');
  signal(pid, 'SIGKILL');
  await eventually('it has a new process', () => ![null, pid].includes(driver.service('relay-1').pid));
  t.deepEqual(
    (await runJob(driver, { input: ['a\n', 'b\n', 'c\n'], args: ['-mapper', 'cat', '-reducer', 'wc -l'] })).parts,
    ['3\t\n'],
  );
});

for (const [mode, mapperRuns] of [
  ['auto', 1],
  ['stock', 2],
]) {
  test.serial(
    `a killed TaskTracker expires, and under ${mode} its finished map has run ${mapperRuns} times`,
    async (t) => {
      const lost = lostTrackers();
      const job = await startGatedJob(driver, 'map', {
        properties: { 'mrbridge.shuffle': mode, 'mapred.reduce.slowstart.completed.maps': 1 },
      });
      await job.reachGate();
      const firstMap = () => job.started().filter((attempt) => attempt.includes('_m_000000_'));
      await eventually('Hadoop has seen map 0 end', () =>
        logOf('jobtracker').includes(`Task '${firstMap()[0]}' has completed`),
      );
      crash(driver, `tasktracker-${job.workerOf(firstMap()[0])}`);
      // The JobTracker looks three times in each interval.
      await eventually('the JobTracker gives it up', () => lostTrackers() > lost, TRACKER_EXPIRY_MS * (4 / 3) + 5000);
      job.open();
      const { parts, counter, log } = await job.finished();
      t.deepEqual(parts, EXPECTED_PARTS, log);
      t.is(firstMap().length, mapperRuns);
      t.is(counter('Map output records'), 120_000);
    },
  );
}

test.serial('a second daemon is refused, even on other ports', async (t) => {
  const env = { MRBRIDGE_DAEMON_ADDRESS: '127.0.0.1:0', MRBRIDGE_PLUGIN_ADDRESS: '127.0.0.1:0' };
  const { exitCode, stderr } = await driver.run(['daemon', 'run'], { env, timeout: 30_000 });
  t.is(exitCode, 1);
  t.regex(stderr, /Another daemon already serves this cluster/);
});

test.serial(
  'the daemon serves metrics, stops cleanly and tells scripts its state, and jobs run without it',
  async (t) => {
    const status = async () => (await driver.run(['daemon', 'status'])).exitCode;
    const { web } = driver.service('daemon');
    t.is(await status(), 0);
    t.regex(await getText(`${web}metrics`), /^mrbridge_messages_total\{class="temporary"\} [1-9]/m);
    t.is(await getText(`${web}readyz`), '{"ready":true}');
    await driver.must(['daemon', 'stop']);
    t.like(JSON.parse(logOf('daemon').trim().split('\n').at(-1)), { level: 'info', msg: 'daemon has stopped' });
    t.is(await status(), 3);
    const job = await startGatedJob(driver, 'reduce');
    job.open();
    t.deepEqual((await job.finished()).parts, EXPECTED_PARTS, 'a job needs no daemon');
    t.deepEqual(await leftovers(driver), []);
    await driver.must(['daemon', 'start']);
    t.is(await status(), 0);
  },
);
