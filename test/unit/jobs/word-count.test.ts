import test, { type ExecutionContext } from 'ava';
import { wordCountSteps } from '../../../jobs/word-count/steps.ts';
import { wordsOf } from '../../../jobs/word-count/words.ts';
import { bundle, runSteps } from './pipeline.ts';

async function countWords(t: ExecutionContext, text: string | Buffer, maps: number): Promise<string> {
  const steps = wordCountSteps({ program: await bundle(t, 'word-count'), input: 'book.txt', output: 'counts' });
  return (await runSteps(t, steps, text, { maps })).output;
}

const WORDS: [string, string, string[]][] = [
  ['punctuation parts words', '_Call_ me--Ishmael, 1851.', ['call', 'me', 'ishmael', '1851']],
  ['an apostrophe stays only inside a word', "'Don't' don’t whales'", ["don't", "don't", 'whales']],
  ['case is folded, not only lowered', 'Straße STRASSE STRAẞE', ['strasse', 'strasse', 'strasse']],
  ['both Greek sigmas fold together', 'ΟΔΟΣ οδος οδοσ', ['οδος', 'οδος', 'οδος']],
  ['dotless i stays a letter of its own', 'sık sik', ['sık', 'sik']],
  ['composed and decomposed accents agree', 'CAFÉ cafe\u0301', ['café', 'café']],
  ['combining marks stay in their word', 'हिन्दी भाषा', ['हिन्दी', 'भाषा']],
  ['a BOM and a soft hyphen are invisible', '\ufeffhar\u00adpoon', ['harpoon']],
];
for (const [title, line, words] of WORDS) test(title, (t) => t.deepEqual(wordsOf(line), words));

test('counts are the same in one split and in three', async (t) => {
  const text = '\ufeffThe whale, the sea\r\n\r\nÉté: THE été\r\nwhale';
  for (const maps of [1, 3]) t.is(await countWords(t, text, maps), 'sea\t1\nthe\t3\nwhale\t2\nété\t2\n');
});

test('Latin-1 text is refused instead of being cut into false words', async (t) => {
  await t.throwsAsync(countWords(t, Buffer.from('Faust\nschön\n', 'latin1'), 1), {
    message: /^Line 2 of book\.txt, .*Save the file as UTF-8/,
  });
});

test('the command line has its generic options first', (t) => {
  const [step] = wordCountSteps({ program: 'dist/wc.mjs', input: 'in', output: 'out' });
  t.deepEqual(step.args, [
    ...['-D', 'mapred.job.name=word-count', '-D', 'mapred.reduce.tasks=2', '-files', 'dist/wc.mjs#word-count.mjs'],
    ...['-input', 'in', '-output', 'out', '-mapper', 'node word-count.mjs map'],
    ...['-combiner', 'node word-count.mjs reduce', '-reducer', 'node word-count.mjs reduce'],
  ]);
});
