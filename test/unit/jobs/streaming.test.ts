import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import test from 'ava';
import fc from 'fast-check';
import { Counters } from '../../../jobs/streaming/counters.ts';
import { LineError } from '../../../jobs/streaming/errors.ts';
import { runStage } from '../../../jobs/streaming/program.ts';
import type { Stage } from '../../../jobs/streaming/stage.ts';
import { bundle, runCommand } from './pipeline.ts';

const numberLines: Stage = { read: (line, lineNumber) => [`${lineNumber}=${line}\n`] };
const run = (stage: Stage, chunks: Buffer[]) => buffer(runStage(stage, Readable.from(chunks)));

test('lines are the same wherever the chunks are cut', async (t) => {
  const bytes = Buffer.from('é\r\n\n日本\r🎵\nlast');
  const cuts = fc.uniqueArray(fc.nat(bytes.length)).map((offsets) => [0, ...offsets.sort((a, b) => a - b)]);
  const property = fc.asyncProperty(cuts, async (starts) => {
    const chunks = starts.map((start, index) => bytes.subarray(start, starts[index + 1]));
    return String(await run(numberLines, chunks)) === '1=é\n2=\n3=日本\n4=🎵\n5=last\n';
  });
  await t.notThrowsAsync(fc.assert(property, { seed: 1 }));
});

test('bytes that are not UTF-8 are located by line and split', async (t) => {
  const chunks = [Buffer.from('one\ntwo\n'), Buffer.from('three\ncaf\xe9\n', 'latin1')];
  const error = await t.throwsAsync(run(numberLines, chunks), { instanceOf: LineError });
  t.is(
    error.locate({ file: 'a.txt', start: 64 }).message,
    'Line 4 of the split at byte 64 of a.txt, "caf\ufffd": this is not UTF-8. Save the file as UTF-8, or convert it with iconv.',
  );
});

test('a latin1 stage passes any bytes through', async (t) => {
  const output = await run({ ...numberLines, encoding: 'latin1' }, [Buffer.from([0xff, 0xc3, 0xa9])]);
  t.is(output.toString('hex'), '313dffc3a90a');
});

test('a stage makes output only as fast as it is read', async (t) => {
  let made = 0;
  const endless: Stage = {
    *read() {
      for (;;) {
        made++;
        yield `${'x'.repeat(1023)}\n`;
      }
    },
  };
  const batches = runStage(endless, Readable.from([Buffer.from('go\n')]));
  await batches.next();
  await batches.return(undefined);
  t.is(made, 64);
});

test('counters are summed and reported once', (t) => {
  const counters = new Counters();
  counters.add('Group,Name');
  counters.add('Group,Name', 41);
  t.is(counters.drain(), 'reporter:counter:Group,Name,42\n');
  t.is(counters.drain(), '');
});

test('a program explains a wrong stage name and a record without a key', async (t) => {
  const program = await bundle(t, 'word-count');
  await t.throwsAsync(runCommand(['node', program, 'mapper'], Buffer.alloc(0)), {
    message: 'Usage: node word-count.mjs map|reduce < input > output',
  });
  await t.throwsAsync(runCommand(['node', program, 'reduce'], Buffer.from('raw text\n')), {
    message: /^Line 1 of standard input, "raw text": expected a key, a tab and a value/,
  });
});
