import type { Family } from '../family.ts';
import { ANY_HOST, addressOf, hostOf } from '../site-addresses.ts';
import { local } from './local.ts';
import { connectResourceManager } from './resource-manager.ts';

/** Hadoop 3: a ResourceManager and NodeManagers. */
export const YARN: Family = {
  folder: 'yarn',
  masterSetting: 'resourcemanager.url',
  hasControlPlane: false,
  needsKillGuard: false,
  knowsNewNames: true,
  sortsShippedFiles: false,
  clientKnowsOutcome: false,
  keepsCombinerCounters: true,
  sharedDirectoryMode: '1777',
  localModeProperty: 'mapreduce.framework.name',
  clientJvmFlags: [],
  taskJvmFlags: [],
  local,
  connect: connectResourceManager,
  addressesIn(get, nameNode) {
    if (get('mapreduce.framework.name') !== 'yarn') return undefined;
    const url = (scheme: string, host: string, port: number, ...names: string[]): string =>
      `${scheme}://${addressOf(get(...names) ?? ANY_HOST, port, host)}`;
    const hdfs = hostOf(nameNode);
    const named = get('yarn.resourcemanager.address', 'yarn.resourcemanager.hostname');
    const manager = hostOf(addressOf(named ?? ANY_HOST, 0, hdfs));
    return {
      nameNodeWeb:
        get('dfs.http.policy') === 'HTTPS_ONLY'
          ? url('https', hdfs, 9871, 'dfs.namenode.https-address')
          : url('http', hdfs, 9870, 'dfs.namenode.http-address', 'dfs.http.address'),
      master:
        get('yarn.http.policy') === 'HTTPS_ONLY'
          ? url('https', manager, 8090, 'yarn.resourcemanager.webapp.https.address')
          : url('http', manager, 8088, 'yarn.resourcemanager.webapp.address'),
    };
  },
};
