import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { delimiter } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../bridge/base/paths.ts';
import { pause } from '../../bridge/base/waiting.ts';
import { KAFKA_JARS } from '../../bridge/cluster/kafka.ts';
import { KafkaClient } from '../../bridge/kafka/client.ts';
import { storedValue } from '../../bridge/kafka/stored.ts';
import { findJdk } from '../../bridge/toolchain/jdk.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import { eventually, sharedCluster } from '../harness/jobs.ts';

const [live] = sharedCluster().settings['kafka.brokers'];

/** The address of a server that treats each connection so, or of none if there is no `greet`. */
async function brokenBroker(t, greet?) {
  const server = createServer((socket) => greet(socket.on('error', () => {}))).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const address = `127.0.0.1:${server.address().port}`;
  if (greet) t.teardown(() => server.close());
  else await once(server.close(), 'close');
  return address;
}

function clientWithoutRetries(t, brokers: string[]) {
  const kafka = new KafkaClient({ brokers }, 0);
  t.teardown(() => kafka.close());
  return kafka;
}

const WAYS = {
  'is dead': undefined,
  'hangs up': (socket) => socket.destroy(),
  'never answers': (socket) => socket.resume(),
};

for (const [way, greet] of Object.entries(WAYS)) {
  test(`requests reach a later broker in the list when the first ${way}`, async (t) => {
    const kafka = clientWithoutRetries(t, [await brokenBroker(t, greet), await brokenBroker(t), live]);
    const late = pause(500).then(() => kafka.listTopics());
    await t.notThrowsAsync(Promise.all([kafka.listTopics(), kafka.connect(), late]));
  });
}

test('with no broker alive, each is tried once and the error names them all', async (t) => {
  const tries = [0, 0];
  const refuse = (i: number) => (socket) => {
    tries[i]++;
    socket.destroy();
  };
  const brokers = [await brokenBroker(t, refuse(0)), await brokenBroker(t, refuse(1))];
  const error = await t.throwsAsync(clientWithoutRetries(t, brokers).connect(), { code: 'UNREACHABLE' });
  t.true(error.message.startsWith(`Kafka at ${brokers.join()} could not be reached`), error.message);
  t.deepEqual(tries, [1, 1]);
});

/** A client with a quota of its own, and a topic. */
async function limited(t, side: string) {
  const classPath = (await fetchJars(KAFKA_JARS, () => {})).join(delimiter);
  const limit = [packagePath('test', 'fixtures', 'SetQuota.java'), live, side, side, '400000'];
  await execa(findJdk().java, ['-XX:TieredStopAtLevel=1', '-cp', classPath, ...limit]);
  const kafka = new KafkaClient({ brokers: [live], clientId: side }, 10_000);
  t.teardown(() => kafka.close());
  await kafka.createTopic({ topic: `limited-${side}`, partitions: 1, config: {} });
  return { kafka, log: { topic: `limited-${side}`, partition: 0 } };
}

test('a producer quota is noticed', async (t) => {
  const { kafka, log } = await limited(t, 'producer');
  await kafka.append(log, Buffer.of(0));
  t.is(kafka.throttledMs, 0);
  for (let frames = 0; frames < 12 && kafka.throttledMs === 0; frames++) await kafka.append(log, randomBytes(800_000));
  t.true(kafka.throttledMs > 0);
});

test('a consumer quota slows reads, and loses nothing', async (t) => {
  const { kafka, log } = await limited(t, 'consumer');
  const frame = randomBytes(800_000);
  await kafka.append(log, frame);
  await eventually('the broker holds a read back', async () => (await kafka.read(log, 0, 1, 0)).length === 0);
  t.true((await storedValue(kafka, log, 0)).equals(frame));
});
