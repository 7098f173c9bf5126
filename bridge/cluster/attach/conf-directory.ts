import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { BridgeError } from '../../base/errors.ts';
import { ANY_HOST, addressOf, NAME_NODE_PORT, type SiteAddresses } from '../../hadoop/conf/site-addresses.ts';
import { lookupIn, type Properties, readSiteFolder } from '../../hadoop/conf/site-xml.ts';
import type { Family } from '../../hadoop/family.ts';
import { FAMILIES } from '../../hadoop/versions.ts';

/** What a configuration directory says about its cluster. */
export interface ClusterConf extends SiteAddresses {
  directory: string;
  family: Family;
  /** The NameNode's IPC address. */
  nameNode: string;
  kerberos: boolean;
}

/** The one default that other properties are commonly built from. */
const DEFAULTS: Properties = { 'yarn.resourcemanager.hostname': ANY_HOST };

function assertHdfs(fileSystem: string): void {
  if (/^(?!hdfs:)\w+:\//.test(fileSystem)) {
    const next = "Give --conf the directory that the cluster's own clients use.";
    throw new BridgeError('UNSUPPORTED', `The default file system is ${fileSystem}, and mrbridge needs HDFS. ${next}`);
  }
}

export function clusterConfOf(directory: string, properties: Properties, version = ''): ClusterConf {
  const get = lookupIn({ ...DEFAULTS, ...properties });
  const fileSystem = get('fs.defaultFS', 'fs.default.name') ?? 'file:///';
  assertHdfs(fileSystem);
  const kerberos = get('hadoop.security.authentication')?.toLowerCase() === 'kerberos';
  const nameNode = addressOf(fileSystem, NAME_NODE_PORT);
  for (const family of FAMILIES) {
    const addresses = family.addressesIn(get, nameNode, version);
    if (addresses) return { directory, family, nameNode, kerberos, ...addresses };
  }
  const next = 'Set mapred.job.tracker to host:port, or mapreduce.framework.name to yarn, in mapred-site.xml.';
  throw new BridgeError('BAD_CONFIG', `${directory} names no cluster to run jobs on. ${next}`);
}

export function readClusterConf(given: string, version?: string): ClusterConf {
  const directory = resolve(given);
  if (!existsSync(join(directory, 'core-site.xml'))) {
    const next = 'Give --conf the directory with the site files, often $HADOOP_CONF_DIR.';
    throw new BridgeError('BAD_CONFIG', `${directory} has no core-site.xml. ${next}`);
  }
  return clusterConfOf(directory, readSiteFolder(directory), version);
}
