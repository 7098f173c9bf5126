import { setTimeout as sleep } from 'node:timers/promises';
import test from 'ava';
import { sharedCluster } from '../harness/jobs.ts';
import { startMapEffects } from '../harness/map-effects.ts';

const driver = sharedCluster();

test('a reducer sees the count of a map that reports its end long after its tag', async (t) => {
  const job = await startMapEffects(driver, 'Java', { 'report.delay.ms': 4000 });
  // Its agent has only just started.
  await sleep(1000);
  job.open();
  const { parts, log } = await job.finished();
  t.regex(log, /Shuffle: auto/);
  t.deepEqual(parts, ['early\t2\nlate\t2\n'], log);
});
