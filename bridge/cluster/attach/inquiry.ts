// Questions to a running cluster's masters, asked without a JVM, since the version decides which jars to fetch.

import { createHash } from 'node:crypto';
import { BridgeError, messageOf } from '../../base/errors.ts';
import type { Master } from '../../hadoop/master.ts';
import type { ClusterConf } from './conf-directory.ts';

function explain(what: string, next: string): (error: unknown) => never {
  return (error) => {
    if (error instanceof BridgeError && error.code === 'UNSUPPORTED') throw error;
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
