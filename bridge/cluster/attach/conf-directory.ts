import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { BridgeError } from '../../base/errors.ts';
import type { Family } from '../../hadoop/family.ts';
import { ANY_HOST, addressOf, type Lookup, type SiteAddresses } from '../../hadoop/site-addresses.ts';
import { expanded, type Properties, readSiteFiles } from '../../hadoop/site-xml.ts';
import { FAMILIES } from '../../hadoop/versions.ts';

/** What a configuration directory says about its cluster. */
export interface ClusterConf extends SiteAddresses {
  directory: string;
  family: Family;
  /** The NameNode's IPC address. */
  nameNode: string;
  kerberos: boolean;
}

const SITE_FILES = ['core-site.xml', 'hdfs-site.xml', 'yarn-site.xml', 'mapred-site.xml'];
const NAME_NODE_PORT = 8020;
/** The one default that other properties are commonly built from. */
const DEFAULTS: Properties = { 'yarn.resourcemanager.hostname': ANY_HOST };

function lookupIn(properties: Properties): Lookup {
  return (...spellings) => {
    const name = spellings.find((spelling) => spelling in properties);
    const value = name && expanded(properties, name)?.trim();
    if (!value?.includes('${')) return value;
    const next = 'Define the variable in a site file, or write the value out.';
    throw new BridgeError('BAD_CONFIG', `${name} is "${value}", with a variable that no site file defines. ${next}`);
  };
}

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
  const files = SITE_FILES.map((name) => join(directory, name));
  if (!existsSync(files[0])) {
    const next = 'Give --conf the directory with the site files, often $HADOOP_CONF_DIR.';
    throw new BridgeError('BAD_CONFIG', `${directory} has no core-site.xml. ${next}`);
  }
  return clusterConfOf(directory, readSiteFiles(files.filter((file) => existsSync(file))), version);
}
