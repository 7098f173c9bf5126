import { createRequire } from 'node:module';
import test from 'ava';
import fc from 'fast-check';
import { plainRecords } from '../../../bridge/kafka/fetch.ts';

const require = createRequire(import.meta.url);
const { RecordBatch } = require('kafkajs/src/protocol/recordBatch/v0');
const Record = require('kafkajs/src/protocol/recordBatch/record/v0');

async function batchOf(firstOffset: number, records: object[], options = {}) {
  const encoded = records.map((record, offsetDelta) => Record({ ...record, offsetDelta }));
  return (await RecordBatch({ firstOffset, records: encoded, ...options })).buffer;
}

test('the batches that kafkajs writes are read, up to one that is cut short', async (t) => {
  const values = fc.array(fc.uint8Array({ maxLength: 300, size: 'max' }).map(Buffer.from), { minLength: 1 });
  const property = fc.asyncProperty(fc.maxSafeNat(), values, fc.nat(), async (number, batch, cut) => {
    const first = Math.floor(number / 2);
    const records = batch.map((value) => ({ value }));
    const [whole, next] = [await batchOf(first, records), await batchOf(first + batch.length, records)];
    t.deepEqual(
      plainRecords(Buffer.concat([whole, next.subarray(0, cut % next.length)])),
      batch.map((value, n) => ({ offset: first + n, value })),
    );
  });
  await fc.assert(property, { seed: 1 });
});

test("other people's kinds of record are left to kafkajs", async (t) => {
  const value = Buffer.from('value');
  for (const batch of [
    batchOf(0, [{ key: 'key', value }]),
    batchOf(0, [{ value, headers: { name: 'header' } }]),
    batchOf(0, [{ value: null }]),
    batchOf(0, [{ value }], { compression: 1 }),
    batchOf(0, [{ value }], { transactional: true }),
  ])
    t.is(plainRecords(await batch), undefined);
});

test('a damaged byte never makes it throw, or read outside the answer', async (t) => {
  const batch = await batchOf(7, [{ value: Buffer.from('a') }, { value: Buffer.alloc(200) }]);
  for (let at = 0; at < batch.length; at++) {
    for (const byte of [0, 0x7f, 0xff])
      t.true((plainRecords(Buffer.from(batch).fill(byte, at, at + 1)) ?? []).length <= 2);
  }
});
