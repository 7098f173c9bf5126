import { sum } from '../../base/units.ts';
import type { Shuffle } from '../messages.ts';

/** The reducer of each bucket: the largest bucket goes first, and each to the reducer that has least so far. */
export function balance(bucketBytes: number[], reducers: number): number[] {
  const loads = new Array<number>(reducers).fill(0);
  const bucketOwners = new Array<number>(bucketBytes.length);
  const largestFirst = [...bucketBytes.keys()].sort((a, b) => bucketBytes[b] - bucketBytes[a] || a - b);
  for (const bucket of largestFirst) {
    bucketOwners[bucket] = loads.indexOf(Math.min(...loads));
    loads[bucketOwners[bucket]] += bucketBytes[bucket];
  }
  return bucketOwners;
}

export function isBalanced({ buckets, reducers }: Pick<Shuffle, 'buckets' | 'reducers'>): boolean {
  return buckets !== reducers;
}

/** Undefined while a balanced job has not shared out its buckets. */
export function bucketsOf(reducer: number, shuffle: Shuffle, bucketOwners: number[] | undefined): number[] | undefined {
  // A master can run more reducers than the job asked for.
  if (!isBalanced(shuffle)) return reducer < shuffle.reducers ? [reducer] : [];
  return bucketOwners?.flatMap((owner, bucket) => (owner === reducer ? [bucket] : []));
}

/** Undefined while a balanced job has not shared out its buckets. */
export function reducerOf(bucket: number, shuffle: Shuffle, bucketOwners: number[] | undefined): number | undefined {
  return isBalanced(shuffle) ? bucketOwners?.[bucket] : bucket;
}

/** Bytes by reducer. Until a balanced job has shared out its buckets, even shares are the best guess. */
export function reducerSizes(bucketBytes: number[], shuffle: Shuffle, bucketOwners: number[] | undefined): number[] {
  if (!isBalanced(shuffle)) return bucketBytes;
  const sizes = new Array<number>(shuffle.reducers).fill(
    bucketOwners ? 0 : Math.round(sum(bucketBytes) / shuffle.reducers),
  );
  for (const [bucket, reducer] of bucketOwners?.entries() ?? []) sizes[reducer] += bucketBytes[bucket];
  return sizes;
}
