import test from 'ava';
import { seal, unseal } from '../../../bridge/kafka/envelope.ts';

const SMALL = { type: 'tombstone', map: 3 };
const LARGE = { counters: 'é\0😀 '.repeat(5000) };
const FORMAT_1 = '010020a062a07b2274797065223a22746f6d6273746f6e65222c226d6170223a337d';

test('a message of format 1 opens, and is still spelt the same', (t) => {
  t.deepEqual(unseal(Buffer.from(FORMAT_1, 'hex')), SMALL);
  t.is(seal(SMALL).toString('hex'), FORMAT_1);
});

test('a large message is compressed, and reads back', (t) => {
  t.true(seal(LARGE).length < 200);
  t.deepEqual(unseal(seal(LARGE)), LARGE);
});

for (const [size, message] of Object.entries({ small: SMALL, large: LARGE })) {
  test(`a ${size} message is refused with any bit flipped, or cut anywhere`, (t) => {
    const sealed = seal(message);
    for (let bit = 0; bit < sealed.length * 8; bit++) {
      const damaged = Buffer.from(sealed);
      damaged[bit >> 3] ^= 1 << (bit & 7);
      t.throws(() => unseal(damaged), { code: 'BAD_FORMAT' }, `bit ${bit}`);
    }
    for (let length = 0; length < sealed.length; length++) {
      t.throws(() => unseal(sealed.subarray(0, length)), { code: 'BAD_FORMAT' }, `${length} bytes`);
    }
  });
}

test('another format is named, with the remedy', (t) => {
  t.throws(() => unseal(Buffer.from(`04${FORMAT_1.slice(2)}`, 'hex')), {
    message: 'a message has format 4, not 1 to 3; use one release of mrbridge throughout',
  });
});
