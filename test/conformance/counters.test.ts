import { readFileSync } from 'node:fs';
import test from 'ava';
import { packagePath } from '../../bridge/base/paths.ts';
import { buildJavaJobs } from '../harness/java-job.ts';
import { writeInput } from '../harness/java-parity.ts';
import { lines, runJob, sharedCluster } from '../harness/jobs.ts';

const driver = sharedCluster();
const INPUT = [0, 1].map((map) => lines(500, (n) => `w${n % 37} m${map}`));
/** Hadoop has these only if it has killed an attempt, which is a matter of timing. */
const BY_CHANCE = /Killed (map|reduce) tasks/;
/** So is which of these a map counts under, and they are added up. */
const LOCALITY = /(Data-local|Rack-local|Other local) map/;
const PLAIN = {
  'mapred.reduce.tasks': 2,
  'mapred.map.tasks.speculative.execution': false,
  'mapred.reduce.tasks.speculative.execution': false,
};

const manual = readFileSync(packagePath('docs', 'compatibility.md'), 'utf8');
/** Counters and groups in the first column of the manual's table. A star stands for any text. */
const LISTED = [.../## Counters\n(.*?)\n## /s.exec(manual)[1].matchAll(/^\|(.*?)\|/gm)]
  .flatMap(([, cell]) => cell.match(/(?<=`)[A-Z][^`]*(?=`)/g) ?? [])
  .map((name) => new RegExp(`(^|: )${name.replace(/[()]/g, '\\$&').replaceAll('*', '.*')}(:|$)`));

async function countersOf(job, shuffle: string) {
  const properties = { ...PLAIN, 'mrbridge.shuffle': shuffle, ...job.properties };
  const { id, log, exitCode } = await runJob(driver, { ...job, properties });
  if (exitCode !== 0 || !log.includes(`Shuffle: ${shuffle}`)) throw new Error(log);
  const { counters } = JSON.parse((await driver.must(['job', 'status', id, '--json'])).stdout);
  const totals = new Map<string, number>();
  for (const [group, values] of Object.entries(counters)) {
    for (const [name, value] of Object.entries(values)) {
      const whole = `${group.trim()}: ${name.trim().replace(LOCALITY, 'Placed map')}`;
      totals.set(whole, value + (totals.get(whole) ?? 0));
    }
  }
  return totals;
}

async function assertStocksCounters(t, job, bridged = [{}]) {
  const [stock, ...others] = await Promise.all([
    countersOf(job, 'stock'),
    ...bridged.map((properties) => countersOf({ ...job, properties }, 'auto')),
  ]);
  const expected = [...stock].filter(([name]) => !BY_CHANCE.test(name));
  const same = expected.filter(([name]) => !LISTED.some((listed) => listed.test(name)));
  t.true(same.length >= 10, String(same));
  for (const counters of others) {
    t.deepEqual(
      expected.map(([name]) => name).filter((name) => !counters.has(name)),
      [],
    );
    t.deepEqual(Object.fromEntries(same.map(([name]) => [name, counters.get(name)])), Object.fromEntries(same));
  }
}

test("a streaming job has all of stock's counters, and their values unless the manual lists them", async (t) => {
  const args = ['-input', await writeInput(driver, ...INPUT), '-mapper', 'cat', '-reducer', 'uniq -c'];
  const alone = { 'mrbridge.group': 'never' };
  await assertStocksCounters(t, { input: [], args }, [alone, { ...alone, 'mrbridge.master.input.mb': 0 }]);
});

test('so has a Java job', async (t) => {
  const jar = await buildJavaJobs(driver.settings['hadoop.version']);
  const args = ['none', await writeInput(driver, ...INPUT)];
  await assertStocksCounters(t, { input: [], isJava: true, command: ['hadoop', 'jar', jar, 'Mistakes'], args });
});
