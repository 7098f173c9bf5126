import { BridgeError } from '../../base/errors.ts';
import { bodyText, getText } from '../../base/http.ts';
import { askActive, StandbyError } from '../failover.ts';
import {
  type ClientCommand,
  type JobEnd,
  MASTER_ANSWER_MS,
  type Master,
  type MasterOptions,
  needsKerberos,
} from '../master.ts';
import { loginByName, type WebLogin, wantsKerberos } from '../web-login.ts';
import { type Capacity, containers, grants } from './capacity.ts';
import { TaskLogs } from './task-logs.ts';

interface Node {
  nodeHTTPAddress: string;
  usedMemoryMB: number;
  availMemoryMB: number;
  usedVirtualCores: number;
  availableVirtualCores: number;
}

/** The parts of the ResourceManager's and the NameNode's answers that are read. */
interface Answer {
  clusterInfo: { hadoopVersion: string };
  clusterMetrics: { activeNodes: number };
  beans: { BlockPoolId: string }[];
  app?: { finalStatus: string; user: string; trackingUrl?: string; startedTime: number; finishedTime: number };
  apps?: { app?: { id: string }[] };
  nodes?: { node?: Node[] };
  property?: { value: string };
  scheduler?: unknown;
}

const ENDS: Record<string, JobEnd> = { SUCCEEDED: 'succeeded', FAILED: 'failed', KILLED: 'killed' };

/** `servers` is a list with commas. */
function askServers(login: WebLogin, servers: string, path: string, { mayBeAbsent = false } = {}): Promise<Answer> {
  return askActive(servers, async (server, signal) => {
    const url = new URL(path, server);
    const response = await login(url, {
      silenceMs: MASTER_ANSWER_MS,
      headers: { accept: 'application/json' },
      signal,
    });
    const text = await bodyText(response);
    if (wantsKerberos(response)) throw needsKerberos(server);
    if (response.statusCode === 307 || text.startsWith('This is standby')) throw new StandbyError('none is active');
    // Only the ResourceManager's own word will do, since a job's data is deleted on it.
    if (response.statusCode === 404 && mayBeAbsent && /NotFoundException/.test(text)) return {} as Answer;
    if (response.statusCode !== 200) throw new Error(`${url.pathname} gave status ${response.statusCode}`);
    return JSON.parse(text);
  });
}

async function capacityOf(ask: (path: string) => Promise<Answer>): Promise<Capacity> {
  // A site may keep these two to its administrators.
  const askIfAllowed = (path: string): Promise<Partial<Answer>> => ask(path).catch(() => ({}));
  const [{ nodes }, { property }, { scheduler }] = await Promise.all([
    ask('/ws/v1/cluster/nodes?states=RUNNING'),
    askIfAllowed('/conf?name=yarn.scheduler.maximum-allocation-mb'),
    askIfAllowed('/ws/v1/cluster/scheduler'),
  ]);
  const workersMb = (nodes?.node ?? []).map(({ usedMemoryMB, availMemoryMB }) => usedMemoryMB + availMemoryMB);
  const workersCores = (nodes?.node ?? []).map((node) => node.usedVirtualCores + node.availableVirtualCores);
  return { workersMb, workersCores, largestMb: Number(property?.value), scheduler };
}

/** Hadoop's client goes through the ApplicationMaster, which removes the job's unfinished output. */
async function kill(job: string, client: ClientCommand): Promise<void> {
  const { execa } = await import('execa');
  const { program, args, env } = (await client())('org.apache.hadoop.mapred.JobClient', ['-kill', job]);
  const { failed } = await execa(program, args, { env, stdio: 'inherit', reject: false });
  if (failed) throw new BridgeError('REFUSED', `Hadoop did not kill ${job}. Its reason is above.`);
}

export function connectResourceManager(address: string, user: string, options: MasterOptions = {}): Master {
  const login = options.kerberos?.login ?? loginByName(user);
  const protocol = address.startsWith('https') ? 'https:' : 'http:';
  const ask = (path: string): Promise<Answer> => askServers(login, address, path);
  const appOf = async (job: string): Promise<Answer['app']> => {
    const path = `/ws/v1/cluster/apps/${job.replace('job_', 'application_')}`;
    return (await askServers(login, address, path, { mayBeAbsent: true })).app;
  };
  const nodeManagers = async (): Promise<string[]> => {
    const { nodes } = await ask('/ws/v1/cluster/nodes?states=RUNNING,UNHEALTHY');
    return (nodes?.node ?? []).map(({ nodeHTTPAddress }) => `${protocol}//${nodeHTTPAddress}`);
  };
  const logs = new TaskLogs({
    protocol,
    nodeManagers,
    history: options.history ?? '',
    get: (url) => getText(url, { send: login }),
    async trackingUrl(job) {
      const app = await appOf(job);
      return app && !ENDS[app.finalStatus] ? app.trackingUrl?.replace(/\/$/, '') : undefined;
    },
  });
  return {
    version: async () => (await ask('/ws/v1/cluster/info')).clusterInfo.hadoopVersion,
    countWorkers: async () => (await ask('/ws/v1/cluster/metrics')).clusterMetrics.activeNodes,
    identity: async ({ nameNodeWeb }) =>
      (await askServers(login, nameNodeWeb, '/jmx?qry=Hadoop:service=NameNode,name=NameNodeInfo')).beans[0].BlockPoolId,
    async stateOf(job) {
      const app = await appOf(job);
      return app ? (ENDS[app.finalStatus] ?? 'running') : 'unknown';
    },
    userOf: async (job) => (await appOf(job))?.user,
    startOf: async (job) => (await appOf(job))?.startedTime || undefined,
    endOf: async (job) => (await appOf(job))?.finishedTime || undefined,
    async unfinishedJobs() {
      const { apps } = await ask('/ws/v1/cluster/apps?finalStatus=UNDEFINED');
      return (apps?.app ?? []).map(({ id }) => id.replace('application_', 'job_'));
    },
    async grants(requests) {
      const capacity = await capacityOf(ask);
      return requests.map((request) => grants(capacity, request));
    },
    async containers(requests, countsCores) {
      const capacity = await capacityOf(ask);
      return requests.map((request) => containers(capacity, request, countsCores));
    },
    kill,
    attemptsOf: (job) => logs.attemptsOf(job),
    // An event gives only the shuffle service's address.
    readLog: (_web, attempt, log, range) => logs.read(attempt, log, range),
  };
}
