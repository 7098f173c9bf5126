import test from 'ava';
import { FAULTS } from '../chaos/faults.ts';
import { runTrial } from '../chaos/trial.ts';
import { sharedCluster } from '../harness/jobs.ts';

const SLICE = [
  ['proxy-repeat', 'push', 'plain'],
  ['proxy-corrupt', 'pull', 'plain'],
  ['proxy-cut', 'push', 'plain'],
  ['kill-map-agent', 'pull', 'scattered'],
  ['kill-client-and-daemon', 'pull', 'plain'],
  ['kill-datanode', 'pull', 'plain'],
  ['forge-an-end', 'push', 'plain'],
  ['lose-file', 'pull', 'scattered'],
  ['lose-bytes', 'pull', 'balanced'],
  ['lose-frames', 'push', 'plain'],
  ['lose-tag', 'pull', 'scattered'],
  ['lose-topic', 'push', 'scattered'],
  ['kill-map-agent', 'push', 'java'],
  ['kill-reducer', 'pull', 'comparator'],
  ['lose-file', 'pull', 'comparator'],
  ['lose-frames', 'push', 'java'],
];

for (const [name, mode, variant] of SLICE) {
  test.serial(`${name}, under ${mode}, ${variant}`, async (t) => {
    const fault = FAULTS.find((candidate) => candidate.name === name);
    t.is(await runTrial(sharedCluster(), { fault, mode, variant, seed: name }), undefined);
  });
}
