import test from 'ava';
import { decodeMessage, encodeMessage } from '../../../bridge/kafka/envelope.ts';

const SMALL = { type: 'tombstone', map: 3 };
const LARGE = { counters: 'é\0😀 '.repeat(5000) };
const FORMAT_4 = '040041e109e57b2274797065223a22746f6d6273746f6e65222c226d6170223a337d';

test('a message of format 4 has a fixed spelling', (t) => {
  t.deepEqual(decodeMessage(Buffer.from(FORMAT_4, 'hex')), SMALL);
  t.is(encodeMessage(SMALL).toString('hex'), FORMAT_4);
});

test('a large message is compressed, and reads back', (t) => {
  t.true(encodeMessage(LARGE).length < 200);
  t.deepEqual(decodeMessage(encodeMessage(LARGE)), LARGE);
});

for (const [size, message] of Object.entries({ small: SMALL, large: LARGE })) {
  test(`a ${size} message is refused with any bit flipped, or cut anywhere`, (t) => {
    const encoded = encodeMessage(message);
    for (let bit = 0; bit < encoded.length * 8; bit++) {
      const damaged = Buffer.from(encoded);
      damaged[bit >> 3] ^= 1 << (bit & 7);
      t.throws(() => decodeMessage(damaged), { code: 'BAD_FORMAT' }, `bit ${bit}`);
    }
    for (let length = 0; length < encoded.length; length++) {
      t.throws(() => decodeMessage(encoded.subarray(0, length)), { code: 'BAD_FORMAT' }, `${length} bytes`);
    }
  });
}

test('another format is named, with the remedy', (t) => {
  for (const format of [1, 5])
    t.throws(() => decodeMessage(Buffer.from(`0${format}${FORMAT_4.slice(2)}`, 'hex')), {
      message: `a message has format ${format}, not 2 to 4; use one release of mrbridge throughout`,
    });
});
