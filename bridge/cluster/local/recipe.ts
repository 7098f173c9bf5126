import type { Properties, SiteFiles } from '../../hadoop/conf/properties.ts';
import type { Toolkit } from '../../toolchain/toolkit.ts';

export const LOOPBACK = '127.0.0.1';

/** Each port's distance from a local cluster's first. Numbered services take one each from there on. */
export const PORTS = {
  nameNode: 0,
  nameNodeWeb: 1,
  master: 2,
  masterWeb: 3,
  daemon: 4,
  plugin: 5,
  scheduler: 6,
  resourceTracker: 7,
  admin: 8,
  kafka: 10,
  controller: 15,
  dataNode: 20,
  dataNodeWeb: 40,
  worker: 60,
  workerWeb: 80,
  relay: 100,
  shuffle: 120,
};

/** The ports and folders of one local cluster. */
export interface Places {
  home: string;
  port(role: keyof typeof PORTS, n?: number): number;
  address(role: keyof typeof PORTS, n?: number): string;
  path(...parts: string[]): string;
}

export interface DaemonRecipe {
  /** Less its `org.apache.hadoop.` */
  mainClass: string;
  /** What its log says once it serves. */
  ready: RegExp;
  /** What its configuration has beyond the cluster's. */
  own?: SiteFiles;
  /** What the control plane adds to its mapred-site.xml. */
  control?: Properties;
  extraClassPath?: string[];
  /** Folders that must exist beside its configuration. */
  folders?: string[];
  /** Whether it must wait for the DataNodes. */
  needsHdfs?: boolean;
}

/** How to run one family's daemons on loopback. */
export interface LocalRecipe {
  masterName: string;
  workerName: string;
  /** What the JVMs of its daemons and tasks need beyond the release's own flags. */
  clusterFlags?: string[];
  /** Folders in HDFS in which each user's jobs make their own, parents first. */
  stagingFolders: string[];
  /** The one of them that is emptied before the master starts, given the user's properties. */
  staleStaging?(properties: Properties): string | undefined;
  nameNode: DaemonRecipe;
  master: DaemonRecipe;
  dataNode(places: Places, n: number): DaemonRecipe;
  worker(places: Places, n: number, toolkit: Toolkit): DaemonRecipe;
  workerAddresses(places: Places, n: number): { address: string; web: string };
  masterAddress(places: Places): string;
  site(places: Places, replication: string, toolkit: Toolkit): SiteFiles;
  /** What to lay over the user's own properties. */
  overrides?(properties: Properties, toolkit: Toolkit): Properties;
}

export function dataNodePorts(places: Places, n: number): Properties {
  return {
    'dfs.datanode.address': places.address('dataNode', n),
    'dfs.datanode.http.address': places.address('dataNodeWeb', n),
    'dfs.datanode.ipc.address': `${LOOPBACK}:0`,
  };
}
