import { createRequire } from 'node:module';
import test from 'ava';
import fc from 'fast-check';
import { crc32c as ours } from '../../../bridge/kafka/crc32c.ts';

const require = createRequire(import.meta.url);
const theirs = require('kafkajs/src/protocol/recordBatch/crc32C');

test('it gives the check value of CRC-32C', (t) => {
  t.is(ours(Buffer.from('123456789')), 0xe3069283);
});

test("it agrees with kafkajs's own at every length and alignment", (t) => {
  const agrees = (bytes: Uint8Array, skip: number) => {
    const slice = Buffer.from(bytes).subarray(skip);
    t.is(ours(slice), theirs(slice));
  };
  fc.assert(fc.property(fc.uint8Array({ maxLength: 100, size: 'max' }), fc.nat(7), agrees), { seed: 1 });
});
