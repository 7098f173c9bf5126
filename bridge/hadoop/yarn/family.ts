import type { Family } from '../family.ts';
import { addressesIn, mastersIn } from './addresses.ts';
import { APPLICATION_MASTER } from './application-master.ts';
import { enlarge, heapBytes, memoryLimits, memoryProperty } from './containers.ts';
import { connectResourceManager } from './resource-manager.ts';

/** Hadoop 2 and 3: a ResourceManager and NodeManagers. */
export const YARN: Family = {
  folder: 'yarn',
  masterSetting: 'resourcemanager.url',
  hasControlPlane: false,
  needsKillGuard: false,
  knowsNewNames: true,
  sortsShippedFiles: false,
  clientKnowsOutcome: false,
  dropsByteOrderMark: true,
  keepsCombinerCounters: true,
  sharedDirectoryMode: '1777',
  localModeProperty: 'mapreduce.framework.name',
  clientJvmFlags: [],
  taskJvmFlags: [],
  fileShell: 'org.apache.hadoop.fs.FsShell',
  applicationMaster: APPLICATION_MASTER,
  connect: connectResourceManager,
  addressesIn,
  mastersIn,
  memoryLimits,
  memoryProperty,
  localFoldersProperty: 'yarn.nodemanager.local-dirs',
  heapBytes,
  enlarge,
  obstacleIn(conf) {
    const framework = conf.get('mapreduce.framework.name') ?? '';
    return framework === 'yarn' ? undefined : { code: 'OTHER_FRAMEWORK', framework };
  },
  isolatesClasses: (conf) => conf.flag('mapreduce.job.classloader'),
};
