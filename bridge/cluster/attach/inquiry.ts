// Questions to a running cluster's masters.

import { createHash } from 'node:crypto';
import { BridgeError, hasCode, messageOf } from '../../base/errors.ts';
import type { WebHdfs } from '../../hadoop/hdfs/webhdfs.ts';
import type { Master } from '../../hadoop/master.ts';
import { WEB_HDFS_PREFIXES } from '../../hadoop/versions.ts';
import type { ClusterConf } from './conf-directory.ts';

/** These name their own next step. */
const NEEDS_NO_MORE = /Kerberos/;

function explain(what: string, next: string): (error: unknown) => never {
  return (error) => {
    if (hasCode(error, 'UNSUPPORTED') || NEEDS_NO_MORE.test(messageOf(error))) throw error;
    const code = error instanceof BridgeError ? error.code : 'UNREACHABLE';
    throw new BridgeError(code, `${what}: ${messageOf(error).replace(/\.$/, '')}. ${next}`, { cause: error });
  };
}

export function detectVersion(master: Master, address: string): Promise<string> {
  const next = 'Check that it is running, and that the site files give its address.';
  return master.version().catch(explain(`The master at ${address} gave no version`, next));
}

/** Addresses would not do: one cluster goes by several, and many clusters call their master "master". */
export async function deriveClusterId(master: Master, conf: ClusterConf): Promise<string> {
  const next = 'Check that the NameNode is running, or name the cluster yourself with --id.';
  const identity = await master.identity(conf).catch(explain('The cluster gave no identity', next));
  return `hadoop-${createHash('sha256').update(identity).digest('hex').slice(0, 12)}`;
}

/** `hdfs` has the usual prefix, which 0.20.205 takes for the start of a path that does not exist. */
export async function detectWebHdfsPrefix(hdfs: WebHdfs, version: string): Promise<string> {
  const isOldest = await hdfs.query('/', 'GETFILESTATUS').then(
    (root) => root === undefined,
    // Push needs no WebHDFS, and doctor says what is wrong with it.
    () => version.startsWith('0.'),
  );
  return isOldest ? WEB_HDFS_PREFIXES.oldest : WEB_HDFS_PREFIXES.usual;
}
