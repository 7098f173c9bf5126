// Reading a map's stored output, for reducers, reruns and the client's own commands.

import { systemClock } from '../../base/clock.ts';
import { BridgeError } from '../../base/errors.ts';
import type { Partitions } from '../../kafka/log.ts';
import { type Digest, NO_RECORDS } from '../../records/format/digest.ts';
import { type Pieces, unframe } from '../../records/format/frames.ts';
import { readIndex } from '../commit/indexes.ts';
import { type Index, laneNumber, type Segment, type Shuffle, type Tag } from '../messages.ts';

const MAX_SEGMENTS_PER_MAP = 2 ** 24;

/** What one map wrote for one bucket. */
export interface BucketOutput<Part = Segment> {
  bucket: number;
  digest: Digest;
  segments: Part[];
}

export function outputIn({ buckets, digests }: Index, bucket: number): BucketOutput {
  if (!buckets[bucket]) throw new BridgeError('NOT_FOUND', `it leaves out partition ${bucket}`);
  return { bucket, segments: buckets[bucket], digest: digests[bucket] ?? NO_RECORDS };
}

/** Reads the index of each lane once. */
export async function outputsOf(
  kafka: Partitions,
  shuffle: Shuffle,
  tag: Tag,
  buckets: number[],
  clock = systemClock,
): Promise<BucketOutput[]> {
  const indexes: Index[] = [];
  for (const lane of new Set(buckets.map((bucket) => laneNumber(shuffle, bucket))))
    indexes[lane] = await readIndex(kafka, shuffle, tag, lane, clock);
  return buckets.map((bucket) => outputIn(indexes[laneNumber(shuffle, bucket)], bucket));
}

/** Where a map's `n`th segment of a bucket comes among records with equal keys. */
export function rankOf({ map }: Tag, n: number): number {
  return map * MAX_SEGMENTS_PER_MAP + n;
}

/** Decrypts and verifies a segment's stored bytes. */
export function entriesOf({ key }: Shuffle, segment: Segment, stored: Pieces): AsyncIterable<Buffer> {
  return unframe(stored, segment, key?.sequence(segment.nonce));
}
