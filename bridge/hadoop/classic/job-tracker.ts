import { parseAddress } from '../../base/address.ts';
import { BridgeError, messageOf } from '../../base/errors.ts';
import { getText } from '../../base/http.ts';
import type { Helper } from '../client/helper.ts';
import { encodeHeader } from '../ipc/connection-header.ts';
import { writeJobIdArgument } from '../ipc/ids.ts';
import { JOB_STATUS } from '../ipc/job-status.ts';
import { beginCall } from '../ipc/messages.ts';
import { arrayType, BOOLEAN, NULL, type ObjectType, STRING, writableType } from '../ipc/object-writable.ts';
import { callOnce } from '../ipc/single-call.ts';
import { TRACKER_PROTOCOL } from '../ipc/tracker-protocol.ts';
import type { Writer } from '../ipc/writer.ts';
import {
  type AttemptLocations,
  type AttemptState,
  type JobState,
  type Master,
  type MasterOptions,
  withoutChatter,
} from '../master.ts';

export const JOB_PROTOCOL = 'org.apache.hadoop.mapred.JobSubmissionProtocol';
const DATA_NODE_PROTOCOL = 'org.apache.hadoop.hdfs.server.protocol.DatanodeProtocol';
/** One string in 0.20.205 and two in 1.2.1 | int layout version, a small negative number | int namespace id | ... */
const NAMESPACE_ID = writableType('org.apache.hadoop.hdfs.server.protocol.NamespaceInfo', (reader) => {
  for (let length = reader.short(); length >= 0; length = reader.short()) reader.skip(length);
  reader.short(); // The other half of the layout version.
  return reader.int();
});
/** Only its first field, which is the same in every version. */
const ACTIVE_TRACKERS = writableType('org.apache.hadoop.mapred.ClusterStatus', (reader) => reader.int());

async function attemptsOf(job: string, helper: Helper): Promise<AttemptLocations> {
  const { event } = await helper.ask('attempts', { job }).catch((error) => {
    throw new BridgeError('UNREACHABLE', `The JobTracker did not list the attempts of ${job}: ${messageOf(error)}`);
  });
  const found = Object.values(event).map(({ attempt, status, web = '' }) => ({
    attempt,
    state: /RUNNING|SUCCEEDED|FAILED|KILLED/.exec(status)?.[0].toLowerCase() as AttemptState | undefined,
    web: /^https?:/.test(web) ? web : undefined,
  }));
  return {
    attempts: found.filter(({ attempt }) => attempt !== ''),
    workers: [...new Set(found.flatMap(({ web }) => web ?? []))],
    silent: [],
  };
}

type Calls = Omit<Master, 'attemptsOf' | 'endOf' | 'readLog'>;

/** Under Kerberos the JobTracker's IPC needs SASL, so a JVM makes the calls. Its client must be the same release. */
function throughHelper(helper: Helper): Calls {
  return {
    version: () => helper.ask('workers').then(async () => (await helper.ask('build')).split(' ')[0]),
    countWorkers: async () => Number(await helper.ask('workers')),
    // Kerberos has made every client call the NameNode by one name.
    identity: () => helper.ask('system'),
    stateOf: (job) => helper.ask('state', { job }) as Promise<JobState>,
    userOf: async (job) => (await helper.ask('submitter', { job })) || undefined,
    startOf: async (job) => Number(await helper.ask('started', { job })) || undefined,
    unfinishedJobs: async () => (await helper.ask('unfinished')).split(' ').filter(Boolean),
    kill: async (job) => void (await helper.ask('kill', { job })),
  };
}

function directly(address: string, user: string): Calls {
  const ask = async <T>(protocol: string, call: Writer, ...types: ObjectType<T>[]): Promise<T> =>
    callOnce(parseAddress(address), encodeHeader(protocol, user), call.finish(), ...types);
  const about = (job: string, method: string): Writer => writeJobIdArgument(beginCall(method, 1), job);
  const statusOf = (job: string) => ask(JOB_PROTOCOL, about(job, 'getJobStatus'), JOB_STATUS, NULL);
  return {
    // "1.2.1 from 1503152 by ...". The web pages would do too, but 0.20.205 cannot serve /jmx with every set of jars.
    version: async () => (await ask(TRACKER_PROTOCOL, beginCall('getBuildVersion', 0), STRING)).split(' ')[0],
    countWorkers: () =>
      ask(JOB_PROTOCOL, beginCall('getClusterStatus', 1).utf(BOOLEAN.className).boolean(false), ACTIVE_TRACKERS),
    // Two JobTrackers may share one HDFS, but never a system directory.
    async identity({ nameNode }) {
      const [header, call] = [encodeHeader(DATA_NODE_PROTOCOL, user), beginCall('versionRequest', 0).finish()];
      const namespace = await callOnce(parseAddress(nameNode), header, call, NAMESPACE_ID);
      const system = await ask(JOB_PROTOCOL, beginCall('getSystemDir', 0), STRING);
      return `${namespace} ${system.replace(/^\w+:\/\/[^/]*/, '')}`;
    },
    stateOf: async (job) => (await statusOf(job))?.state ?? 'unknown',
    userOf: async (job) => (await statusOf(job))?.user,
    startOf: async (job) => (await statusOf(job))?.startedAt || undefined,
    unfinishedJobs: async () =>
      (await ask(JOB_PROTOCOL, beginCall('jobsToComplete', 0), arrayType(JOB_STATUS))).map(({ job }) => job),
    kill: async (job) => ask(JOB_PROTOCOL, about(job, 'killJob'), NULL),
  };
}

export function connectJobTracker(address: string, user: string, { kerberos }: MasterOptions = {}): Master {
  return {
    ...(kerberos ? throughHelper(kerberos.helper) : directly(address, user)),
    attemptsOf,
    endOf: async (job, helper) => Number(await helper.ask('ended', { job })) || undefined,
    async readLog(web, attemptid, filter, range) {
      const [start, end] = 'first' in range ? [0, range.first] : [-range.last - 1, -1];
      const query = new URLSearchParams({ attemptid, filter, plaintext: 'true', start: `${start}`, end: `${end}` });
      return withoutChatter(await getText(new URL(`/tasklog?${query}`, web), { send: kerberos?.login }));
    },
  };
}
