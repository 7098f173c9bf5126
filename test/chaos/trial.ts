import { createHash } from 'node:crypto';
import { messageOf } from '../../bridge/base/errors.ts';
import { pause, retry, withDeadline } from '../../bridge/base/waiting.ts';
import { LocalCluster } from '../../bridge/cluster/local/cluster.ts';
import { connectMaster } from '../../bridge/config/hadoop.ts';
import type { Driver } from '../harness/driver.ts';
import { type GatedJob, type Phase, startGatedJob } from '../harness/gated-job.ts';
import { eventually, leftovers } from '../harness/jobs.ts';
import { agentsOf } from '../harness/meter.ts';
import type { Fault } from './faults.ts';
import { FaultyProxy } from './proxy.ts';

export interface Trial {
  fault: Fault;
  mode: 'push' | 'pull';
  seed: string;
  /**
   * Whether its mapper is nondeterministic, and whether it is balanced too; by default the seed chooses among those.
   * Or it is a Java job, perhaps with a comparator of its own.
   */
  variant?: 'plain' | 'scattered' | 'balanced' | 'java' | 'comparator';
}

/** A job that has neither ended nor failed by then has hung. */
const HANG_MS = 180_000;
/** For a long outage: the retry timeout, and a pause that outlasts both it and the deadline of any one request. */
const SHORT_TIMEOUT_S = 3;
const LONG_OUTAGE_MS = 24_000;

export function seededRandom(seed: string) {
  let draws = 0;
  return () => createHash('sha256').update(`${seed}/${draws++}`).digest().readUInt32BE(0) / 2 ** 32;
}

const masterState = (driver: Driver, job: string) =>
  retry({ retryTimeoutMs: LONG_OUTAGE_MS }, () => connectMaster(driver.settings).stateOf(job));

/** Hadoop cannot take back a reducer that committed before the loss was found, so only a new job can be right. */
const TOO_LATE = /Shuffle: stock \(.*wrote other records when it ran again, after a reducer had used the first/;

async function judge(driver: Driver, job: GatedJob, fault: Fault, scattered: boolean) {
  const { exitCode, stderr } = await job.client;
  // A killed client leaves its job running, as Hadoop's does.
  await eventually('the job ends', async () => (await masterState(driver, job.id())) !== 'running', HANG_MS);
  const { parts, marked } = await retry({ retryTimeoutMs: 10_000 }, job.finished);
  const succeeded = marked || exitCode === 0 || (await masterState(driver, job.id())) === 'succeeded';
  if (succeeded && !(marked && job.isRight(parts)))
    throw new Error(`WRONG OUTPUT: ${JSON.stringify(parts).slice(0, 200)}`);
  if (/Shuffle: stock/.test(stderr) && !(scattered && fault.recomputes && TOO_LATE.test(stderr)))
    throw new Error('it fell back');
  if (fault.recomputes && !job.started().some((attempt) => /_m_00000[01]_[1-9]/.test(attempt)))
    throw new Error('no map ran again');
  if (fault.mayFail?.test(stderr)) return;
  if (fault.fatal) {
    if (succeeded || !fault.fatal(driver).test(stderr))
      throw new Error(`it should have failed and named the cause:\n${stderr}`);
  } else if (!succeeded || (exitCode !== 0 && !fault.name.startsWith('kill-client')))
    throw new Error(`it should have recovered:\n${stderr}`);
}

/** Runs one job under one fault. Returns what went wrong, or undefined. The cluster is whole again afterwards. */
export async function runTrial(driver: Driver, { fault, mode, seed, variant }: Trial): Promise<string | undefined> {
  const random = seededRandom(seed);
  const phase: Phase = fault.phase ?? (random() < 0.7 ? 'map' : 'reduce');
  const proxy = new FaultyProxy(random);
  const routes = fault.disturbance && {
    'mrbridge.kafka.brokers': await proxy.kafka(Number(driver.settings['kafka.brokers'][0].split(':')[1])),
    'mrbridge.hdfs.url': await proxy.webHdfs(driver.settings['hdfs.url']),
  };
  // Small buffers make several segments a map, and send the reducers to their disks.
  const buffers = { 'mrbridge.map.buffer.mb': 2, 'mrbridge.reduce.buffer.mb': 3 };
  const kind = variant ?? ['plain', 'scattered', 'balanced'][Math.floor(random() * 3)];
  const properties = {
    ...{ 'mrbridge.shuffle': fault.mode ?? mode, 'mrbridge.balance': kind === 'balanced' },
    ...(fault.long && { 'mrbridge.retry.timeout.seconds': SHORT_TIMEOUT_S }),
    ...(kind === 'comparator' && { 'mapred.output.key.comparator.class': 'Gated$OwnOrder', 'io.sort.mb': 1 }),
    ...{ ...buffers, ...routes, ...fault.properties },
  };
  const [scattered, isJava] = [['scattered', 'balanced'].includes(kind), ['java', 'comparator'].includes(kind)];
  const job = await startGatedJob(driver, phase, { properties, scattered, isJava });
  let problem: string | undefined;
  try {
    await job.reachGate();
    await pause(random() * 300);
    if ((await masterState(driver, job.id())) !== 'running') throw new Error('the job ended before the fault');
    proxy.disturbance = fault.disturbance;
    const heal = await fault.strike?.({ driver, job, outageMs: fault.long ? LONG_OUTAGE_MS : 1000 + random() * 6000 });
    job.open();
    const healed = heal?.();
    await withDeadline(HANG_MS, undefined, () => judge(driver, job, fault, scattered)).finally(() => healed);
    if (fault.disturbance && proxy.strikes === 0) throw new Error('the proxy never struck');
  } catch (error) {
    problem = `${messageOf(error)}\n${job.client.log()}`;
    job.open();
    job.client.kill('SIGINT');
  }
  proxy.close();
  if (new LocalCluster(driver.home).status().some(({ pid }) => !pid)) await driver.up();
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
