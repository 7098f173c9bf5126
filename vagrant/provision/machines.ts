import { attachedSettings } from '../../bridge/cluster/attach/attach.ts';
import { readClusterConf } from '../../bridge/cluster/attach/conf-directory.ts';
import type { SettingValues } from '../../bridge/config/schema.ts';
import type { SiteFiles } from '../../bridge/hadoop/conf/properties.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';

/** One guest, as the Vagrantfile describes it. */
export interface Machine {
  name: string;
  role: 'broker' | 'master' | 'worker';
  address: string;
  memoryMb: number;
  cpus: number;
}

export const PROFILE = profileOf('1.2.1');
/** Fixed, since the services need it before there is an HDFS to derive one from. */
export const CLUSTER_ID = 'vagrant';
/** The Vagrantfile prints the last two in its hint. */
export const PORTS = {
  nameNode: 9000,
  nameNodeWeb: 50_070,
  jobTracker: 9001,
  controller: 9093,
  kafka: 9092,
  daemon: 8470,
};
/** Hadoop would wait ten minutes before it gives up on a halted worker. */
const LOST_AFTER_MS = 30_000;

export function addressOf(machines: Machine[], role: Machine['role'], port: keyof typeof PORTS): string {
  return `${machines.find((machine) => machine.role === role)?.address}:${PORTS[port]}`;
}

/** What clients and daemons alike are told. It has addresses only, because the host cannot resolve the guests' names. */
export function clusterSite(machines: Machine[]): SiteFiles {
  const replication = String(Math.min(2, machines.filter(({ role }) => role === 'worker').length));
  return {
    'core-site.xml': { 'fs.default.name': `hdfs://${addressOf(machines, 'master', 'nameNode')}` },
    'hdfs-site.xml': {
      'dfs.http.address': addressOf(machines, 'master', 'nameNodeWeb'),
      'dfs.replication': replication,
      // Jobs come from the host's user, who has no account or folder on the guests.
      'dfs.permissions': 'false',
      // A DataNode is dead after two of these and ten heartbeats of a second.
      'heartbeat.recheck.interval': String(LOST_AFTER_MS / 3),
    },
    'mapred-site.xml': {
      'mapred.job.tracker': addressOf(machines, 'master', 'jobTracker'),
      'mapred.submit.replication': replication,
      'mapred.system.dir': '/tmp/hadoop/system',
      'mapreduce.jobtracker.staging.root.dir': '/tmp/hadoop/staging',
      'mapred.tasktracker.expiry.interval': String(LOST_AFTER_MS),
    },
  };
}

/** What `mrbridge attach` would write for this configuration directory. */
export function clusterSettings(machines: Machine[], confDirectory: string): SettingValues {
  return attachedSettings(readClusterConf(confDirectory), PROFILE, {
    id: CLUSTER_ID,
    kafka: addressOf(machines, 'broker', 'kafka'),
    daemon: addressOf(machines, 'master', 'daemon'),
  });
}

/** Vagrant gives a guest's own name a loopback address, which Hadoop would then hand to the others. */
export function hostsFile(earlier: string, machines: Machine[]): string {
  const names = new Set(machines.map(({ name }) => name));
  const kept = earlier.split('\n').filter((line) => line !== '' && !line.split(/\s+/).some((word) => names.has(word)));
  return `${[...kept, ...machines.map(({ address, name }) => `${address} ${name}`)].join('\n')}\n`;
}
