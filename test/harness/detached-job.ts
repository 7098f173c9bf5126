import type { Driver } from './driver.ts';
import { eventually } from './jobs.ts';
import { startSkewedJob } from './skewed-job.ts';

export async function statusOf(driver: Driver, job: string) {
  return JSON.parse((await driver.must(['job', 'status', job, '--json'])).stdout);
}

/** A job fails with no client, and all that a scheduler needs can still be had. */
export async function detachedFailure(t, driver: Driver) {
  const job = await startSkewedJob(driver, { command: ['streaming', '--detach'] });
  const { exitCode, stdout: id, stderr } = await job.client;
  t.is(exitCode, 0, stderr);
  t.regex(id, /^job_\d+_\d+$/);
  const waiting = driver.run(['job', 'wait', id, '--json']);
  await job.untilWaiting(2);
  job.open(0);
  await job.untilWaiting(3);
  await eventually('the first failure is explained', async () => (await statusOf(driver, id)).failure);
  const status = await statusOf(driver, id);
  t.like(status, { state: 'running', title: 'cat → sh red.sh', attempts: { failed: 1 }, progress: { map: 1 } });
  t.regex(status.diagnosis, /ran out of memory[\s\S]*MemoryError/);

  job.open(1);
  const ended = await waiting;
  const result = JSON.parse(ended.stdout);
  t.is(ended.exitCode, 1, ended.stderr);
  t.like(result, { job: id, state: 'failed', exitCode: 1 });
  t.regex(result.diagnosis.stderr, /MemoryError/);
  return result;
}
