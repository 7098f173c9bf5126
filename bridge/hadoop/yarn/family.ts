import type { Family } from '../family.ts';
import { addressesIn } from './addresses.ts';
import { memoryLimits } from './containers.ts';
import { local } from './local.ts';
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
  local,
  connect: connectResourceManager,
  addressesIn,
  memoryLimits,
  obstacleIn(conf) {
    const framework = conf.get('mapreduce.framework.name');
    if (framework !== 'yarn') return `the job runs on ${framework}, which has a shuffle of its own`;
    const isolated = conf.get('mapreduce.job.classloader')?.trim().toLowerCase() === 'true';
    return isolated ? "mapreduce.job.classloader is on, which keeps the adapter from Hadoop's classes" : undefined;
  },
};
