import { existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { messageOf } from '../bridge/base/errors.ts';
import { formatSeconds } from '../bridge/base/units.ts';
import { print, say } from '../bridge/cli/terminal.ts';
import { writeSample } from '../jobs/artist-similarity/sample.ts';
import { similaritySteps } from '../jobs/artist-similarity/steps.ts';
import { summarise } from '../jobs/artist-similarity/summary.ts';
import { CLI, Driver, SIMILARITY_PROGRAM, STOCK_STREAMING } from '../test/harness/driver.ts';

const SEED = 2011;
const ARTISTS_SHOWN = 8;

async function chooseData(given: string | undefined, home: string): Promise<{ folder: string; about: string }> {
  if (given === undefined) {
    const folder = join(home, 'sample');
    mkdirSync(folder);
    await writeSample(folder, SEED);
    return { folder, about: `a generated sample (seed ${SEED}); none of these artists or listeners is real` };
  }
  // npm runs scripts in the package's folder, and says where it was called from.
  const folder = resolve(process.env.INIT_CWD ?? '.', given);
  const missing = ['user_artists.dat', 'artists.dat'].find((name) => !existsSync(join(folder, name)));
  if (missing)
    throw new Error(`${folder} has no ${missing}. Unpack hetrec2011-lastfm-2k.zip from grouplens.org there.`);
  return { folder, about: `the listening data in ${folder} (HetRec 2011, from Last.fm)` };
}

async function demo(driver: Driver): Promise<void> {
  const { folder, about } = await chooseData(process.argv[2], driver.home);
  const shown = execa({ env: { MRBRIDGE_HOME: driver.home }, stdio: 'inherit' });
  const timeSteps = async (name: string, run: (args: string[]) => Promise<unknown>): Promise<number> => {
    const places = {
      listening: '/listening',
      artists: join(folder, 'artists.dat'),
      work: `/${name}`,
      output: `/${name}/output`,
    };
    const started = performance.now();
    for (const step of similaritySteps({ program: SIMILARITY_PROGRAM, ...places })) {
      say(`\n== ${step.name}, on ${name === 'stock' ? 'stock Hadoop' : 'the bridge'}`);
      await run(step.args);
    }
    return performance.now() - started;
  };

  say(`Artist similarity on ${about}.\n\n== Starting Hadoop and Kafka`);
  await shown(process.execPath, [CLI, 'cluster', 'up']);
  await driver.must(['fs', '-put', join(folder, 'user_artists.dat'), '/listening']);
  const bridgeMs = await timeSteps('bridge', (args) => shown(process.execPath, [CLI, 'streaming', ...args]));

  say('\n== Starting again with no relay, plugin or daemon, to time stock Hadoop');
  await driver.down();
  await driver.up('--stock');
  const stockMs = await timeSteps('stock', (args) => driver.must([...STOCK_STREAMING, ...args]));

  const same = (await driver.digest('/bridge/output')) === (await driver.digest('/stock/output'));
  if (!same) throw new Error("The bridge's output differs from stock Hadoop's. Please report this.");
  print(`\nNearest artists, from ${about}:\n`);
  print(summarise(Buffer.concat(await driver.parts('/bridge/output')).toString(), ARTISTS_SHOWN));
  print(`mrbridge      ${formatSeconds(bridgeMs)}\nstock Hadoop  ${formatSeconds(stockMs)}`);
  print(`${(stockMs / bridgeMs).toFixed(1)} times as fast, with the same output byte for byte.`);
}

await Driver.inScratchHome('demo', demo).catch((error) => {
  say(messageOf(error));
  process.exitCode = 1;
});
