import test from 'ava';
import { keyText } from '../../../bridge/records/keys/key-text.ts';

test('a key is whole, or else told from others by its checksum', (t) => {
  t.is(keyText(Buffer.from('é'.repeat(512))), 'é'.repeat(512));
  const keys = [`${'k'.repeat(2000)}a`, `${'k'.repeat(2000)}b`, [0xfe], [0xff]].map((key) => keyText(Buffer.from(key)));
  t.is(new Set(keys).size, 4);
  t.regex(keys[0], /^k{80}… \(2001 bytes, CRC-32 \w+\)$/);
});
