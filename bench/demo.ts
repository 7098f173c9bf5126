import { existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf } from '../bridge/base/errors.ts';
import { formatSeconds } from '../bridge/base/units.ts';
import { print, say } from '../bridge/cli/output/terminal.ts';
import { writeSample } from '../jobs/artist-similarity/sample.ts';
import { similaritySteps } from '../jobs/artist-similarity/steps.ts';
import { summarise } from '../jobs/artist-similarity/summary.ts';
import { Driver, SIMILARITY_PROGRAM, STOCK_STREAMING } from '../test/harness/driver.ts';

const SEED = 2011;
const ARTISTS_SHOWN = 3;
const TITLE_WIDTH = 60;

async function chooseData(given: string | undefined, home: string): Promise<{ folder: string; about: string }> {
  if (given === undefined) {
    const folder = join(home, 'sample');
    mkdirSync(folder);
    await writeSample(folder, SEED);
    return { folder, about: `a generated sample (seed ${SEED}), in which no artist is real` };
  }
  // npm runs scripts in the package's folder, and says where it was called from.
  const folder = resolve(process.env.INIT_CWD ?? '.', given);
  const missing = ['user_artists.dat', 'artists.dat'].find((name) => !existsSync(join(folder, name)));
  if (missing)
    throw new Error(`${folder} has no ${missing}. Unpack hetrec2011-lastfm-2k.zip from grouplens.org there.`);
  return { folder, about: `the listening data in ${folder} (HetRec 2011, from Last.fm)` };
}

/** One line: what is under way, and then how long it took. */
async function stage(title: string, work: () => Promise<unknown>): Promise<number> {
  process.stderr.write(`  ${title} `.padEnd(TITLE_WIDTH, '.'));
  const started = performance.now();
  await work().catch((error) => {
    say(' failed');
    throw error;
  });
  const ms = performance.now() - started;
  say(formatSeconds(ms).padStart(8));
  return ms;
}

async function demo(driver: Driver): Promise<void> {
  const { folder, about } = await chooseData(process.argv[2], driver.home);
  const timeSteps = async (name: string, command: string[]): Promise<number> => {
    const paths = {
      listening: '/listening',
      artists: join(folder, 'artists.dat'),
      work: `/${name}`,
      output: `/${name}/output`,
    };
    let ms = 0;
    for (const step of similaritySteps({ program: SIMILARITY_PROGRAM, ...paths }))
      ms += await stage(`${name}: ${step.name}`, () => driver.must([...command, ...step.args]));
    return ms;
  };

  say(`Artist similarity on ${about}.`);
  await stage('Starting Hadoop and Kafka, fetched on first use', async () => {
    await driver.up();
    await driver.must(['fs', '-put', join(folder, 'user_artists.dat'), '/listening']);
  });
  const bridgeMs = await timeSteps('mrbridge', ['streaming']);
  await stage('Restarting with no relay, plugin or daemon', () => driver.down().then(() => driver.up('--stock')));
  const stockMs = await timeSteps('stock', STOCK_STREAMING);

  const same = (await driver.digest('/mrbridge/output')) === (await driver.digest('/stock/output'));
  if (!same) throw new Error("The bridge's output differs from stock Hadoop's. Please report this.");
  const times = `mrbridge ${formatSeconds(bridgeMs)}, stock Hadoop ${formatSeconds(stockMs)}`;
  print(`\n${times}: ${(stockMs / bridgeMs).toFixed(1)} times as fast, with the same output.\n`);
  print(summarise(Buffer.concat(await driver.parts('/mrbridge/output')).toString(), ARTISTS_SHOWN).trimEnd());
}

await Driver.inScratchHome('demo', demo).catch((error) => {
  say(messageOf(error));
  process.exitCode = 1;
});
