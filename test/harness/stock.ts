import { runJob, sharedCluster } from './jobs.ts';

const driver = sharedCluster();
const COUNTERS = [
  'Map input records',
  'Map output records',
  'Map output bytes',
  'Combine input records',
  'Combine output records',
  'Reduce input records',
  'Reduce input groups',
  'Reduce output records',
];

/** Runs a job on stock and in each mode, and compares parts and counters. */
export async function assertSameAsStock(t, spec, modes = ['push', 'pull'], counters = COUNTERS) {
  const run = (mode: string) =>
    runJob(driver, { ...spec, properties: { ...spec.properties, 'mrbridge.shuffle': mode } });
  const [stock, ...bridged] = await Promise.all(['stock', ...modes].map(run));
  t.is(stock.exitCode, 0, stock.log);
  t.true(stock.parts.join('').length > 0);
  for (const [i, job] of bridged.entries()) {
    t.regex(job.log, new RegExp(`Shuffle: ${modes[i]}\\n`));
    t.deepEqual(job.parts, stock.parts, job.log);
    t.deepEqual(counters.map(job.counter), counters.map(stock.counter));
  }
}
