import { Command } from 'commander';
import { messageOf } from '../../bridge/base/errors.ts';
import { formatSeconds } from '../../bridge/base/units.ts';
import { mapLimited } from '../../bridge/base/waiting.ts';
import { wholeNumber } from '../../bridge/cli/options.ts';
import { DEFAULT_VERSION } from '../../bridge/hadoop/versions.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';
import { Driver, TEST_SETTINGS } from '../harness/driver.ts';
import { startTestCluster } from '../harness/shape.ts';
import { FAULTS } from './faults.ts';
import { batchesOf, planTrials, type Trial, titleOf } from './plan.ts';
import { awaitCleanUp, remainsOn, runTrial } from './trial.ts';

const command = new Command('npm run chaos --')
  .option('--hadoop <version>', 'the release to run', DEFAULT_VERSION)
  .option('--seed <seed>', 'decides the jobs, and the order, phases and timing of the faults', '1')
  .option('--runs <n>', 'the number of the last run (default: one for each fault)', wholeNumber(1, 10_000))
  .option('--from <n>', 'the number of the first, to resume a suite or repeat a run', wholeNumber(1, 10_000), 1)
  .option('--only <pattern>', 'only the faults whose names match this regular expression', '')
  .option('--java', 'only Java jobs, where the fault allows one')
  .option('--at-once <n>', 'runs side by side, for faults that strike only their own job', wholeNumber(1, 8), 3)
  .parse();
const { hadoop, seed, runs, from, only, java, atOnce } = command.opts();

const { family } = profileOf(hadoop);
const known = FAULTS.filter((fault) => (fault.family ?? family) === family);
const faults = known.filter(({ name }) => new RegExp(only).test(name));
if (faults.length === 0) command.error(`No fault matches. There are: ${known.map(({ name }) => name).join(', ')}`);
const trials = planTrials(faults, seed, runs ?? faults.length, java).slice(from - 1);

const since = (start: number) => formatSeconds(performance.now() - start);
const started = performance.now();
const failed: string[] = [];
let isClean = true;

async function runTrials(driver: Driver) {
  /** Of the running cluster. Undefined when it is to start anew. */
  let brokers: number | undefined;

  async function restart(count: number) {
    const start = performance.now();
    await driver.down();
    await startTestCluster(driver, { version: hadoop, brokers: count, slots: Math.max(2, atOnce) });
    brokers = count;
    console.log(`Hadoop ${hadoop} is up, and Kafka on ${count} (${since(start)})`);
  }

  async function run(trial: Trial, beside: boolean) {
    const start = performance.now();
    const { passed, account } = await runTrial(driver, trial, { beside }).catch((error) => ({
      passed: false,
      account: messageOf(error),
    }));
    console.log(`${passed ? 'ok  ' : 'FAIL'} ${trial.seed} ${titleOf(trial)} (${since(start)}): ${account}`);
    if (!passed) failed.push(trial.seed);
    return passed;
  }

  for (const batch of batchesOf(trials)) {
    const needed = batch[0].fault.brokers ?? 1;
    if (needed !== brokers) await restart(needed);
    const beside = batch.length > 1 && atOnce > 1;
    const passed = (await mapLimited(batch, atOnce, (trial) => run(trial, beside))).every(Boolean);
    // A failed run may have left a job that holds the workers.
    if (!passed) brokers = undefined;
    else if (beside && failed.length === 0) {
      await awaitCleanUp(() => remainsOn(driver)).catch((error) => {
        console.log(`FAIL ${batch[0].seed} to ${batch.at(-1).seed}: ${messageOf(error)}`);
        isClean = false;
      });
    }
  }
}

await Driver.inScratchHome('chaos', runTrials, TEST_SETTINGS);
const which = failed.length > 0 ? ` (${failed.join(', ')})` : '';
console.log(`${trials.length - failed.length} passed, ${failed.length} failed${which}, in ${since(started)}`);
process.exitCode = failed.length === 0 && isClean ? 0 : 1;
