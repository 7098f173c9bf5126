import test from 'ava';
import { sharedCluster } from '../harness/jobs.ts';
import { FAULTS } from './faults.ts';
import { type Trial, titleOf } from './plan.ts';
import { runTrial } from './trial.ts';

/** Declares a test on the shared cluster for each of these runs. A fault is given by its name. */
export function testTrials(slice: (Omit<Trial, 'fault' | 'seed'> & { fault: string; seed?: string })[]) {
  for (const given of slice) {
    const trial = { seed: given.fault, ...given, fault: FAULTS.find(({ name }) => name === given.fault) };
    test.serial(titleOf(trial), async (t) => {
      const { passed, account } = await runTrial(sharedCluster(), trial);
      t.true(passed, account);
    });
  }
}
