// Whether a job, or a folder of settings, is for a given cluster. It goes by the addresses that Hadoop's client calls,
// since many clusters share a name service's name and their masters' ids.

import { lookup } from 'node:dns/promises';
import { BridgeError } from '../../base/errors.ts';
import type { Family } from '../family.ts';
import { defaultFileSystem } from './hdfs-place.ts';
import { lookupIn, type Properties } from './properties.ts';
import { addressOf, hostOf, type Lookup, membersOf, NAME_NODE_PORT } from './site-addresses.ts';

export interface Sameness {
  master: boolean;
  /** Whether the name of the HDFS that holds the bridge's folder leads to the same NameNodes. */
  fileSystem: boolean;
}

function nameNodesIn(get: Lookup, uri: string): string[] {
  const fileSystem = uri || defaultFileSystem(get);
  if (/^(?!hdfs:)\w+:\//.test(fileSystem)) return [];
  const address = addressOf(fileSystem, NAME_NODE_PORT);
  return membersOf(get, hostOf(address)).map((own) =>
    addressOf(get(`dfs.namenode.rpc-address${own}`) ?? address, NAME_NODE_PORT),
  );
}

async function isSameServer(one: string, other: string): Promise<boolean> {
  if (one.slice(hostOf(one).length) !== other.slice(hostOf(other).length)) return false;
  const [first, second] = await Promise.all(
    [one, other].map((address) => lookup(hostOf(address), { all: true }).catch(() => [])),
  );
  return first.some(({ address }) => second.some((each) => each.address === address));
}

async function areAllAmong(given: string[], known: string[]): Promise<boolean> {
  for (const address of given.filter((each) => !known.includes(each))) {
    if (!(await Promise.all(known.map((each) => isSameServer(address, each)))).includes(true)) return false;
  }
  return given.length > 0;
}

/**
 * Compares a job's properties, or another folder, with the cluster's own folder. Servers that cannot be made out count
 * as another cluster's: that only costs a job the bridge, while the opposite mistake has its data cleaned up.
 */
export async function compareWithCluster(
  given: Properties | string,
  { 'hadoop.conf': folder, 'hdfs.uri': uri }: Record<'hadoop.conf' | 'hdfs.uri', string>,
  family: Family,
): Promise<Sameness> {
  const { readSiteFolder } = await import('./site-xml.ts');
  try {
    const [theirs, ours] = [given, folder].map((each) =>
      lookupIn(typeof each === 'string' ? readSiteFolder(each) : each),
    );
    const agree = (serversIn: (get: Lookup) => string[]): Promise<boolean> =>
      areAllAmong(serversIn(theirs), serversIn(ours));
    return { master: await agree(family.mastersIn), fileSystem: await agree((get) => nameNodesIn(get, uri)) };
  } catch (error) {
    if (error instanceof BridgeError) return { master: false, fileSystem: false };
    throw error;
  }
}
