import { randomUUID } from 'node:crypto';
import test from 'ava';
import type { Connect } from '../../bridge/kafka/log.ts';

/** What every MessageLog does. */
export function testLogContract(name: string, connect: Connect) {
  const open = (t) => {
    const kafka = connect(5000);
    t.teardown(() => kafka.close());
    return kafka;
  };
  const withTopic = async (t) => {
    const kafka = open(t);
    const topic = `contract-${randomUUID()}`;
    await kafka.createTopic({ topic, partitions: 2, config: {} });
    return { kafka, topic, log: { topic, partition: 1 } };
  };
  const texts = (records) => records.map(({ offset, value }) => `${offset}:${value}`);

  test(`${name}: records are numbered within their partition, and are read from any offset`, async (t) => {
    const { kafka, topic, log } = await withTopic(t);
    t.is(await kafka.append(log, Buffer.from('a')), 0);
    t.is(await kafka.append(log, Buffer.from('b')), 1);
    t.is(await kafka.append(log, Buffer.from('c'), Buffer.from('d')), 2);
    t.deepEqual(texts(await kafka.read(log, 1, 1000, 0)), ['1:b', '2:c', '3:d']);
    t.deepEqual(texts(await kafka.read(log, 1, 1, 0)), ['1:b']);
    t.deepEqual([await kafka.endOffset(log), await kafka.endOffset({ topic, partition: 0 })], [4, 0]);
    t.is(await kafka.startOffset(log), 0);
    await t.throwsAsync(kafka.read(log, 5, 1, 0), { code: 'NOT_FOUND' });
  });

  test(`${name}: appends that are made together each get their own offset`, async (t) => {
    const { kafka, topic, log } = await withTopic(t);
    await kafka.append(log, Buffer.from('first'));
    const logs = [1, 0, 1, 0, 0].map((partition) => ({ topic, partition }));
    const offsets = await Promise.all(logs.map((to, n) => kafka.append(to, Buffer.from(`${n}`))));
    for (const [n, to] of logs.entries())
      t.deepEqual(texts(await kafka.read(to, offsets[n], 1, 0)), [`${offsets[n]}:${n}`]);
  });

  test(`${name}: a read at the end waits for a record, for its time or for a close`, async (t) => {
    const { kafka, log } = await withTopic(t);
    t.deepEqual(await kafka.read(log, 0, 1000, 20), []);
    const reader = open(t);
    const waiting = reader.read(log, 0, 1000, 15_000);
    await kafka.append(log, Buffer.from('a'));
    t.deepEqual(texts(await waiting), ['0:a']);
    const closed = reader.read(log, 1, 1000, 15_000);
    reader.close();
    await t.throwsAsync(closed, { code: 'UNREACHABLE' });
  });

  test(`${name}: creating and deleting a topic can be repeated, and a deleted one is not found`, async (t) => {
    const { kafka, topic, log } = await withTopic(t);
    await kafka.createTopic({ topic, partitions: 5, config: {} });
    t.deepEqual([await kafka.partitionCount(topic), await kafka.replicaCount(topic)], [2, 1]);
    t.true((await kafka.listTopics()).includes(topic));
    for (let i = 0; i < 2; i++) await kafka.deleteTopic(topic);
    t.false((await kafka.listTopics()).includes(topic));
    await t.throwsAsync(kafka.endOffset(log), { code: 'NOT_FOUND' });
  });
}
