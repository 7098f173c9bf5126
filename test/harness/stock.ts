import { runJob, sharedCluster } from './jobs.ts';
import { condensed, stockAnswer } from './recorded.ts';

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

const answerOf = ({ parts, counter }) => ({ parts, counters: COUNTERS.map(counter) });

/** Runs a job in each mode, and compares parts and counters with stock's. `isRepeatable` if any cluster gives those. */
export async function assertSameAsStock(t, spec, modes = ['push', 'pull'], { isRepeatable = true } = {}) {
  const run = (mode: string) =>
    runJob(driver, { ...spec, properties: { ...spec.properties, 'mrbridge.shuffle': mode } });
  const ask = async () => {
    const job = await run('stock');
    t.is(job.exitCode, 0, job.log);
    t.regex(job.log, /Shuffle: stock/);
    t.true(job.parts.join('').length > 0);
    return answerOf(job);
  };
  const [stock, ...bridged] = await Promise.all([
    isRepeatable ? stockAnswer(t, driver, spec, ask) : ask(),
    ...modes.map(run),
  ]);
  for (const [i, job] of bridged.entries()) {
    t.regex(job.log, new RegExp(`Shuffle: ${modes[i]}\\n`));
    t.deepEqual(isRepeatable ? condensed(answerOf(job)) : answerOf(job), stock, job.log);
  }
}
