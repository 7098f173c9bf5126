import kafkajs from 'kafkajs';
import { request } from '../../bridge/base/http.ts';
import { pause } from '../../bridge/base/waiting.ts';
import { recipeOf } from '../../bridge/cluster/local/recipes.ts';
import { CLASSIC } from '../../bridge/hadoop/classic/family.ts';
import type { Family } from '../../bridge/hadoop/family.ts';
import { familyOf } from '../../bridge/hadoop/versions.ts';
import { YARN } from '../../bridge/hadoop/yarn/family.ts';
import type { Driver } from '../harness/driver.ts';
import type { GatedJob, Phase } from '../harness/gated-job.ts';
import { eventually, leftovers } from '../harness/jobs.ts';
import { agentsOf } from '../harness/meter.ts';
import { crash, membersOf, signal } from '../harness/signals.ts';
import { LOSSES, openedShuffle, shuffleOf } from './losses.ts';
import type { Disturbance } from './proxy.ts';

export interface Context {
  driver: Driver;
  job: GatedJob;
  /** The job has no shuffle of the bridge's. */
  onStock?: boolean;
  /** How long an outage lasts. */
  outageMs: number;
}

export interface Fault {
  name: string;
  /** The only family that has its victim. */
  family?: Family;
  /** It strikes nothing but its own job, so other runs can go on beside it. */
  own?: boolean;
  /** It endangers side files, and so meets mostly jobs that write them. */
  risksSideFiles?: boolean;
  /** Hadoop may give up half of its job's tasks. On stock none would fail that often, so no record may be missing. */
  tolerant?: boolean;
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
  /** Kafka is away for longer than the job's retry timeout. */
  kafkaAway?: 'for long' | 'for good';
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
  async ({ driver, job }) => {
    const find = () => agentsOf(driver.home).find(({ attempt }) => job.owns(attempt) && attempt.includes(kind));
    await eventually('an agent runs', find);
    return [find()?.pid];
  };

/** Once two maps have tags, and so have committed their side files. */
async function applicationMaster(context: Context) {
  const { driver, job, onStock } = context;
  if (!onStock) await shuffleOf(context);
  for (const worker of [1, 2]) {
    const found = membersOf(driver, `nodemanager-${worker}`).find(
      ({ command }) => /^\S*java .*MRAppMaster/.test(command) && job.owns(command),
    );
    if (found) return { pid: found.pid, worker };
  }
  throw new Error('the job has no ApplicationMaster');
}

const masterOfJob: Target = async (context) => [(await applicationMaster(context)).pid];

const masterAfterAReducer: Target = async (context) => {
  const { driver, job } = context;
  job.openFor(job.waiting()[0]);
  // The second committer algorithm moves a task's files to the output at once, and the first keeps them by task.
  const names = async (folder: string) => [...(await driver.list(job.output + folder)).keys()];
  await eventually('a reducer has committed', async () =>
    [...(await names('')), ...(await names('/_temporary/1'))].some((name) => /^part-|^task_.*_r_/.test(name)),
  );
  return masterOfJob(context);
};

const leader: Target = async (context) => {
  const { driver } = context;
  const { topic } = await openedShuffle(context);
  const admin = new kafkajs.Kafka({ brokers: driver.settings['kafka.brokers'], logLevel: 0 }).admin();
  try {
    await admin.connect();
    const { topics } = await admin.fetchTopicMetadata({ topics: [topic] });
    const commitLog = topics[0].partitions.find(({ partitionId }) => partitionId === 0);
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

/** Hadoop's services on the machine that a worker stands for. */
function servicesOn({ driver }: Context, worker: number) {
  return [`${recipeOf(familyOf(driver.settings)).workerName}-${worker}`, dataNodeOf(worker)];
}

function killWorker(
  name: string,
  choose: (context: Context) => number | Promise<number>,
  more?: Partial<Fault>,
): Fault {
  return {
    name,
    risksSideFiles: true,
    ...more,
    async strike(context) {
      const worker = await choose(context);
      const relays = familyOf(context.driver.settings).hasControlPlane ? [`relay-${worker}`] : [];
      for (const each of [...servicesOn(context, worker), ...relays]) crash(context.driver, each);
      return undefined;
    },
  };
}

const OF_MASTER = { family: YARN, own: true, risksSideFiles: true } as const;

const PLAIN_FAULTS: Fault[] = [
  ...both('map-agent', agent('_m_'), false, { phase: 'map', own: true }),
  ...both('reducer', agent('_r_'), false, { own: true }),
  ...both('tasktracker', onBusyWorker('tasktracker'), true, { family: CLASSIC }),
  ...both('nodemanager', onBusyWorker('nodemanager'), true, { family: YARN, risksSideFiles: true }),
  ...both('applicationmaster', masterOfJob, false, OF_MASTER),
  kill('applicationmaster-among-maps', masterOfJob, false, { ...OF_MASTER, phase: 'map' }),
  kill('applicationmaster-among-reducers', masterAfterAReducer, false, { ...OF_MASTER, phase: 'reduce' }),
  killWorker('kill-worker', busyWorker),
  killWorker('kill-worker-of-applicationmaster', async (context) => (await applicationMaster(context)).worker, {
    family: YARN,
  }),
  freeze('worker', async (context) =>
    servicesOn(context, busyWorker(context)).map((name) => context.driver.service(name).pid),
  ),
  ...both('relay', onBusyWorker('relay'), false, { family: CLASSIC }),
  ...both('daemon', service('daemon'), true),
  ...both('client', client, false, { own: true }),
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
  ...[CLASSIC, YARN].flatMap((family) => {
    const { masterName } = recipeOf(family);
    const mayFail = /Lost track of the job: no answer/;
    return [
      freeze(masterName, service(masterName), { family }),
      freeze(`${masterName}-for-long`, service(masterName), { family, long: true, mayFail }),
    ];
  }),
  freeze('client-for-long', client, { long: true, own: true }),
  freeze('daemon-for-long', service('daemon'), { long: true }),
  kill('broker-for-long', service('kafka-1'), true, { long: true, kafkaAway: 'for long' }),
  kill('broker-for-good', service('kafka-1'), false, { phase: 'map', kafkaAway: 'for good' }),
  {
    name: 'forge-an-end',
    own: true,
    async strike(context) {
      const { driver, job } = context;
      const { shuffle } = await shuffleOf(context);
      // Anybody else is refused outright.
      const headers = {
        ...driver.asOperator,
        'content-type': 'application/json',
        'mrbridge-cluster': driver.settings['cluster.id'],
      };
      const post = async (path: string, body: object) => {
        const call = { method: 'POST', headers, body: [Buffer.from(JSON.stringify(body))], silenceMs: 30_000 };
        return (await request(`${driver.service('daemon').web}api/v1/jobs${path}`, call)).resume().statusCode;
      };
      const facts = { name: '', user: shuffle.user, maps: 4, reducers: 2, shuffle: shuffle.mode };
      const statuses = [
        await post('', { facts: { ...facts, job: job.id() }, shuffle: { ...shuffle, id: 'a'.repeat(16) } }),
        await post('', { facts: { ...facts, job: 'job_1_0001' }, shuffle }),
        await post('/job_1_0001/end', {}),
        await post(`/${job.id()}/end`, {}),
      ];
      if (statuses.join() !== '403,200,200,200') throw new Error(`the daemon answered ${statuses}`);
      if (!(await leftovers(driver)).includes(shuffle.id)) throw new Error('the shuffle was removed');
      return undefined;
    },
  },
  ...(['cut', 'delay', 'repeat', 'corrupt'] as const).map(
    (disturbance): Fault => ({ name: `proxy-${disturbance}`, disturbance, phase: 'map', own: true }),
  ),
];

/** The bridge leaves a job that tolerates failures to stock, so these are further runs and replace none. */
const TOLERATED = /^kill-(broker-for-good|tasktracker|nodemanager|applicationmaster)$/;

export const FAULTS: Fault[] = PLAIN_FAULTS.flatMap((fault) =>
  TOLERATED.test(fault.name) ? [fault, { ...fault, name: `${fault.name}-tolerated`, tolerant: true }] : fault,
);
