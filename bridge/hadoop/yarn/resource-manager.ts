import { BridgeError } from '../../base/errors.ts';
import { bodyText, request } from '../../base/http.ts';
import { parseAttempt } from '../ids.ts';
import {
  type AttemptLocations,
  type JobEnd,
  MASTER_ANSWER_MS,
  type Master,
  needsKerberos,
  withoutChatter,
} from '../master.ts';
import { attemptsOnNode, readContainerLog } from './node-managers.ts';

/** The parts of the ResourceManager's and the NameNode's answers that are read. */
interface Answer {
  clusterInfo: { hadoopVersion: string };
  clusterMetrics: { activeNodes: number };
  beans: { BlockPoolId: string }[];
  app?: { finalStatus: string };
  apps?: { app?: { id: string }[] };
  nodes?: { node?: { nodeHTTPAddress: string }[] };
}

const ENDS: Record<string, JobEnd> = { SUCCEEDED: 'succeeded', FAILED: 'failed', KILLED: 'killed' };

export function connectResourceManager(address: string, user: string): Master {
  const ask = async (path: string, { server = address, mayBeAbsent = false } = {}): Promise<Answer> => {
    const url = new URL(path, server);
    url.searchParams.set('user.name', user);
    const response = await request(url, { silenceMs: MASTER_ANSWER_MS, headers: { accept: 'application/json' } });
    const text = await bodyText(response);
    if (/negotiate/i.test(response.headers['www-authenticate'] ?? '')) throw needsKerberos(server);
    if (response.statusCode === 404 && mayBeAbsent) return {} as Answer;
    if (response.statusCode !== 200) throw new Error(`${url.pathname} gave status ${response.statusCode}`);
    return JSON.parse(text);
  };
  const nodeManagers = async (): Promise<string[]> => {
    const { nodes } = await ask('/ws/v1/cluster/nodes?states=RUNNING,UNHEALTHY');
    return (nodes?.node ?? []).map(({ nodeHTTPAddress }) => `${new URL(address).protocol}//${nodeHTTPAddress}`);
  };
  return {
    version: async () => (await ask('/ws/v1/cluster/info')).clusterInfo.hadoopVersion,
    countWorkers: async () => (await ask('/ws/v1/cluster/metrics')).clusterMetrics.activeNodes,
    identity: async ({ nameNodeWeb: server }) =>
      (await ask('/jmx?qry=Hadoop:service=NameNode,name=NameNodeInfo', { server })).beans[0].BlockPoolId,
    async stateOf(job) {
      const { app } = await ask(`/ws/v1/cluster/apps/${job.replace('job_', 'application_')}`, { mayBeAbsent: true });
      return app ? (ENDS[app.finalStatus] ?? 'running') : 'unknown';
    },
    async unfinishedJobs() {
      const { apps } = await ask('/ws/v1/cluster/apps?finalStatus=UNDEFINED');
      return (apps?.app ?? []).map(({ id }) => id.replace('application_', 'job_'));
    },
    // Hadoop's client goes through the ApplicationMaster, which removes the job's unfinished output.
    async kill(job, client) {
      const { execa } = await import('execa');
      const [java, ...flags] = await client();
      const args = [...flags, 'org.apache.hadoop.mapred.JobClient', '-kill', job];
      const { failed } = await execa(java, args, { stdio: 'inherit', reject: false });
      if (failed) throw new BridgeError('REFUSED', `Hadoop did not kill ${job}. Its reason is above.`);
    },
    // Completion events go with the ApplicationMaster, unless there is a history server. The nodes keep the logs.
    async attemptsOf(job) {
      const found: AttemptLocations = { attempts: [], workers: [], silent: [] };
      const list = async (web: string): Promise<void> => {
        for await (const { attempt } of attemptsOnNode({ web, user }, job)) found.attempts.push({ attempt, web });
      };
      await Promise.all((await nodeManagers()).map((web) => list(web).catch(() => found.silent.push(web))));
      return found;
    },
    // An event gives the shuffle service's address, so the logs are with a NodeManager of the same host.
    logServers: async (web) =>
      (await nodeManagers()).filter((node) => new URL(node).hostname === new URL(web).hostname),
    async readLog(web, attempt, log, range) {
      const size = 'first' in range ? range.first : -range.last;
      for await (const found of attemptsOnNode({ web, user }, parseAttempt(attempt)?.job ?? '')) {
        if (found.attempt === attempt)
          return withoutChatter(await readContainerLog({ web, user }, found.container, log, size));
      }
      return undefined;
    },
  };
}
