import { existsSync, readFileSync } from 'node:fs';
import test from 'ava';
import { packagePath } from '../../bridge/base/paths.ts';
import { similaritySteps } from '../../jobs/artist-similarity/steps.ts';
import { SIMILARITY_PROGRAM } from '../harness/driver.ts';
import { sharedCluster } from '../harness/jobs.ts';
import { condensed, stockAnswer } from '../harness/recorded.ts';

// Outside data is not part of the project. The test is skipped where it is absent.
const driver = sharedCluster();
const lastfm = packagePath('..', 'shared', 'data', 'lastfm');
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
    t.regex(stderr, new RegExp(`Shuffle: ${mode}`));
    t.regex(stderr, /Co-listened pairs=2263419\n/);
    return driver.digest(output);
  };
  const sources = [SIMILARITY_PROGRAM, `${lastfm}/user_artists.dat`, `${lastfm}/artists.dat`];
  // Where those files lie decides nothing.
  const args = JSON.stringify(steps('/out')).replaceAll(SIMILARITY_PROGRAM, '').replaceAll(lastfm, '');
  const job = [args, ...sources.map((file) => readFileSync(file, 'latin1'))];
  const [stock, ...bridged] = await Promise.all([
    stockAnswer(t, driver, job, () => run('stock')),
    run('push'),
    run('pull'),
  ]);
  t.deepEqual(condensed(bridged), [stock, stock]);
});
