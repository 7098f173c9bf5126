import { sum } from '../../base/units.ts';
import type { Shuffle } from '../messages.ts';

/** The reducer of each bucket: the largest bucket goes first, and each to the reducer that has least so far. */
export function balance(bucketBytes: number[], reducers: number): number[] {
  const loads = new Array<number>(reducers).fill(0);
  const assignment = new Array<number>(bucketBytes.length);
  const largestFirst = [...bucketBytes.keys()].sort((a, b) => bucketBytes[b] - bucketBytes[a] || a - b);
  for (const bucket of largestFirst) {
    assignment[bucket] = loads.indexOf(Math.min(...loads));
    loads[assignment[bucket]] += bucketBytes[bucket];
  }
  return assignment;
}

export function isBalanced({ buckets, reducers }: Pick<Shuffle, 'buckets' | 'reducers'>): boolean {
  return buckets !== reducers;
}

/** Undefined while a balanced job has no assignment. */
export function bucketsOf(reducer: number, shuffle: Shuffle, assignment: number[] | undefined): number[] | undefined {
  // A master can run more reducers than the job asked for.
  if (!isBalanced(shuffle)) return reducer < shuffle.reducers ? [reducer] : [];
  return assignment?.flatMap((owner, bucket) => (owner === reducer ? [bucket] : []));
}

/** Undefined while a balanced job has no assignment. */
export function reducerOf(bucket: number, shuffle: Shuffle, assignment: number[] | undefined): number | undefined {
  return isBalanced(shuffle) ? assignment?.[bucket] : bucket;
}

/** Bytes by reducer. Until a balanced job has its assignment, even shares are the best guess. */
export function reducerSizes(bucketBytes: number[], shuffle: Shuffle, assignment: number[] | undefined): number[] {
  if (!isBalanced(shuffle)) return bucketBytes;
  const sizes = new Array<number>(shuffle.reducers).fill(
    assignment ? 0 : Math.round(sum(bucketBytes) / shuffle.reducers),
  );
  for (const [bucket, reducer] of assignment?.entries() ?? []) sizes[reducer] += bucketBytes[bucket];
  return sizes;
}
