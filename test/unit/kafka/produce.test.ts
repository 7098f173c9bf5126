import { createRequire } from 'node:module';
import { mock } from 'node:test';
import test from 'ava';
import fc from 'fast-check';
import { produceBody } from '../../../bridge/kafka/produce.ts';

const theirs = createRequire(import.meta.url)('kafkajs/src/protocol/requests/produce/v7/request');

test('a produce request is byte for byte what kafkajs would send', async (t) => {
  mock.method(Date, 'now', () => 1_357_084_800_000);
  const values = fc.array(fc.uint8Array({ maxLength: 300, size: 'max' }).map(Buffer.from), { minLength: 1 });
  const batches = fc.array(fc.record({ partition: fc.nat(), values }), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(fc.string(), batches, async (topic, given) => {
    const partitions = given.map(({ partition, values }) => ({
      partition,
      messages: values.map((value) => ({ value })),
    }));
    const topicData = [{ topic, partitions }];
    const expected = await theirs({ acks: -1, timeout: 5, topicData }).encode();
    t.deepEqual(produceBody(topic, given, 5).buffer, expected.buffer);
  });
  await fc.assert(property, { seed: 1 });
});
