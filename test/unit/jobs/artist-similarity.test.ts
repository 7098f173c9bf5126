import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import test, { type ExecutionContext } from 'ava';
import { parseRow } from '../../../jobs/artist-similarity/row.ts';
import { writeSample } from '../../../jobs/artist-similarity/sample.ts';
import { similaritySteps } from '../../../jobs/artist-similarity/steps.ts';
import { summarise } from '../../../jobs/artist-similarity/summary.ts';
import { bundle, type Layout, realData, runSteps, scratchDirectory } from './pipeline.ts';

async function runOn(t: ExecutionContext, directory: string, layout?: Layout) {
  const program = await bundle(t, 'artist-similarity');
  const artists = join(directory, 'artists.dat');
  const steps = similaritySteps({ program, listening: 'plays', artists, work: 'work', output: 'nearest' });
  return runSteps(t, steps, await readFile(join(directory, 'user_artists.dat')), layout);
}

async function tables(t: ExecutionContext, listening: string, artists: string): Promise<string> {
  const directory = await scratchDirectory(t);
  await writeFile(join(directory, 'user_artists.dat'), listening);
  await writeFile(join(directory, 'artists.dat'), artists);
  return directory;
}

const rowsOf = (output: string) => output.trimEnd().split('\n').map(parseRow);

const NAMES = 'id\tname\n1\tAsh\n2\tBirch\n3\tCèdre\n4\tLoner\n';
const LISTENING = 'userID\tartistID\n1\t1\n1\t2\n1\t3\n2\t1\n2\t2\n3\t1\n4\t4\n';
const NEAREST = [
  '1\tAsh\t3\t1\t2\tBirch\t2\t0.816497\n',
  '1\tAsh\t3\t2\t3\tCèdre\t1\t0.577350\n',
  '2\tBirch\t2\t1\t1\tAsh\t2\t0.816497\n',
  '2\tBirch\t2\t2\t3\tCèdre\t1\t0.707107\n',
  '3\tCèdre\t1\t1\t2\tBirch\t1\t0.707107\n',
  '3\tCèdre\t1\t2\t1\tAsh\t1\t0.577350\n',
];

test('neighbours are ranked by cosine', async (t) => {
  t.deepEqual(await runOn(t, await tables(t, LISTENING, NAMES), { maps: 1 }), {
    output: NEAREST.join(''),
    counters: { 'Similarity,Co-listened pairs': 4 },
  });
});

test('duplicates in other splits and the order of values change nothing', async (t) => {
  const saved = `\ufeffPlays\n${LISTENING}\n2\t2\n1\t3\n`.replaceAll('\t', ';').replaceAll('\n', '\r\n');
  t.deepEqual(await runOn(t, await tables(t, saved, NAMES), { maps: 3, reverseValues: true }), {
    output: NEAREST.join(''),
    counters: { 'Similarity,Co-listened pairs': 4 },
  });
});

test('ten neighbours are kept, ties go to the lower id, and missing names are counted', async (t) => {
  const listening = Array.from({ length: 13 }, (_, index) => `7,${13 - index}\n`).join('');
  const { output, counters } = await runOn(t, await tables(t, listening, NAMES));
  const neighbours = rowsOf(output).filter((row) => row.id === 1);
  t.deepEqual(
    neighbours.map((row) => row.neighbourId),
    [2, 3, 4, 5, 6, 7, 8, 9, 10, 11],
  );
  t.is(neighbours[3].neighbourName, '(artist 5)');
  t.deepEqual(counters, { 'Similarity,Co-listened pairs': 78, 'Similarity,Artists without a name': 9 });
});

test('a fault in the names file stops the job and says where', async (t) => {
  await t.throwsAsync(runOn(t, await tables(t, LISTENING, `${NAMES}1\tElm\n`), { maps: 1 }), {
    message: 'Line 6 of artists.dat, "1\\tElm": artist 1 is already named "Ash". Keep one of the two rows.',
  });
});

test('each step reads what the one before wrote', (t) => {
  const steps = similaritySteps({ program: 'p.mjs', listening: 'in', artists: 'a.dat', work: 'w', output: 'out' });
  const paths = steps.map(({ args }) => ['-input', '-output'].map((option) => args[args.indexOf(option) + 1]));
  t.deepEqual(paths, [
    ['in', 'w/listeners'],
    ['w/listeners', 'w/profiles'],
    ['w/profiles', 'out'],
  ]);
});

test('the summary puts the most-listened first, whatever the order of the parts', (t) => {
  t.is(
    summarise(NEAREST.toReversed().join(''), 2),
    'Ash (3 listeners)\n  0.816  Birch (2 shared)\n  0.577  Cèdre (1 shared)\n' +
      'Birch (2 listeners)\n  0.816  Ash (2 shared)\n  0.707  Cèdre (1 shared)\n',
  );
  t.is(summarise('', 5), '');
});

test('the sample depends on its seed alone', async (t) => {
  const directory = await scratchDirectory(t);
  const sample = async (seed: number) => {
    await writeSample(directory, seed);
    return readFile(join(directory, 'user_artists.dat'));
  };
  const first = await sample(1);
  t.true(first.equals(await sample(1)));
  t.false(first.equals(await sample(2)));
});

test.serial("the sample's popular artists have neighbours of their own genre", async (t) => {
  const directory = await scratchDirectory(t);
  await writeSample(directory, 1);
  const popular = rowsOf((await runOn(t, directory)).output).filter((row) => row.listeners >= 100);
  const genreOf = (name: string) => name.split(' ')[1];
  t.is(new Set(popular.map((row) => genreOf(row.name))).size, 10);
  t.deepEqual(
    popular.filter((row) => genreOf(row.name) !== genreOf(row.neighbourName)),
    [],
  );
});

const lastfm = realData('lastfm');
lastfm.test('the Last.fm set has 2,263,419 co-listened pairs', async (t) => {
  const { output, counters } = await runOn(t, lastfm.path);
  t.deepEqual(counters, { 'Similarity,Co-listened pairs': 2_263_419 });
  t.like(
    rowsOf(output).find((row) => row.id === 89),
    { listeners: 611, rank: 1, neighbourId: 289, coListeners: 436 },
  );
});
