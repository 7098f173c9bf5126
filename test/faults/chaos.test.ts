import test from 'ava';
import { FAULTS } from '../chaos/faults.ts';
import { runTrial } from '../chaos/trial.ts';
import { sharedCluster } from '../harness/jobs.ts';

const SLICE = [
  ['proxy-repeat', 'push'],
  ['proxy-corrupt', 'pull'],
  ['proxy-cut', 'push'],
  ['kill-map-agent', 'pull'],
  ['kill-client-and-daemon', 'pull'],
];

for (const [name, mode] of SLICE) {
  test.serial(`${name}, under ${mode}`, async (t) => {
    const fault = FAULTS.find((candidate) => candidate.name === name);
    t.is(await runTrial(sharedCluster(), { fault, mode, seed: name }), undefined);
  });
}
