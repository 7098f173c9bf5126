// The page against a real cluster of either family. It stops every service, so it runs last on its cluster.

import { existsSync, mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { until } from '../../bridge/base/waiting.ts';
import { inChromium, openDashboard, reads } from '../harness/browser.ts';
import { eventually, lines, sharedCluster, startJob } from '../harness/jobs.ts';
import { crash } from '../harness/signals.ts';

const driver = sharedCluster();
const REDUCERS = 6;

test.after.always(() => driver.up());

/** The first three reducers end. Each of the others reads its input, says so, and waits. */
async function startHalfDoneJob(shuffle: string) {
  const gate = mkdtempSync(join(driver.home, 'gate-'));
  const partition = '${mapreduce_task_partition:-$mapred_task_partition}';
  const job = await startJob(driver, {
    input: [lines(600, (n) => `key${n}`)],
    files: {
      'reduce.sh': `cat; for n in 1 2 3; do mkdir ${gate}/done-$n 2>/dev/null && exit; done
        touch ${gate}/waiting-${partition}; until [ -e ${gate}/open ]; do sleep 0.2; done`,
    },
    properties: {
      'mrbridge.shuffle': shuffle,
      'mrbridge.group': 'never',
      'mapred.reduce.tasks.speculative.execution': false,
      // One at a time on YARN, so that Hadoop's own figure for all of them stays below two thirds.
      'mapreduce.job.running.reduce.limit': 1,
    },
    args: ['-mapper', 'cat', '-reducer', 'sh reduce.sh', '-numReduceTasks', String(REDUCERS)],
  });
  const waiting = () => readdirSync(gate).filter((name) => name.startsWith('waiting')).length;
  await eventually('half of the reducers have ended', () => existsSync(join(gate, 'done-3')) && waiting() > 0, 240_000);
  return { ...job, waiting, open: () => writeFileSync(join(gate, 'open'), '') };
}

for (const shuffle of ['auto', 'stock']) {
  inChromium(`under ${shuffle}, the reduce figure follows the reducers that have finished`, async (t) => {
    const job = await startHalfDoneJob(shuffle);
    t.teardown(job.open);
    const { page } = await openDashboard(t, driver, job.id());
    const figureIn = (text: string) => Number([...text.matchAll(/reduce (\d+)%/g)].at(-1)?.[1]);
    const figures = async () => [figureIn(await page.innerText('#facts')), figureIn(job.client.log())];
    await until(60_000, async () => (await figures()).every((each) => each >= 50), 100);
    const shown = await figures();
    const most = Math.min(99, Math.ceil((100 * (3 + job.waiting())) / REDUCERS));
    t.true(
      shown.every((each) => each >= 50 && each <= most),
      `${shown} with ${job.waiting()} waiting`,
    );
    job.open();
    t.is((await job.finished()).exitCode, 0);
  });
}

inChromium('the page names each service that stops, as cluster status does', async (t) => {
  const status = async () => JSON.parse((await driver.must(['cluster', 'status', '--json'])).stdout);
  const { page } = await openDashboard(t, driver);
  await reads(t, page, '#status', /All is well/);
  const services = (await status()).services.map(({ name }) => name).filter((name) => name !== 'daemon');
  // The workers' own services go first, since nothing else tells of their loss for minutes.
  const isWorkers = (name: string) => Number(/^(tasktracker|nodemanager|datanode)/.test(name));
  for (const service of services.sort((a, b) => isWorkers(b) - isWorkers(a))) {
    crash(driver, service);
    await eventually(`${service} has gone`, () => driver.service(service).pid === null);
    const { stopped } = await status();
    t.true(stopped.includes(service));
    await reads(t, page, '#health', new RegExp(`Not running: ${stopped.join(', ')}\\. `));
    t.regex(await page.innerText('#status'), /\d problem/);
  }
  // These need no list of processes, so an attached cluster has them too.
  for (const trouble of [/The NameNode does not answer/, /The master has not answered/, /cannot reach Kafka/])
    await reads(t, page, '#health', trouble);
  await driver.up();
  await reads(t, page, '#status', /All is well/, 120_000);
});
