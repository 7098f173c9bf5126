import { existsSync } from 'node:fs';
import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../bridge/base/paths.ts';
import { similaritySteps } from '../../jobs/artist-similarity/steps.ts';
import { CLI, SIMILARITY_PROGRAM } from '../harness/driver.ts';
import { sharedCluster } from '../harness/jobs.ts';

// Outside data and cases are not part of the project. These tests are skipped where they are absent.
const driver = sharedCluster();
const lastfm = packagePath('..', 'shared', 'data', 'lastfm');
const conformance = packagePath('..', 'shared', 'conformance', 'run.mjs');
const testWith = (path: string) => (existsSync(path) ? test.serial : test.serial.skip);

testWith(lastfm)('Last.fm similarity counts every pair, and is the same under push, pull and stock', async (t) => {
  await driver.must(['fs', '-put', `${lastfm}/user_artists.dat`, '/tests/lastfm/in']);
  const steps = (output: string) => {
    const paths = { listening: '/tests/lastfm/in', artists: `${lastfm}/artists.dat`, work: '/tests/lastfm', output };
    return similaritySteps({ program: SIMILARITY_PROGRAM, ...paths }).map(({ args }) => ['streaming', ...args]);
  };
  // The two small steps run once; nearly all of the shuffle is in the last.
  for (const step of steps('/unused').slice(0, -1)) await driver.must(step);
  const run = async (mode: string) => {
    const output = `/tests/lastfm/${mode}`;
    const { stderr } = await driver.must(steps(output).at(-1), { env: { MRBRIDGE_SHUFFLE: mode } });
    t.regex(stderr, /Co-listened pairs=2263419\n/);
    return driver.digest(output);
  };
  const [push, pull, stock] = await Promise.all(['push', 'pull', 'stock'].map(run));
  t.is(push, stock);
  t.is(pull, stock);
});

testWith(conformance)('a sample of the recorded Streaming cases passes', async (t) => {
  const only = [
    'sort-secondary',
    'combine-aggregate',
    'format-*bytes',
    'format-xml-*',
    'mode-empty-d*',
    'mode-empty-r*',
    'task-side-files',
    'text-every-*',
  ];
  const args = [conformance, ...only.flatMap((pattern) => ['--only', pattern]), '--', process.execPath, CLI];
  const { stdout } = await execa(process.execPath, args, { env: { MRBRIDGE_HOME: driver.home }, reject: false });
  t.regex(stdout, /^[1-9]\d* passed, 0 failed$/m);
});
