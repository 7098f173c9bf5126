import { MIB } from '../../base/units.ts';
import type { JobConf } from '../conf/job-conf.ts';
import { jvmOptions, namedHeapBytes } from '../conf/task-jvm.ts';
import type { Enlargement, MemoryLimits } from '../family.ts';
import type { ContainerRequest } from '../master.ts';

type Stage = 'map' | 'reduce';

const DEFAULT_MB = 1024;
const DEFAULT_MASTER_MB = 1536;
const DEFAULT_VIRTUAL_RATIO = 2.1;
const DEFAULT_HEAP_RATIO = 0.8;
/** The first that is set holds. All but the last may have a unit. */
const SIZE_PROPERTIES = ['resource.memory-mb', 'resource.memory', 'memory.mb'];
const UNIT_MB: Record<string, number> = { '': 1, Mi: 1, Gi: 1024, M: 1e6 / MIB, G: 1e9 / MIB };

function megabytes(conf: JobConf, name: string): number {
  const [, size, unit = ''] = /^\s*(\d+)\s*([MG]i?)?\s*$/.exec(conf.get(name) ?? '') ?? [];
  return size ? Math.ceil(Number(size) * UNIT_MB[unit]) : 0;
}

/** Hadoop 3 derives the heap from the container, or the container from the heap. Hadoop 2 has no such property. */
function heapRatio(conf: JobConf): number | undefined {
  const given = conf.get('mapreduce.job.heap.memory-mb.ratio');
  return given === undefined ? undefined : Number(given) > 0 && Number(given) <= 1 ? Number(given) : DEFAULT_HEAP_RATIO;
}

function request(conf: JobConf, stage: Stage): { property: string; mb: number } {
  const names = SIZE_PROPERTIES.map((name) => `mapreduce.${stage}.${name}`);
  const property = names.find((name) => megabytes(conf, name) > 0);
  if (property) return { property, mb: megabytes(conf, property) };
  const [heap, ratio] = [namedHeapBytes(conf, stage), heapRatio(conf)];
  return { property: `mapreduce.${stage}.memory.mb`, mb: heap && ratio ? Math.ceil(heap / MIB / ratio) : DEFAULT_MB };
}

function virtualRatio(conf: JobConf): number | undefined {
  if (!conf.flag('yarn.nodemanager.vmem-check-enabled', true)) return undefined;
  return Number(conf.get('yarn.nodemanager.vmem-pmem-ratio')) || DEFAULT_VIRTUAL_RATIO;
}

function limitsOf(conf: JobConf, mb: number): MemoryLimits {
  const physical = Math.max(mb, conf.int('yarn.scheduler.minimum-allocation-mb', 0)) * MIB;
  const ratio = virtualRatio(conf);
  return { physical, virtual: ratio && physical * ratio };
}

/** What the scheduler makes of a request. */
function roundedUp(conf: JobConf, mb: number): number {
  const step = Math.max(1, conf.int('yarn.scheduler.minimum-allocation-mb', 1));
  return Math.ceil(mb / step) * step;
}

/** The least that the container gets, since the scheduler may round it up. */
export function memoryLimits(conf: JobConf, stage: Stage): MemoryLimits {
  return limitsOf(conf, request(conf, stage).mb);
}

export function memoryProperty(conf: JobConf, stage: Stage): string {
  return request(conf, stage).property;
}

export function heapBytes(conf: JobConf, stage: Stage): number | undefined {
  const ratio = heapRatio(conf);
  return namedHeapBytes(conf, stage) ?? (ratio && Math.ceil(request(conf, stage).mb * ratio) * MIB);
}

export function containerOf(conf: JobConf, stage: Stage): ContainerRequest {
  return {
    mb: roundedUp(conf, request(conf, stage).mb),
    cores: conf.int(`mapreduce.${stage}.cpu.vcores`, 1),
    masterMb: roundedUp(conf, megabytes(conf, 'yarn.app.mapreduce.am.resource.mb') || DEFAULT_MASTER_MB),
    queue: conf.get('mapred.job.queue.name') ?? 'default',
  };
}

/** What the scheduler adds to the job's own request is the job's too, so `more` comes on top of that. */
export function enlarge(conf: JobConf, stage: Stage, more: Required<MemoryLimits>): Enlargement {
  const { property, mb } = request(conf, stage);
  const moreBytes = Math.max(more.physical, more.virtual / (virtualRatio(conf) ?? Infinity));
  const enlargedMb = roundedUp(conf, roundedUp(conf, mb) + Math.ceil(moreBytes / MIB));
  const properties = { [property]: String(enlargedMb) };
  const derivedHeap = namedHeapBytes(conf, stage) ? undefined : heapBytes(conf, stage);
  if (derivedHeap)
    properties[`mapreduce.${stage}.java.opts`] = `-Xmx${derivedHeap / MIB}m ${jvmOptions(conf, stage)}`.trim();
  return {
    properties,
    limits: limitsOf(conf, enlargedMb),
    container: { ...containerOf(conf, stage), mb: enlargedMb },
  };
}
