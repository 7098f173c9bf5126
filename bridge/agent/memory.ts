import { readIfPresent } from '../base/files.ts';
import { KIB, MIB } from '../base/units.ts';
import type { MemoryLimits } from '../hadoop/family.ts';
import type { AgentConfig } from '../shuffle/agent-config.ts';

export type Buffers = Pick<AgentConfig, 'mapBufferBytes' | 'reduceBufferBytes' | 'maxRecordBytes'>;

/** Of the address space that is still free, the user's program gets the rest. */
const VIRTUAL_SHARE = 1 / 2;
/** What Node takes with no buffers, and what it goes on to map for its heap and sockets. */
const BASE_BYTES = 64 * MIB;
/** For each byte of a map's buffer: what it can come to use, with its rows and frames, and what it reserves. */
const MAP_COST = { physical: 4, virtual: 6 };
const REDUCE_COST = 2;
const LEAST_BYTES = 4 * MIB;

function numberIn(file: string, pattern: RegExp): number | undefined {
  return Number(pattern.exec(readIfPresent(file) ?? '')?.[1]) || undefined;
}

function mappedBytes(pid: number): number {
  return (numberIn(`/proc/${pid}/status`, /^VmSize:\s*(\d+)/m) ?? 0) * KIB;
}

/** What is left under the task's limit, which the JVM counts against too, and under this process's own `ulimit -v`. */
export function freeAddressSpace({ virtual = Number.POSITIVE_INFINITY }: MemoryLimits): number {
  const ulimit = numberIn('/proc/self/limits', /^Max address space\s+(\d+)/m) ?? Number.POSITIVE_INFINITY;
  return Math.min(virtual - mappedBytes(process.ppid), ulimit) - mappedBytes(process.pid);
}

/** The buffers that the settings ask for, or smaller ones where those would not fit. */
export function fitBuffers(
  wanted: Buffers,
  { physical = Number.POSITIVE_INFINITY }: MemoryLimits,
  free: number,
): Buffers {
  const resident = physical - BASE_BYTES;
  const mapped = free * VIRTUAL_SHARE - BASE_BYTES;
  const within = (bytes: number, ...rooms: number[]): number =>
    Math.min(bytes, Math.max(LEAST_BYTES, Math.floor(Math.min(...rooms) / MIB) * MIB));
  // A smaller buffer only costs time, and a smaller record limit can cost the job, so that is the last to shrink.
  const maxRecordBytes = within(wanted.maxRecordBytes, mapped - LEAST_BYTES * MAP_COST.virtual);
  return {
    maxRecordBytes,
    mapBufferBytes: within(
      wanted.mapBufferBytes,
      resident / MAP_COST.physical,
      (mapped - maxRecordBytes) / MAP_COST.virtual,
    ),
    reduceBufferBytes: within(wanted.reduceBufferBytes, resident / REDUCE_COST, mapped / REDUCE_COST),
  };
}
