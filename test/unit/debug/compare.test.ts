import test from 'ava';
import fc from 'fast-check';
import { compareOutputs } from '../../../bridge/debug/compare/outputs.ts';
import { scratch } from '../config/scratch.ts';

function outputOf(files: Record<string, string>, chunkBytes = 3) {
  return {
    files: Object.keys(files).sort(),
    async *read(file: string) {
      const bytes = Buffer.from(files[file]);
      for (let at = 0; at < bytes.length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes);
    },
  };
}

const compare = (t, stock, bridge, linesInMemory?: number) =>
  compareOutputs({ stock: outputOf(stock), bridge: outputOf(bridge, 5000) }, scratch(t), linesInMemory);

const VERDICTS = [
  ['equal files', { 'part-00000': 'a\nb\n' }, { 'part-00000': 'a\nb\n' }, 'same-bytes'],
  ['no files', {}, {}, 'same-bytes'],
  [
    'lines in other parts',
    { 'part-00000.lz4': 'a\nb\n' },
    { 'part-00000.lz4': 'b\n', 'part-00001.lz4': 'a\n' },
    'same-lines',
  ],
  ['a last line with no end', { 'part-00000': 'a', 'part-00001': 'b' }, { 'part-00000': 'b\na\n' }, 'same-lines'],
  ['a line in another folder', { 'day=20250101/part-00000': 'a\n' }, { 'day=20250102/part-00000': 'a\n' }, 'different'],
  ['a line under another name', { 'good-r-00000': 'a\n' }, { 'bad-r-00000': 'a\n' }, 'different'],
  ['files that are named after their keys', { '20250101': 'a\n' }, { '20250102': 'a\n' }, 'different'],
  ['last bytes that are swapped', { 'part-00000': 'a1\nb2\n' }, { 'part-00000': 'a2\nb1\n' }, 'different'],
  ['an empty line more', { 'part-00000': 'a\n' }, { 'part-00000': 'a\n\n' }, 'different'],
  ['a zero byte more', { 'part-00000': '\0\n' }, { 'part-00000': '\0\0\n' }, 'different'],
];

for (const [title, stock, bridge, verdict] of VERDICTS)
  test(`${title}: ${verdict}`, async (t) => void t.is((await compare(t, stock, bridge)).verdict, verdict));

test('a long line is shown by its start', async (t) => {
  const { firstDifference } = await compare(t, { 'part-00000': '' }, { 'part-00000': `${'x'.repeat(20_000)}\n` });
  t.deepEqual(firstDifference, {
    bridge: { file: 'part-00000', line: 1, text: `${'x'.repeat(2000)}…`, times: { stock: 0, bridge: 1 } },
  });
});

test('the first difference is the one that counting every line finds, however little is held in memory', async (t) => {
  const parts = fc.array(
    fc.array(fc.constantFrom('', 'a', 'b', 'ab', 'é\t1', 'x'.repeat(40)), { maxLength: 700, size: 'max' }),
    { maxLength: 3 },
  );
  const filesOf = (all: string[][]) =>
    Object.fromEntries(all.map((lines, n) => [`part-0000${n}`, lines.map((line) => `${line}\n`).join('')]));
  const agree = async (stock: string[][], bridge: string[][], linesInMemory: number) => {
    const timesOf = (text: string) => ({
      stock: stock.flat().filter((line) => line === text).length,
      bridge: bridge.flat().filter((line) => line === text).length,
    });
    const first = (all: string[][], isSurplus) =>
      all
        .flatMap((lines, n) => lines.map((text, i) => ({ file: `part-0000${n}`, line: i + 1, text })))
        .find(({ text }) => isSurplus(timesOf(text)));
    const expected = [
      first(stock, (times) => times.stock > times.bridge),
      first(bridge, (times) => times.bridge > times.stock),
    ];
    const { firstDifference: found } = await compare(t, filesOf(stock), filesOf(bridge), linesInMemory);
    t.deepEqual(
      [found?.stock, found?.bridge],
      expected.map((each) => each && { ...each, times: timesOf(each.text) }),
    );
  };
  await fc.assert(fc.asyncProperty(parts, parts, fc.integer({ min: 200, max: 5000 }), agree), {
    seed: 27,
    numRuns: 25,
  });
});
