import { rmSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import fc from 'fast-check';
import { packagePath } from '../../../bridge/base/paths.ts';
import { Bytes, copy } from '../../../bridge/records/format/bytes.ts';
import { findJdk } from '../../../bridge/toolchain/jdk.ts';
import { scratchFolder } from '../../harness/driver.ts';
import { seeded } from './records.ts';

const blocksOf = (...bytes: number[]) => fc.array(fc.constantFrom(...bytes), { maxLength: 70, size: 'max' });

test('a copy keeps every bit, also of bytes that spell a NaN', (t) => {
  const property = fc.property(blocksOf(0, 1, 0x7f, 0x80, 0xf0, 0xf7, 0xff), (bytes) => {
    const target = new Bytes(Buffer.alloc(bytes.length + 2, 9));
    copy(new Bytes(Buffer.from([5, ...bytes, 5])), 1, bytes.length, target, 1);
    return target.buffer.equals(Buffer.from([9, ...bytes, 9]));
  });
  t.notThrows(() => fc.assert(property, seeded(2000)));
});

test('the adapter finds the same line ends as a search byte by byte', async (t) => {
  const nearMisses = [0, 1, 9, 11, 12, 14, 0x8a, 0x8d, 0xff];
  const blocks = fc.sample(blocksOf(10, 13, ...nearMisses, ...nearMisses, ...nearMisses), seeded(500));
  const { home, java } = findJdk();
  const classes = scratchFolder('line-ends');
  t.teardown(() => rmSync(classes, { recursive: true }));
  const sources = [
    'bridge/java/adapter/streaming/org/mrbridge/LineEnds.java',
    'test/fixtures/shuffle/FindLineEnds.java',
  ];
  await execa(join(home, 'bin', 'javac'), ['-d', classes, ...sources.map((source) => packagePath(source))]);
  const input = blocks.map((block) => `${Buffer.from([...block, 97, 10, 13]).toString('hex')}\n`).join('');
  const { stdout } = await execa(java, ['-cp', classes, 'org.mrbridge.FindLineEnds'], { input });
  const expected = blocks.map((block) => {
    const ended = [...block, 10];
    return ended.map((_, from) => `${ended.findIndex((b, at) => at >= from && (b === 10 || b === 13))} `).join('');
  });
  t.deepEqual(stdout.split('\n'), expected);
});
