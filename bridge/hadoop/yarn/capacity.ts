// Whether YARN would grant a container. An ApplicationMaster kills a job that asks for more than the scheduler's
// largest, and waits for ever for one that fits on no worker beside itself.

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
}

export interface Capacity {
  /** The memory of each worker. */
  workersMb: number[];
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

export function grants(
  { workersMb, largestMb, scheduler }: Capacity,
  { mb, masterMb, queue }: ContainerRequest,
): boolean {
  const own = [...objectsIn(scheduler)].find(({ queueName, queuePath }) =>
    [queueName, queuePath].some((name) => name === queue || name === `root.${queue}`),
  );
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
