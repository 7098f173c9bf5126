// Questions to a running cluster's masters, asked without a JVM, since the version decides which jars to fetch.

import { createHash } from 'node:crypto';
import { BridgeError, messageOf } from '../../base/errors.ts';
import { bodyText, request } from '../../base/http.ts';
import { currentUser } from '../../config/connections.ts';
import { JOB_PROTOCOL } from '../../hadoop/ipc/job-protocol.ts';
import { beginCall } from '../../hadoop/ipc/messages.ts';
import { BOOLEAN, STRING, writableType } from '../../hadoop/ipc/object-writable.ts';
import { TRACKER_PROTOCOL } from '../../hadoop/ipc/tracker-protocol.ts';
import type { ClusterConf } from './conf-directory.ts';
import { callOnce } from './single-call.ts';

export type MasterAddress = Pick<ClusterConf, 'family' | 'master'>;

const ANSWER_MS = 10_000;
const DATA_NODE_PROTOCOL = 'org.apache.hadoop.hdfs.server.protocol.DatanodeProtocol';
/** One string in 0.20.205 and two in 1.2.1 | int layout version, a small negative number | int namespace id | ... */
const NAMESPACE_ID = writableType('org.apache.hadoop.hdfs.server.protocol.NamespaceInfo', (reader) => {
  for (let length = reader.short(); length >= 0; length = reader.short()) reader.skip(length);
  reader.short(); // The other half of the layout version.
  return reader.int();
});
/** Only its first field, which is the same in every version. */
const ACTIVE_TRACKERS = writableType('org.apache.hadoop.mapred.ClusterStatus', (reader) => reader.int());

async function askWeb<T>(server: string, path: string): Promise<T> {
  const url = new URL(path, server);
  url.searchParams.set('user.name', currentUser());
  const response = await request(url, { silenceMs: ANSWER_MS, headers: { accept: 'application/json' } });
  const text = await bodyText(response);
  if (/negotiate/i.test(response.headers['www-authenticate'] ?? '')) {
    const next = 'Use a cluster with hadoop.security.authentication=simple.';
    throw new BridgeError('UNSUPPORTED', `${server} requires Kerberos, which mrbridge does not support. ${next}`);
  }
  if (response.statusCode !== 200) throw new Error(`${url.pathname} gave status ${response.statusCode}`);
  return JSON.parse(text);
}

function askText(address: string, protocol: string, method: string): Promise<string> {
  return callOnce(address, protocol, beginCall(method, 0).finish(), STRING);
}

const INQUIRIES = {
  classic: {
    // "1.2.1 from 1503152 by ...". The web pages would do too, but 0.20.205 cannot serve /jmx with every set of jars.
    version: async (master: string) => (await askText(master, TRACKER_PROTOCOL, 'getBuildVersion')).split(' ')[0],
    workers(master: string) {
      const call = beginCall('getClusterStatus', 1).utf(BOOLEAN.className).boolean(false).finish();
      return callOnce(master, JOB_PROTOCOL, call, ACTIVE_TRACKERS);
    },
    // Two JobTrackers may share one HDFS, but never a system directory.
    async identity({ nameNode, master }: ClusterConf) {
      const namespace = await callOnce(
        nameNode,
        DATA_NODE_PROTOCOL,
        beginCall('versionRequest', 0).finish(),
        NAMESPACE_ID,
      );
      const system = await askText(master, JOB_PROTOCOL, 'getSystemDir');
      return `${namespace} ${system.replace(/^\w+:\/\/[^/]*/, '')}`;
    },
  },
  yarn: {
    version: async (master: string) =>
      (await askWeb<{ clusterInfo: { hadoopVersion: string } }>(master, '/ws/v1/cluster/info')).clusterInfo
        .hadoopVersion,
    workers: async (master: string) =>
      (await askWeb<{ clusterMetrics: { activeNodes: number } }>(master, '/ws/v1/cluster/metrics')).clusterMetrics
        .activeNodes,
    async identity({ nameNodeWeb }: ClusterConf) {
      const path = '/jmx?qry=Hadoop:service=NameNode,name=NameNodeInfo';
      return (await askWeb<{ beans: { BlockPoolId: string }[] }>(nameNodeWeb, path)).beans[0].BlockPoolId;
    },
  },
};

function explain(what: string, next: string): (error: unknown) => never {
  return (error) => {
    if (error instanceof BridgeError && error.code === 'UNSUPPORTED') throw error;
    const code = error instanceof BridgeError ? error.code : 'UNREACHABLE';
    throw new BridgeError(code, `${what}: ${messageOf(error).replace(/\.$/, '')}. ${next}`, { cause: error });
  };
}

const CHECK_MASTER = 'Check that it is running, and that the site files give its address.';

export function detectVersion({ family, master }: MasterAddress): Promise<string> {
  return INQUIRIES[family].version(master).catch(explain(`The master at ${master} gave no version`, CHECK_MASTER));
}

export function countWorkers({ family, master }: MasterAddress): Promise<number> {
  return INQUIRIES[family].workers(master).catch(explain(`The master at ${master} listed no workers`, CHECK_MASTER));
}

/**
 * From the random id that HDFS was given when it was formatted. Addresses would not do: one cluster goes by several,
 * and many clusters call their master "master".
 */
export async function deriveClusterId(conf: ClusterConf): Promise<string> {
  const next = 'Check that the NameNode is running, or name the cluster yourself with --id.';
  const identity = await INQUIRIES[conf.family].identity(conf).catch(explain('The cluster gave no identity', next));
  return `hadoop-${createHash('sha256').update(identity).digest('hex').slice(0, 12)}`;
}
