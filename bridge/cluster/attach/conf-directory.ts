import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { BridgeError } from '../../base/errors.ts';
import { SCHEMA } from '../../config/schema.ts';
import { chooseHdfs, type HdfsPlace } from '../../hadoop/conf/hdfs-place.ts';
import { lookupIn, type Properties } from '../../hadoop/conf/properties.ts';
import { ANY_HOST, addressOf, NAME_NODE_PORT, type SiteAddresses } from '../../hadoop/conf/site-addresses.ts';
import { readSiteFolder } from '../../hadoop/conf/site-xml.ts';
import type { Family } from '../../hadoop/family.ts';
import { FAMILIES } from '../../hadoop/versions.ts';

/** What a configuration directory says about its cluster. */
export interface ClusterConf extends SiteAddresses {
  directory: string;
  family: Family;
  hdfs: HdfsPlace;
  /** Its NameNode's IPC address. */
  nameNode: string;
  kerberos: boolean;
}

/** The one default that other properties are commonly built from. */
const DEFAULTS: Properties = { 'yarn.resourcemanager.hostname': ANY_HOST };

/** `given` is the HDFS that the user has named. */
export function clusterConfOf(directory: string, properties: Properties, version = '', given?: string): ClusterConf {
  const get = lookupIn({ ...DEFAULTS, ...properties });
  const hdfs = chooseHdfs(properties, SCHEMA['hdfs.directory'].fallback, given);
  const kerberos = get('hadoop.security.authentication')?.toLowerCase() === 'kerberos';
  const nameNode = addressOf(hdfs.uri, NAME_NODE_PORT);
  for (const family of FAMILIES) {
    const addresses = family.addressesIn(get, nameNode, version);
    if (addresses) return { directory, family, hdfs, nameNode, kerberos, ...addresses };
  }
  const next = 'Set mapred.job.tracker to host:port, or mapreduce.framework.name to yarn, in mapred-site.xml.';
  throw new BridgeError('BAD_CONFIG', `${directory} names no cluster to run jobs on. ${next}`);
}

export function readClusterConf(given: string, version?: string, hdfs?: string): ClusterConf {
  const directory = resolve(given);
  if (!existsSync(join(directory, 'core-site.xml'))) {
    const next = 'Give --conf the directory with the site files, often $HADOOP_CONF_DIR.';
    throw new BridgeError('BAD_CONFIG', `${directory} has no core-site.xml. ${next}`);
  }
  return clusterConfOf(directory, readSiteFolder(directory), version, hdfs);
}
