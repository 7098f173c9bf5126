import { Command } from 'commander';
import { formatSeconds } from '../../bridge/base/units.ts';
import { wholeNumber } from '../../bridge/cli/options.ts';
import { Driver } from '../harness/driver.ts';
import { TEST_CLUSTER } from '../harness/shape.ts';
import { BROKER_GONE, FAULTS } from './faults.ts';
import { runTrial, seededRandom, type Trial } from './trial.ts';

const command = new Command('npm run chaos --')
  .option('--seed <seed>', 'decides the order, phases and timing of the faults', '1')
  .option('--runs <n>', 'how many jobs to run', wholeNumber(1, 10_000), FAULTS.length)
  .option('--only <pattern>', 'only the faults whose names match this regular expression', '')
  .option('--java', 'run Java jobs, some with a comparator of its own')
  .parse();
const { seed, runs, only, java } = command.opts();

const matches = ({ name }: { name: string }) => new RegExp(only).test(name);
const random = seededRandom(seed);
const deck = FAULTS.filter(matches)
  .map((fault) => ({ fault, place: random() }))
  .sort((a, b) => a.place - b.place);
if (deck.length === 0 && !matches(BROKER_GONE))
  command.error(`No fault matches. There are: ${FAULTS.map(({ name }) => name).join(', ')}`);

/** Every fault comes up in turn, under the other mode each time round. The long ones come every third time. */
function* dealt() {
  for (let round = 0; ; round++) {
    for (const [place, { fault }] of deck.entries())
      if (!fault.long || round % 3 === 0) yield { fault, turn: round + place };
    if (deck.length === 0) yield { fault: BROKER_GONE, turn: round };
  }
}

const dealer = dealt();
const trials = Array.from({ length: runs }, (_, i): Trial => {
  const { fault, turn } = dealer.next().value;
  const last = i === runs - 1 && runs > deck.length && matches(BROKER_GONE);
  const mode = fault.mode ?? (turn % 2 === 0 ? 'push' : 'pull');
  const variant = java && (random() < 0.5 ? 'java' : 'comparator');
  return { fault: last ? BROKER_GONE : fault, mode, variant, seed: `${seed}/${i}` };
});

let failed = 0;
await Driver.inScratchHome('chaos', async (driver) => {
  for (const brokers of new Set(trials.map(({ fault }) => fault.brokers ?? 1))) {
    await driver.down();
    await driver.up(...TEST_CLUSTER, '--brokers', String(brokers));
    for (const trial of trials.filter(({ fault }) => (fault.brokers ?? 1) === brokers)) {
      const started = performance.now();
      const problem = await runTrial(driver, trial);
      if (problem) failed++;
      const took = formatSeconds(performance.now() - started);
      console.log(
        `${problem ? 'FAIL' : 'ok  '} ${trial.seed} ${trial.fault.name}, ${trial.mode} (${took})${problem ? `: ${problem}` : ''}`,
      );
    }
  }
});
console.log(`${trials.length - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
