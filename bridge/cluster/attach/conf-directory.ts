import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { BridgeError } from '../../base/errors.ts';
import { expanded, type Properties, readSiteFiles } from '../../hadoop/site-xml.ts';
import type { HadoopProfile } from '../../hadoop/versions.ts';

/** What a configuration directory says about its cluster. */
export interface ClusterConf {
  directory: string;
  family: HadoopProfile['family'];
  /** The NameNode's IPC address. */
  nameNode: string;
  /** A URL without a path. */
  nameNodeWeb: string;
  /** The JobTracker's IPC address, or the ResourceManager's URL. */
  master: string;
  /** The JobTracker's scheduler class, if the directory names one. */
  scheduler?: string;
}

type Lookup = (...spellings: string[]) => string | undefined;

const SITE_FILES = ['core-site.xml', 'hdfs-site.xml', 'yarn-site.xml', 'mapred-site.xml'];
const NAME_NODE_PORT = 8020;
const WEB_PORTS = {
  classic: { nameNode: 50_070 },
  yarn: { nameNode: 9870, secureNameNode: 9871, master: 8088, secureMaster: 8090 },
};
const ANY_HOST = '0.0.0.0';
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

/** Hadoop takes an address with or without a scheme, and with or without a port. */
function addressOf(text: string, defaultPort: number, hostForAny?: string): string {
  const match = /^(?:\w+:\/\/)?([\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?\/?$/i.exec(text);
  if (!match) throw new BridgeError('BAD_CONFIG', `"${text}" in the site files is not an address. Write host:port.`);
  return `${match[1] === ANY_HOST ? (hostForAny ?? ANY_HOST) : match[1]}:${match[2] ?? defaultPort}`;
}

function hostOf(address: string): string {
  return address.replace(/:\d+$/, '');
}

function assertSupported(get: Lookup, fileSystem: string): void {
  if (get('hadoop.security.authentication')?.toLowerCase() === 'kerberos') {
    throw new BridgeError(
      'UNSUPPORTED',
      'This cluster uses Kerberos, which mrbridge does not support. Use one with hadoop.security.authentication=simple.',
    );
  }
  if (/^(?!hdfs:)\w+:\//.test(fileSystem)) {
    const next = "Give --conf the directory that the cluster's own clients use.";
    throw new BridgeError('UNSUPPORTED', `The default file system is ${fileSystem}, and mrbridge needs HDFS. ${next}`);
  }
  const service = hostOf(addressOf(fileSystem, NAME_NODE_PORT));
  if (get(`dfs.ha.namenodes.${service}`) || get('yarn.resourcemanager.ha.enabled') === 'true') {
    const next = 'Attach with a copy of the directory that names the active NameNode and ResourceManager directly.';
    throw new BridgeError('UNSUPPORTED', `This cluster has standby masters, which mrbridge does not follow. ${next}`);
  }
}

function yarnAddresses(get: Lookup, nameNode: string): Pick<ClusterConf, 'nameNodeWeb' | 'master'> {
  const url = (policy: string, names: [string[], string[]], ports: [number, number], host: string): string => {
    const secure = Number(get(policy) === 'HTTPS_ONLY');
    return `${secure ? 'https' : 'http'}://${addressOf(get(...names[secure]) ?? ANY_HOST, ports[secure], host)}`;
  };
  const ports = WEB_PORTS.yarn;
  const manager = get('yarn.resourcemanager.address', 'yarn.resourcemanager.hostname') ?? ANY_HOST;
  return {
    nameNodeWeb: url(
      'dfs.http.policy',
      [['dfs.namenode.http-address', 'dfs.http.address'], ['dfs.namenode.https-address']],
      [ports.nameNode, ports.secureNameNode],
      hostOf(nameNode),
    ),
    master: url(
      'yarn.http.policy',
      [['yarn.resourcemanager.webapp.address'], ['yarn.resourcemanager.webapp.https.address']],
      [ports.master, ports.secureMaster],
      hostOf(addressOf(manager, 0, hostOf(nameNode))),
    ),
  };
}

export function clusterConfOf(directory: string, properties: Properties): ClusterConf {
  const get = lookupIn({ ...DEFAULTS, ...properties });
  const fileSystem = get('fs.defaultFS', 'fs.default.name') ?? 'file:///';
  assertSupported(get, fileSystem);
  const nameNode = addressOf(fileSystem, NAME_NODE_PORT);
  if (get('mapreduce.framework.name') === 'yarn') {
    return { directory, family: 'yarn', nameNode, ...yarnAddresses(get, nameNode) };
  }
  const jobTracker = get('mapred.job.tracker') ?? 'local';
  if (!/:\d+\/?$/.test(jobTracker)) {
    const next = 'Set mapred.job.tracker to host:port, or mapreduce.framework.name to yarn, in mapred-site.xml.';
    throw new BridgeError('BAD_CONFIG', `${directory} names no cluster to run jobs on. ${next}`);
  }
  const web = addressOf(get('dfs.http.address') ?? ANY_HOST, WEB_PORTS.classic.nameNode, hostOf(nameNode));
  return {
    directory,
    family: 'classic',
    nameNode,
    nameNodeWeb: `http://${web}`,
    master: addressOf(jobTracker, 0),
    scheduler: get('mapred.jobtracker.taskScheduler'),
  };
}

export function readClusterConf(given: string): ClusterConf {
  const directory = resolve(given);
  const files = SITE_FILES.map((name) => join(directory, name));
  if (!existsSync(files[0])) {
    const next = 'Give --conf the directory with the site files, often $HADOOP_CONF_DIR.';
    throw new BridgeError('BAD_CONFIG', `${directory} has no core-site.xml. ${next}`);
  }
  return clusterConfOf(directory, readSiteFiles(files.filter((file) => existsSync(file))));
}
