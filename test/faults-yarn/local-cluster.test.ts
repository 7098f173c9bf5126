import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { getText } from '../../bridge/base/http.ts';
import { eventually, runJob, sharedCluster, startJob } from '../harness/jobs.ts';
import { isExposed, listenersOf } from '../harness/listeners.ts';

const driver = sharedCluster();
/** On two workers, less the ApplicationMaster. */
const TASKS_AT_ONCE = 9;

test.serial('five containers of a bridge job fill a worker, and nothing listens beyond loopback', async (t) => {
  const gate = mkdtempSync(join(driver.home, 'gate-'));
  const job = await startJob(driver, {
    input: Array(TASKS_AT_ONCE).fill('x\n'),
    files: { 'map.sh': `touch ${gate}/$mapreduce_task_id; until [ -e ${gate}/open ]; do sleep 0.2; done; cat\n` },
    properties: { 'mrbridge.shuffle': 'push', 'mrbridge.master.input.mb': 0 },
    args: ['-mapper', 'sh map.sh', '-reducer', 'cat'],
  });
  try {
    await eventually('every map runs', () => readdirSync(gate).length === TASKS_AT_ONCE, 180_000);
    const metrics = new URL('/ws/v1/cluster/metrics?user.name=test', driver.settings['resourcemanager.url']);
    t.like(JSON.parse(await getText(metrics)).clusterMetrics, { containersAllocated: 10, availableVirtualCores: 0 });
    const listeners = listenersOf(driver);
    const count = (name: string) => listeners.filter(({ program }) => program === name).length;
    // A NodeManager has its own port, the localizer's, its pages' and the shuffle's.
    t.deepEqual([count('MRAppMaster'), count('NodeManager')], [3, 8]);
    t.deepEqual(listeners.filter(isExposed), []);
  } finally {
    writeFileSync(join(gate, 'open'), '');
  }
  const { parts, log } = await job.finished();
  t.deepEqual(parts, ['x\t\n'.repeat(TASKS_AT_ONCE)], log);
});

test.serial('a container that outgrows its memory is killed', async (t) => {
  const { exitCode, log } = await runJob(driver, {
    files: { 'hog.cjs': 'const held = Buffer.alloc(400e6, 1); setTimeout(() => console.log(held.length), 60_000);' },
    properties: { 'mrbridge.shuffle': 'stock', 'mapreduce.map.memory.mb': 384, 'mapreduce.map.maxattempts': 1 },
    args: ['-mapper', `${process.execPath} hog.cjs`, '-numReduceTasks', '0'],
  });
  t.is(exitCode, 1, log);
  const workersSaid = [1, 2].map((n) => readFileSync(join(driver.home, 'logs', `nodemanager-${n}.log`), 'utf8'));
  t.regex(workersSaid.join(), /of 384 MB physical memory used.*Killing container/);
});
