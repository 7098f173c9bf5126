import kafkajs from 'kafkajs';
import { request } from '../../bridge/base/http.ts';
import { pause } from '../../bridge/base/waiting.ts';
import type { Driver } from '../harness/driver.ts';
import type { GatedJob, Phase } from '../harness/gated-job.ts';
import { eventually, leftovers } from '../harness/jobs.ts';
import { agentsOf } from '../harness/meter.ts';
import { crash, signal } from '../harness/signals.ts';
import { LOSSES, shuffleOf } from './losses.ts';
import type { Disturbance } from './proxy.ts';

export interface Context {
  driver: Driver;
  job: GatedJob;
  /** How long an outage lasts. */
  outageMs: number;
}

export interface Fault {
  name: string;
  /** The phase that it needs; otherwise the seed chooses. */
  phase?: Phase;
  mode?: 'push' | 'pull';
  brokers?: number;
  properties?: Record<string, string | number>;
  /** The outage outlasts the job's retry timeout. */
  long?: boolean;
  /** A finished map must run again. */
  recomputes?: boolean;
  disturbance?: Disturbance;
  /** The job must fail, and its log match this. */
  fatal?: (driver: Driver) => RegExp;
  /** The client may give up, if its log matches this. */
  mayFail?: RegExp;
  /** Throws unless it hit a live target. What it returns runs once the job has been let go. */
  strike?(context: Context): Promise<(() => Promise<unknown>) | undefined>;
}

type Target = (context: Context) => Promise<(number | null | undefined)[]>;

const service =
  (name: string): Target =>
  async ({ driver }) => [driver.service(name).pid];
const busyWorker = ({ job }: Context) => job.workerOf(job.waiting()[0]);
const onBusyWorker =
  (name: string): Target =>
  (context) =>
    service(`${name}-${busyWorker(context)}`)(context);
const client: Target = async ({ job }) => [job.client.pid];

const agent =
  (kind: string): Target =>
  async ({ driver }) => {
    const find = () => agentsOf(driver.home).find(({ attempt }) => attempt.includes(kind));
    await eventually('an agent runs', find);
    return [find()?.pid];
  };

const leader: Target = async ({ driver }) => {
  const admin = new kafkajs.Kafka({ brokers: driver.settings['kafka.brokers'], logLevel: 0 }).admin();
  try {
    await admin.connect();
    const { topics } = await admin.fetchTopicMetadata();
    const commitLog = topics
      .find(({ name }) => name.startsWith('mrbridge.'))
      ?.partitions.find(({ partitionId }) => partitionId === 0);
    return [driver.service(`kafka-${commitLog?.leader}`).pid];
  } finally {
    await admin.disconnect();
  }
};

async function hit(target: Target, context: Context, name: NodeJS.Signals) {
  const pids = await target(context);
  if (!pids.every((pid) => signal(pid, name))) throw new Error('the target had already gone');
  return pids;
}

/** `restart` brings the service back after the outage. Otherwise it stays away until the job has ended. */
function kill(name: string, target: Target, restart: boolean, more: Partial<Fault> = {}): Fault {
  return {
    name: `kill-${name}`,
    ...more,
    async strike(context) {
      await hit(target, context, 'SIGKILL');
      return restart ? () => pause(context.outageMs).then(() => context.driver.up()) : undefined;
    },
  };
}

function freeze(name: string, target: Target, more: Partial<Fault> = {}): Fault {
  return {
    name: `freeze-${name}`,
    ...more,
    async strike(context) {
      const pids = await hit(target, context, 'SIGSTOP');
      return async () => {
        await pause(context.outageMs);
        for (const pid of pids) signal(pid, 'SIGCONT');
      };
    },
  };
}

function both(name: string, target: Target, restart: boolean, more?: Partial<Fault>) {
  return [kill(name, target, restart, more), freeze(name, target, more)];
}

const dataNodeOf = (worker: number) => (worker === 1 ? 'datanode' : `datanode-${worker}`);

export const FAULTS: Fault[] = [
  ...both('map-agent', agent('_m_'), false, { phase: 'map' }),
  ...both('reducer', agent('_r_'), false),
  ...both('tasktracker', onBusyWorker('tasktracker'), true),
  {
    name: 'kill-worker',
    async strike(context) {
      const worker = busyWorker(context);
      for (const name of [`tasktracker-${worker}`, `relay-${worker}`, dataNodeOf(worker)]) crash(context.driver, name);
      return undefined;
    },
  },
  freeze('worker', async (context) =>
    [`tasktracker-${busyWorker(context)}`, dataNodeOf(busyWorker(context))].map(
      (name) => context.driver.service(name).pid,
    ),
  ),
  ...both('relay', onBusyWorker('relay'), false),
  ...both('daemon', service('daemon'), true),
  ...both('client', client, false),
  kill(
    'client-and-daemon',
    async (context) => [...(await client(context)), ...(await service('daemon')(context))],
    true,
  ),
  ...both('broker', service('kafka-1'), true),
  ...both('leader', leader, false, { brokers: 3 }),
  ...both('first-of-three', service('kafka-1'), false, { brokers: 3 }),
  ...LOSSES,
  {
    name: 'kill-datanode',
    mode: 'pull',
    phase: 'map',
    strike: async (context) => void crash(context.driver, dataNodeOf(busyWorker(context))),
  },
  freeze('jobtracker', service('jobtracker')),
  freeze('client-for-long', client, { long: true }),
  freeze('daemon-for-long', service('daemon'), { long: true }),
  freeze('jobtracker-for-long', service('jobtracker'), { long: true, mayFail: /Lost track of the job: no answer/ }),
  kill('broker-for-long', service('kafka-1'), true, {
    long: true,
    mayFail: /Probable cause: Kafka at \S+ could not be reached/,
  }),
  {
    name: 'forge-an-end',
    async strike(context) {
      const { driver, job } = context;
      const { shuffle: run } = await shuffleOf(context);
      const headers = { 'content-type': 'application/json', 'mrbridge-cluster': driver.settings['cluster.id'] };
      const post = async (path: string, body: object) => {
        const call = { method: 'POST', headers, body: [Buffer.from(JSON.stringify(body))], silenceMs: 30_000 };
        return (await request(`${driver.service('daemon').web}api/v1/jobs${path}`, call)).resume().statusCode;
      };
      const facts = { name: '', user: run.user, maps: 4, reducers: 2, shuffle: run.mode };
      const statuses = [
        await post('', { facts: { ...facts, job: job.id() }, run: { ...run, id: 'a'.repeat(16) } }),
        await post('', { facts: { ...facts, job: 'job_1_0001' }, run }),
        await post('/job_1_0001/end', {}),
        await post(`/${job.id()}/end`, {}),
      ];
      if (statuses.join() !== '403,200,200,200') throw new Error(`the daemon answered ${statuses}`);
      if (!(await leftovers(driver)).includes(run.id)) throw new Error('the shuffle was removed');
      return undefined;
    },
  },
  ...(['cut', 'delay', 'repeat', 'corrupt'] as const).map(
    (disturbance): Fault => ({ name: `proxy-${disturbance}`, disturbance, phase: 'map' }),
  ),
];

/** It takes the job's whole retry timeout, so a suite has it once. */
export const BROKER_GONE: Fault = kill('broker-for-good', service('kafka-1'), false, {
  phase: 'map',
  fatal: (driver) => new RegExp(`Probable cause: Kafka at ${driver.settings['kafka.brokers'][0]} could not be reached`),
});
