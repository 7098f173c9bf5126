// A task's agent counts against the task's memory limits, so it needs a share that the job is not using.

import { MIB } from '../../base/units.ts';
import type { Enlargement, MemoryLimits } from '../../hadoop/family.ts';
import type { JobSpec } from '../../job/job-spec.ts';

export const STAGES = ['map', 'reduce'] as const;
export type TaskStage = (typeof STAGES)[number];

export interface Room {
  /** The physical memory that the agent may use, and the address space that it shares with the rest of the task. */
  limits: MemoryLimits;
  /** Absent where the task stays as large as it was. */
  enlargement?: Enlargement;
  /** False if the agent has no share of its own, and cannot be given one. */
  fits: boolean;
}

/** What an agent stays under at default settings, and the address space that it has mapped by then. */
const AGENT: Required<MemoryLimits> = { physical: 512 * MIB, virtual: 1536 * MIB };
/** Hadoop's own buffers stay empty in a plain streaming task, and its agent takes their place. */
const STREAMING_SHARE = 1 / 3;
const LEAST_STREAMING_PHYSICAL = 512 * MIB;
/** Beside the heap: a JVM with small reserves, Node, and something for buffers and the program. */
const LEAST_STREAMING_VIRTUAL = 1792 * MIB;

function hasStreamingRoom({ physical = Infinity, virtual = Infinity }: MemoryLimits, heap = 0): boolean {
  return physical >= LEAST_STREAMING_PHYSICAL && virtual >= heap + LEAST_STREAMING_VIRTUAL;
}

/** For an agent in a task that stays as large as it was. */
export function sharedLimits({ conf, profile }: JobSpec, stage: TaskStage): MemoryLimits {
  const { physical, virtual } = profile.family.memoryLimits(conf, stage);
  return { physical: physical && physical * STREAMING_SHARE, virtual };
}

/** An agent needs its own share where the job's classes may use all of the task's, or the job cannot start again. */
export function roomFor(spec: JobSpec, stage: TaskStage, needsOwnShare: boolean): Room {
  const { conf, profile, finals = [] } = spec;
  const { family } = profile;
  const limits = family.memoryLimits(conf, stage);
  const fits = needsOwnShare
    ? !limits.physical && !limits.virtual
    : hasStreamingRoom(limits, family.heapBytes(conf, stage));
  const enlargement = fits ? undefined : family.enlarge(conf, stage, AGENT);
  if (!enlargement || Object.keys(enlargement.properties).some((name) => finals.includes(name)))
    return { limits: sharedLimits(spec, stage), fits };
  return { limits: { physical: AGENT.physical, virtual: enlargement.limits.virtual }, enlargement, fits: true };
}
