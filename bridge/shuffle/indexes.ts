import { systemClock } from '../base/clock.ts';
import { BridgeError, hasCode } from '../base/errors.ts';
import { sum } from '../base/units.ts';
import { retry } from '../base/waiting.ts';
import type { Partitions } from '../kafka/log.ts';
import { storedValue } from '../kafka/stored.ts';
import { decodeRecord, encodeRecord } from './encoding.ts';
import { type Index, lanePartition, type Segment, type Shuffle, type Tag } from './messages.ts';

/** Bytes that read wrong for this long are wrong where they are stored, not on the way. */
export const REREAD_MS = 1500;

/** Only the sizes. */
function outline({ run, attempt, buckets }: Index): Index {
  const sizes = (segments: Segment[]): Segment[] =>
    segments.map((segment) => ({ ...segment, checksum: 0, nonce: undefined, location: { offsets: [] } }));
  const outlined = Object.entries(buckets).map(([bucket, segments]) => [bucket, sizes(segments)]);
  return { run, attempt, buckets: Object.fromEntries(outlined), digests: {} };
}

export function writeIndex(kafka: Partitions, shuffle: Shuffle, lane: number, index: Index): Promise<number> {
  return kafka.append(lanePartition(shuffle, lane), encodeRecord(index, shuffle.key, outline));
}

export function readIndex(
  kafka: Partitions,
  shuffle: Shuffle,
  tag: Tag,
  lane: number,
  clock = systemClock,
): Promise<Index> {
  const worthRetrying = (error: unknown): boolean => hasCode(error, 'BAD_FORMAT');
  return retry({ retryTimeoutMs: REREAD_MS, worthRetrying, clock }, async () => {
    const stored = await storedValue(kafka, lanePartition(shuffle, lane), tag.indexes[lane], clock);
    const index = decodeRecord<Index>(stored, shuffle.key);
    if (index.run !== shuffle.id || index.attempt !== tag.attempt)
      throw new BridgeError('NOT_FOUND', 'another record is in its place');
    // Format 1 has no digests.
    return { ...index, digests: index.digests ?? {} };
  });
}

/** The size of each bucket of a map's output, with `perRecord` more bytes for each record. */
export async function bucketSizes(
  kafka: Partitions,
  shuffle: Shuffle,
  tag: Tag,
  perRecord: number,
  clock = systemClock,
): Promise<number[]> {
  const sizes = new Array<number>(shuffle.buckets).fill(0);
  const size = ({ recordBytes, records }: Segment): number => recordBytes + perRecord * records;
  for (const index of await Promise.all(tag.indexes.map((_, lane) => readIndex(kafka, shuffle, tag, lane, clock)))) {
    for (const [bucket, segments] of Object.entries(index.buckets)) sizes[Number(bucket)] = sum(segments.map(size));
  }
  return sizes;
}

/** Whether a read failed because what it asked for is gone or damaged. */
export function isLoss(error: unknown): boolean {
  return hasCode(error, 'NOT_FOUND', 'BAD_FORMAT');
}
