import test from 'ava';
import { KeyPair } from '../../../bridge/base/key-pair.ts';
import { CallEncryption } from '../../../bridge/control/call-encryption.ts';
import { SILENCE_MS } from '../../../bridge/control/messages.ts';
import { ControlTopics, intact } from '../../../bridge/control/topics.ts';
import { encodeMessage } from '../../../bridge/kafka/envelope.ts';
import { BrokerRoute } from '../../../bridge/relay/broker-route.ts';
import { ManualClock } from '../../harness/manual-clock.ts';
import { MemoryKafka } from '../../harness/memory-kafka.ts';
import { QUIET } from '../../harness/memory-shuffle.ts';

/** A route, with the test in the daemon's place. */
const DAEMON = new KeyPair();

async function setUp(t) {
  const clock = new ManualClock();
  const kafka = new MemoryKafka(clock);
  const daemon = kafka.connect();
  const topics = new ControlTopics('test');
  for (const spec of topics.specs()) await daemon.createTopic(spec);
  const stop = new AbortController();
  t.teardown(() => stop.abort());
  const route = new BrokerRoute({ connect: kafka.connect, clock, clusterId: 'test', log: QUIET, signal: stop.signal });
  route.listen();
  await clock.advance();
  const post = async (partition, bytes: Buffer) => {
    await daemon.append(partition, bytes);
    await clock.advance();
  };
  return {
    clock,
    kafka,
    route,
    stop,
    beacon: (news?, daemonId = 'e') =>
      post(
        topics.beacons,
        encodeMessage({ type: 'beacon', daemonId, clock: clock.now(), news, key: DAEMON.publicKey }),
      ),
    reply: (fields) =>
      post(
        topics.repliesTo(route.id),
        fields ? encodeMessage({ type: 'reply', relay: route.id, ...fields }) : Buffer.from('noise'),
      ),
    sent: () => intact(kafka.recordsOf(topics.inbox).map((value) => ({ value }))),
    call: (text = 'call') => route.call(Buffer.from('header'), Buffer.from(text)),
  };
}

test('a route is open from a beacon until the beacons stop, and sends nothing while closed', async (t) => {
  const { route, beacon, clock, call, sent } = await setUp(t);
  t.is(await call(), undefined);
  await beacon({ workVersion: 1 });
  await clock.advance(SILENCE_MS);
  t.deepEqual(route.news, { workVersion: 1 });
  await clock.advance(1);
  t.deepEqual([route.open, route.news, await call(), sent()], [false, undefined, undefined, []]);
});

test("a call gets its own reply, past another relay's, a stale one and noise", async (t) => {
  const { beacon, clock, call, sent, reply } = await setUp(t);
  await beacon();
  const answer = call();
  await clock.advance();
  t.like(sent(), [{ type: 'call', sequence: 0, daemonId: 'e' }]);
  t.is(String(new CallEncryption(DAEMON).decrypt(sent()[0])), 'call');
  await reply({ relay: 'other', sequence: 0, reply: btoa('not ours') });
  await reply({ sequence: 7, reply: btoa('stale') });
  await reply(undefined);
  await reply({ sequence: 0, reply: btoa('ours') });
  t.is(String(await answer), 'ours');
});

test('only the daemon can read a call in Kafka, or the copy of one that went direct', async (t) => {
  const { route, beacon, clock, call, sent } = await setUp(t);
  await beacon();
  void call('last tool output');
  route.copyToDaemon(Buffer.from('header'), Buffer.from('last tool output'), Buffer.from('reply'));
  await clock.advance();
  t.deepEqual(
    sent().map((message) => String(new CallEncryption(DAEMON).decrypt(message))),
    ['last tool output', 'last tool output'],
  );
  for (const message of sent()) {
    t.false(Buffer.from(message.call, 'base64').includes('tool'));
    t.throws(() => new CallEncryption(new KeyPair()).decrypt(message), { code: 'BAD_FORMAT' });
  }
});

test('calls take turns, and an empty reply sends only its own call direct', async (t) => {
  const { route, beacon, clock, call, sent, reply } = await setUp(t);
  await beacon();
  const answers = Promise.all([call('a'), call('b')]);
  await clock.advance();
  t.is(sent().length, 1);
  await reply({ sequence: 0 });
  await reply({ sequence: 1, reply: btoa('B') });
  t.deepEqual([await answers, route.open], [[undefined, Buffer.from('B')], true]);
});

test('a call that gets no reply goes direct after five seconds, and closes the route', async (t) => {
  const { route, beacon, clock, call } = await setUp(t);
  await beacon();
  const answer = call();
  await clock.advance(3000);
  await beacon();
  t.deepEqual([await clock.run(answer, 2000), route.open], [undefined, false]);
});

test('a route closes as soon as Kafka goes, and opens again when it is back', async (t) => {
  const { route, beacon, clock, kafka, stop } = await setUp(t);
  await beacon();
  kafka.down = true;
  await clock.advance();
  t.false(route.open);
  kafka.down = false;
  await clock.advance(30_000);
  await beacon();
  t.true(route.open);
  stop.abort();
  t.is(kafka.connections, 1, "only the test's own is left");
});

test('a daemon that sends beacons and answers nothing is tried ever more rarely, and its successor at once', async (t) => {
  const { route, beacon, clock, call, sent } = await setUp(t);
  for (let second = 0; second < 600; second++) {
    await beacon();
    void call();
    await clock.advance(1000);
  }
  t.true(sent().length >= 5 && sent().length <= 10, `${sent().length} calls`);
  await clock.advance(10_000);
  await beacon(undefined, 'next');
  t.true(route.open);
});

test('one of 1,000 relays reads news about every ten seconds, and still notices when the beacons stop', async (t) => {
  const { route, beacon, clock } = await setUp(t);
  const heard = new Set();
  for (let workVersion = 0; workVersion < 120; workVersion++) {
    await beacon({ trackers: 1000, workVersion });
    t.true(workVersion - route.news.workVersion <= 15);
    heard.add(route.news.workVersion);
    await clock.advance(1000);
  }
  t.true(heard.size >= 8 && heard.size <= 25, `${heard.size} reads`);
  await clock.advance(2 * 15_000 + SILENCE_MS + 1);
  t.false(route.open);
});

test("a call made long after the last beacon carries the daemon's present time", async (t) => {
  const { beacon, clock, call, sent } = await setUp(t);
  await beacon({ trackers: 2000 });
  await clock.advance(12_000);
  void call();
  await clock.advance();
  t.like(sent(), [{ clock: clock.now() }]);
});

test('a read that ends with an old beacon is followed by another at once, and does not age a call', async (t) => {
  const { route, beacon, clock, call, sent } = await setUp(t);
  await beacon({ trackers: 2000, workVersion: 1 });
  await beacon({ trackers: 2000, workVersion: 2 });
  while (route.news.workVersion === 1) await clock.advance(1000);
  void call();
  await clock.advance();
  t.like(sent(), [{ clock: clock.now() }]);
  await beacon({ trackers: 2000, workVersion: 3 });
  t.is(route.news.workVersion, 3);
});
