// Whether YARN would grant a container, and how many. An ApplicationMaster kills a job that asks for more than the scheduler's
// largest, and waits for ever for one that fits on no worker beside itself.

import { sum } from '../../base/units.ts';
import type { ContainerRequest } from '../master.ts';

interface Size {
  memory: number;
}

/** The Capacity Scheduler's or the Fair Scheduler's. Older releases give no limits for a queue. */
interface Queue {
  queueName?: string;
  queuePath?: string;
  maximumAllocation?: Size;
  maxContainerAllocation?: Size;
  maxEffectiveCapacity?: Size;
  maxResources?: Size;
  /** In percent of the cluster. */
  absoluteMaxCapacity?: number;
}

export interface Capacity {
  /** The memory of each worker. */
  workersMb: number[];
  workersCores: number[];
  /** The scheduler's largest container, if it has said. */
  largestMb?: number;
  /** As the ResourceManager describes it, with its queues at any depth. */
  scheduler: unknown;
}

function* objectsIn(value: unknown): Generator<Queue> {
  if (typeof value !== 'object' || value === null) return;
  yield value;
  for (const inner of Object.values(value)) yield* objectsIn(inner);
}

function queueIn(scheduler: unknown, queue: string): Queue | undefined {
  return [...objectsIn(scheduler)].find(({ queueName, queuePath }) =>
    [queueName, queuePath].some((name) => name === queue || name === `root.${queue}`),
  );
}

/** Beside the ApplicationMaster, on a cluster that runs nothing else. 0 for one with no workers yet, which may be about to grow. */
export function containers(
  { workersMb, workersCores, scheduler }: Capacity,
  request: ContainerRequest,
  countsCores: boolean,
): number {
  const { mb, cores, masterMb, queue } = request;
  const onWorkers = workersMb.map((workerMb, i) => {
    const [freeMb, freeCores] = i === 0 ? [workerMb - masterMb, workersCores[i] - 1] : [workerMb, workersCores[i]];
    return Math.max(
      0,
      Math.floor(Math.min(freeMb / mb, countsCores && Number.isFinite(freeCores) ? freeCores / cores : Infinity)),
    );
  });
  const own = queueIn(scheduler, queue);
  const queueMb =
    (own?.maxEffectiveCapacity ?? own?.maxResources)?.memory ||
    (sum(workersMb) * (own?.absoluteMaxCapacity || 100)) / 100;
  return workersMb.length === 0 ? 0 : Math.max(1, Math.min(sum(onWorkers), Math.floor((queueMb - masterMb) / mb)));
}

export function grants(
  { workersMb, largestMb, scheduler }: Capacity,
  { mb, masterMb, queue }: ContainerRequest,
): boolean {
  const own = queueIn(scheduler, queue);
  const allows = (limitMb: number | undefined, neededMb: number): boolean => !limitMb || neededMb <= limitMb;
  // The ApplicationMaster may be placed on the largest worker.
  const [largest = 0, second = 0] = workersMb.toSorted((a, b) => b - a);
  return (
    mb <= Math.max(largest - masterMb, second) &&
    allows(largestMb, mb) &&
    allows((own?.maximumAllocation ?? own?.maxContainerAllocation)?.memory, mb) &&
    allows((own?.maxEffectiveCapacity ?? own?.maxResources)?.memory, mb + masterMb)
  );
}
