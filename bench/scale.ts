import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { messageOf } from '../bridge/base/errors.ts';
import { formatBytes, MIB, sum } from '../bridge/base/units.ts';
import { mapLimited } from '../bridge/base/waiting.ts';
import { print } from '../bridge/cli/output/terminal.ts';
import { Driver } from '../test/harness/driver.ts';
import { sortRecords, writeChunks } from '../test/harness/inputs.ts';
import { measure, median, residentBytesOf } from '../test/harness/meter.ts';

const MAX_AGENT_BYTES = 512e6;
const SORT_RECORDS = 5_000_000;
const MAX_SLOWDOWN = 12;
const MAX_MEMORY_GROWTH = 1.15;

/** Returns what it measured, and throws if a bound or a result is wrong. */
type Check = (driver: Driver) => Promise<string>;

function expect(holds: boolean, otherwise: string): void {
  if (!holds) throw new Error(otherwise);
}

let jobsRun = 0;

/** Runs one job and returns its output folder, with a description of what it took. */
async function job(
  driver: Driver,
  args: string[],
): Promise<{ output: string; log: string; seconds: number; took: string }> {
  const output = `/scale/out-${jobsRun++}`;
  let log = '';
  const { seconds, agentPeakBytes } = await measure(driver.home, async () => {
    log = (await driver.must(['streaming', ...args, '-output', output])).stderr;
  });
  expect(agentPeakBytes <= MAX_AGENT_BYTES, `an agent reached ${formatBytes(agentPeakBytes)}`);
  return { output, log, seconds, took: `${seconds.toFixed(1)} s, largest agent ${formatBytes(agentPeakBytes)}` };
}

async function outputOf(driver: Driver, output: string): Promise<string> {
  return Buffer.concat(await driver.parts(output)).toString();
}

/** The input is the benchmark's, once and then ten times over. Each reducer checks its order and counts its lines. */
const tenfoldSort: Check = async (driver) => {
  const file = join(driver.home, 'records');
  await writeChunks(file, sortRecords(SORT_RECORDS));
  await driver.must(['fs', '-put', file, '/scale/records']);
  rmSync(file);
  const sort = async (times: number): Promise<{ seconds: number; took: string }> => {
    const inputs = Array.from({ length: times }, () => ['-input', '/scale/records']).flat();
    const reducer = ['-reducer', 'sort -c -s -k1,1', '-cmdenv', 'LC_ALL=C', '-numReduceTasks', '2'];
    const result = await job(driver, [...inputs, '-mapper', 'cat', ...reducer]);
    expect(
      result.log.includes(`Reduce input records=${times * SORT_RECORDS}\n`),
      'the reducers did not get every record',
    );
    return result;
  };
  const [once, tenfold] = [await sort(1), await sort(10)];
  const slowdown = tenfold.seconds / once.seconds;
  const report = `500 MB: ${once.took}; 5 GB: ${tenfold.took}; ${slowdown.toFixed(1)} times as long`;
  expect(slowdown <= MAX_SLOWDOWN, report);
  return report;
};

const oneKey: Check = async (driver) => {
  const mapper = `sh -c 'cat >/dev/null; seq -f "key\t%.0f" 50000000'`;
  const reducer = `awk '{ total += $2 } END { printf "%d %.0f\\n", NR, total }'`;
  const { output, took } = await job(driver, [
    '-D',
    'mapred.map.tasks=1',
    '-input',
    '/scale/seed',
    '-mapper',
    mapper,
    '-reducer',
    reducer,
  ]);
  expect((await outputOf(driver, output)) === '50000000 1250000025000000\t\n', 'the count or the sum is wrong');
  return took;
};

/** Three of them, one from each map, so that the reducer has several in its merge at once. */
const hugeRecords: Check = async (driver) => {
  const mapper = `sh -c 'cat >/dev/null; printf "big\\t"; head -c ${100 * MIB} /dev/zero | tr "\\0" x; echo'`;
  const inputs = [1, 2, 3].flatMap(() => ['-input', '/scale/seed']);
  const { output, took } = await job(driver, [
    '-D',
    'mapred.map.tasks=1',
    ...inputs,
    '-mapper',
    mapper,
    '-reducer',
    'md5sum',
  ]);
  const digest = createHash('md5');
  for (let i = 0; i < 3; i++)
    digest
      .update('big\t')
      .update(Buffer.alloc(100 * MIB, 'x'))
      .update('\n');
  expect((await outputOf(driver, output)) === `${digest.digest('hex')}  -\t\n`, 'the digest is wrong');
  return took;
};

/** Lines with no separator. Two fit, one in memory and one on disk; under push, a third is refused. */
const hugeKeys: Check = async (driver) => {
  const mapper = `sh -c 'cat >/dev/null; head -c ${100 * MIB} /dev/zero | tr "\\0" x; echo'`;
  const args = (maps: number): string[] => [
    ...['-D', 'mapred.map.tasks=1', '-D', 'mapred.reduce.max.attempts=1', '-mapper', mapper, '-reducer', 'wc -c'],
    ...Array.from({ length: maps }, () => ['-input', '/scale/seed']).flat(),
  ];
  const { output, took } = await job(driver, args(2));
  expect((await outputOf(driver, output)) === `${2 * (100 * MIB + 2)}\t\n`, 'the size is wrong');
  const refusal = await job(driver, ['-D', 'mrbridge.shuffle=push', ...args(3)]).then(() => '', messageOf);
  expect(/keys that this reducer must compare/.test(refusal), `three were not refused: ${refusal}`);
  return took;
};

const manyTasks: Check = async (driver) => {
  await driver.write('/scale/lines/a', Array.from({ length: 200 }, (_, i) => `${i}\n`).join(''));
  const format = ['-inputformat', 'org.apache.hadoop.mapred.lib.NLineInputFormat'];
  const programs = ['-mapper', "sh -c 'cat >/dev/null; seq 500'", '-reducer', 'uniq -c', '-numReduceTasks', '50'];
  const { output, log, took } = await job(driver, ['-input', '/scale/lines', ...format, ...programs]);
  const counts = (await outputOf(driver, output))
    .trim()
    .split('\n')
    .map((line) => line.trim().split(' ').map(Number));
  expect(/Launched map tasks=2\d\d\n/.test(log), 'there were not 200 maps');
  expect(
    counts.length === 500 && counts.every(([n]) => n === 200) && sum(counts.map(([, key]) => key)) === 125_250,
    'the counts are wrong',
  );
  return took;
};

async function echoJob(driver: Driver, n: number): Promise<void> {
  const { output } = await job(driver, [
    '-D',
    'mapred.map.tasks=1',
    '-input',
    '/scale/seed',
    '-mapper',
    `sed s/seed/job${n}/`,
    '-reducer',
    'cat',
  ]);
  expect((await outputOf(driver, output)) === `job${n}\t\n`, `job ${n} has another's output`);
}

const tenAtOnce: Check = async (driver) => {
  const { seconds } = await measure(driver.home, () =>
    Promise.all(Array.from({ length: 10 }, (_, n) => echoJob(driver, n))),
  );
  return `${seconds.toFixed(1)} s`;
};

/** The first fifty let the heap find its size. */
const flatMemory: Check = async (driver) => {
  const names = ['daemon', 'relay-1'];
  const pids = names.map((name) => driver.service(name).pid);
  const samples = await mapLimited([...Array(200).keys()], 3, (n) =>
    echoJob(driver, n).then(() => pids.map(residentBytesOf)),
  );
  const reports = names.map((name, i) => {
    const [early, late] = [samples.slice(50, 100), samples.slice(150)].map((part) =>
      median(part.map((sample) => sample[i])),
    );
    const report = `${name}: ${formatBytes(early)} over jobs 51-100, ${formatBytes(late)} over jobs 151-200`;
    expect(late > 0 && late <= early * MAX_MEMORY_GROWTH, report);
    return report;
  });
  return reports.join('; ');
};

const CHECKS: Record<string, Check> = {
  'huge-records': hugeRecords,
  'huge-keys': hugeKeys,
  'one-key': oneKey,
  'many-tasks': manyTasks,
  'ten-at-once': tenAtOnce,
  'tenfold-sort': tenfoldSort,
  'flat-memory': flatMemory,
};

const { only } = new Command('npm run scale --')
  .option('--only <pattern>', `some of ${Object.keys(CHECKS).join(', ')}`, '')
  .parse()
  .opts();
const chosen = Object.entries(CHECKS).filter(([name]) => new RegExp(only).test(name));
let failed = 0;
await Driver.inScratchHome('scale', async (driver) => {
  await driver.up();
  await driver.write('/scale/seed/a', 'seed\n');
  for (const [name, check] of chosen) {
    try {
      print(`ok   ${name}: ${await check(driver)}`);
    } catch (error) {
      failed++;
      print(`FAIL ${name}: ${messageOf(error)}`);
    }
  }
});
print(`${chosen.length - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 || chosen.length === 0 ? 1 : 0;
