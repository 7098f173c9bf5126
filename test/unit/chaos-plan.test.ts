import test from 'ava';
import { FAULTS } from '../chaos/faults.ts';
import { batchesOf, planTrials, titleOf } from '../chaos/plan.ts';

const plan = (runs: number) => planTrials(FAULTS, '1', runs);

test('a run is the same however many follow it, so that a suite can be resumed', (t) => {
  t.deepEqual(plan(200).slice(0, 70), plan(70));
  t.notDeepEqual(planTrials(FAULTS, '2', 70).map(titleOf), plan(70).map(titleOf));
});

test('the first round has every fault, and in time each meets every mode that it allows', (t) => {
  t.is(new Set(plan(FAULTS.length).map(({ fault }) => fault.name)).size, FAULTS.length);
  const trials = plan(7 * FAULTS.length);
  for (const each of FAULTS) {
    const modes = new Set(trials.filter(({ fault }) => fault === each).map(({ mode }) => mode));
    t.deepEqual([...modes].sort(), each.mode ? [each.mode] : ['auto', 'pull', 'push'], each.name);
  }
});

test('a fault that strikes the cluster has it to itself', (t) => {
  const batches = batchesOf(plan(200));
  const shared = batches.filter((batch) => batch.length > 1).flat();
  t.deepEqual(batches.flat(), plan(200));
  t.true(shared.length > 0 && shared.every(({ fault }) => fault.own));
});
