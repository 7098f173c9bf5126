import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { LineFile } from '../../../bridge/debug/line-file.ts';
import { narrow } from '../../../bridge/debug/narrow.ts';
import { scratchFolder } from '../../harness/driver.ts';

const folder = scratchFolder('narrow');
let files = 0;
test.after.always(() => rmSync(folder, { recursive: true }));

/** `failsAt` gives the index of the line on which a program fails, or -1. One that `slurps` has read it all by then. */
async function search(rows: string[], failsAt, { slurps = false, keepsState = false } = {}) {
  const path = join(folder, `${files++}`);
  writeFileSync(path, rows.map((row) => `${row}\n`).join(''));
  const file = new LineFile(path);
  const textOf = (ranges) => ranges.map((range) => file.read(range)).join('');
  let readBytes = 0;
  const run = async (ranges) => {
    const text = textOf(ranges);
    readBytes += text.length;
    return failsAt(text.split('\n').slice(0, -1)) >= 0 ? 'same' : 'other';
  };
  const fedBytes = slurps
    ? file.size
    : Math.min(file.size, rows.slice(0, failsAt(rows) + 1).join('\n').length + 300_000);
  const { record, needed } = await narrow(file, run, { fedBytes, keepsState });
  return { line: await file.countLines([[0, record[1]]]), needed: textOf(needed), passes: readBytes / file.size };
}

const large = (bad: Record<number, string>) =>
  Array.from({ length: 100_000 }, (_, n) => bad[n + 1] ?? `${n}`.padEnd(99, '.'));
const isBad = (rows: string[]) => rows.indexOf('bad');

test('the first bad line is found among lines of any length', async (t) => {
  const row = fc.oneof(fc.constantFrom('', 'a', 'bad'), fc.constant('x'.repeat(70_000)));
  const property = fc.asyncProperty(fc.array(row, { maxLength: 12 }), fc.boolean(), async (rows, slurps) => {
    fc.pre(rows.includes('bad'));
    t.like(await search(rows, isBad, { slurps }), { line: isBad(rows) + 1, needed: 'bad\n' });
  });
  await fc.assert(property, { seed: 17, numRuns: 60 });
});

test('a large input is not read again, unless the program reads all of it first', async (t) => {
  const [streaming, slurping] = [
    await search(large({ 77777: 'bad' }), isBad),
    await search(large({ 3: 'bad' }), isBad, { slurps: true }),
  ];
  t.deepEqual([streaming.line, slurping.line], [77_777, 3]);
  t.true(streaming.passes < 1 && slurping.passes < 4, `${streaming.passes} and ${slurping.passes}`);
});

test('the lines that a failure needs are kept: a header, or the one before', async (t) => {
  const withHeader = await search(large({ 1: 'header', 90001: 'bad' }), (rows) =>
    rows[0] === 'header' ? isBad(rows) : -1,
  );
  t.like(withHeader, { line: 90_001, needed: 'header\nbad\n' });
  t.true(withHeader.passes < 1);
  const twice = (rows: string[]) => rows.findIndex((row, i) => row === rows[i - 1]);
  t.like(await search(['a', 'b', 'c', 'c', 'd', 'e'], twice), { line: 4, needed: 'c\nc\n' });
});

test('a failure that only the cut causes is not blamed', async (t) => {
  const join = (rows: string[]) =>
    rows.findIndex((row) => row.startsWith('order') && !rows.includes(`user ${row.at(-1)}`));
  const rows = ['user 1', 'order 1', 'order 1', 'order 1', 'order 1', 'order 2'];
  t.like(await search(rows, join, { keepsState: true }), { line: 6, needed: 'order 2\n' });
});
