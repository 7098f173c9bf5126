import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../bridge/base/errors.ts';
import { pause, retry, withDeadline } from '../../bridge/base/waiting.ts';
import { connectMaster } from '../../bridge/config/master.ts';
import type { Driver } from '../harness/driver.ts';
import { EXPECTED_PARTS, type GatedJob, type Phase, startGatedJob } from '../harness/gated-job.ts';
import { eventually, leftovers } from '../harness/jobs.ts';
import { agentsOf } from '../harness/meter.ts';
import type { Fault } from './faults.ts';
import { FaultyProxy } from './proxy.ts';

export interface Trial {
  fault: Fault;
  mode: 'push' | 'pull';
  seed: string;
}

/** A job that has neither ended nor failed by then has hung. */
const HANG_MS = 120_000;

export function seededRandom(seed: string) {
  let draws = 0;
  return () => createHash('sha256').update(`${seed}/${draws++}`).digest().readUInt32BE(0) / 2 ** 32;
}

const masterState = (driver: Driver, job: string) => connectMaster(driver.settings).stateOf(job);

async function judge(driver: Driver, job: GatedJob, fault: Fault) {
  const { exitCode, stderr } = await job.client;
  // A killed client leaves its job running, as Hadoop's does.
  await eventually('the job ends', async () => (await masterState(driver, job.id())) !== 'running', HANG_MS);
  const { parts, marked } = await retry({ retryTimeoutMs: 10_000 }, job.finished);
  const succeeded = marked || exitCode === 0 || (await masterState(driver, job.id())) === 'succeeded';
  if (succeeded && !(marked && isDeepStrictEqual(parts, EXPECTED_PARTS)))
    throw new Error(`WRONG OUTPUT: ${JSON.stringify(parts)}`);
  if (fault.fatal) {
    if (succeeded || !fault.fatal(driver).test(stderr))
      throw new Error(`it should have failed and named the cause:\n${stderr}`);
  } else if (!succeeded || (exitCode !== 0 && !fault.name.startsWith('kill-client')))
    throw new Error(`it should have recovered:\n${stderr}`);
}

/** Runs one job under one fault. Returns what went wrong, or undefined. The cluster is whole again afterwards. */
export async function runTrial(driver: Driver, { fault, mode, seed }: Trial): Promise<string | undefined> {
  const random = seededRandom(seed);
  const phase: Phase = fault.phase ?? (random() < 0.7 ? 'map' : 'reduce');
  const proxy = new FaultyProxy(random);
  const routes = fault.disturbance && {
    'mrbridge.kafka.brokers': await proxy.kafka(Number(driver.settings['kafka.brokers'][0].split(':')[1])),
    'mrbridge.hdfs.url': await proxy.webHdfs(driver.settings['hdfs.url']),
  };
  // Small buffers make several segments a map, and send the reducers to their disks.
  const buffers = { 'mrbridge.map.buffer.mb': 2, 'mrbridge.reduce.buffer.mb': 3 };
  const job = await startGatedJob(driver, phase, { properties: { 'mrbridge.shuffle': mode, ...buffers, ...routes } });
  let problem: string | undefined;
  try {
    await job.reachGate();
    await pause(random() * 300);
    if ((await masterState(driver, job.id())) !== 'running') throw new Error('the job ended before the fault');
    proxy.disturbance = fault.disturbance;
    const heal = await fault.strike?.({ driver, job, outageMs: 1000 + random() * 6000 });
    job.open();
    const healed = heal?.();
    await withDeadline(HANG_MS, undefined, () => judge(driver, job, fault)).finally(() => healed);
    if (fault.disturbance && proxy.strikes === 0) throw new Error('the proxy never struck');
  } catch (error) {
    problem = `${messageOf(error)}\n${job.client.log()}`;
    job.open();
    job.client.kill('SIGINT');
  }
  proxy.close();
  await driver.up();
  await eventually(
    'nothing is left behind',
    async () => [...(await leftovers(driver)), ...agentsOf(driver.home)].length === 0,
    90_000,
  ).catch((error) => {
    problem ??= messageOf(error);
  });
  await driver.hdfs.remove(job.output.replace(/\/out$/, ''));
  return problem;
}
