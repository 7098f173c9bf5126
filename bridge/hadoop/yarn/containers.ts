import { MIB } from '../../base/units.ts';
import type { MemoryLimits } from '../family.ts';
import type { JobConf } from '../job-conf.ts';

const DEFAULT_MB = 1024;
const DEFAULT_VIRTUAL_RATIO = 2.1;

/** The least that the container gets: the scheduler may round it up, and Hadoop 3 may derive more from the heap. */
export function memoryLimits(conf: JobConf, stage: 'map' | 'reduce'): MemoryLimits {
  const asked = ['resource.memory-mb', 'memory.mb'].map((name) => conf.int(`mapreduce.${stage}.${name}`, 0));
  const least = conf.int('yarn.scheduler.minimum-allocation-mb', 0);
  const physical = Math.max(least, asked.find((mb) => mb > 0) ?? DEFAULT_MB) * MIB;
  const checked = conf.get('yarn.nodemanager.vmem-check-enabled')?.trim().toLowerCase() !== 'false';
  const ratio = Number(conf.get('yarn.nodemanager.vmem-pmem-ratio')) || DEFAULT_VIRTUAL_RATIO;
  return { physical, virtual: checked ? physical * ratio : undefined };
}
