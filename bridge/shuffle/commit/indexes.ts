import { type Clock, systemClock } from '../../base/clock.ts';
import { BridgeError, hasCode } from '../../base/errors.ts';
import { sum } from '../../base/units.ts';
import { retry } from '../../base/waiting.ts';
import type { Partitions } from '../../kafka/log.ts';
import { storedValue } from '../../kafka/stored.ts';
import {
  type CompactedIndex,
  type Index,
  laneNumber,
  lanePartition,
  type Segment,
  type Shuffle,
  type Tag,
} from '../messages.ts';
import type { Compaction } from './compactions.ts';
import { decodeRecord, encodeRecord } from './encoding.ts';

/** Bytes that read wrong for this long are wrong where they are stored, not on the way. */
export const REREAD_MS = 1500;

/** Only the sizes. */
function outline({ shuffleId, attempt, buckets }: Index): Index {
  const sizes = (segments: Segment[]): Segment[] =>
    segments.map((segment) => ({ ...segment, checksum: undefined, nonce: undefined, location: { offsets: [] } }));
  const outlined = Object.entries(buckets).map(([bucket, segments]) => [bucket, sizes(segments)]);
  return { shuffleId, attempt, buckets: Object.fromEntries(outlined), digests: {} };
}

export function writeIndex(kafka: Partitions, shuffle: Shuffle, lane: number, index: Index): Promise<number> {
  return kafka.append(lanePartition(shuffle, lane), encodeRecord(index, shuffle.key, outline));
}

export function writeCompactedIndex(kafka: Partitions, shuffle: Shuffle, index: CompactedIndex): Promise<number> {
  const record = encodeRecord(index, shuffle.key, () => ({ ...index, copy: undefined, maps: [] }));
  return kafka.append(lanePartition(shuffle, laneNumber(shuffle, index.bucket)), record);
}

/** `isMeant` tells the record from one that has taken its offset after a loss. */
function readFromLane<T extends { shuffleId: string }>(
  kafka: Partitions,
  shuffle: Shuffle,
  { lane, offset, isMeant }: { lane: number; offset: number; isMeant(record: T): boolean },
  clock: Clock,
): Promise<T> {
  const worthRetrying = (error: unknown): boolean => hasCode(error, 'BAD_FORMAT');
  return retry({ retryTimeoutMs: REREAD_MS, worthRetrying, clock }, async () => {
    const record = decodeRecord<T>(await storedValue(kafka, lanePartition(shuffle, lane), offset, clock), shuffle.key);
    if (record.shuffleId !== shuffle.id || !isMeant(record))
      throw new BridgeError('NOT_FOUND', 'another record is in its place');
    return record;
  });
}

export function readIndex(
  kafka: Partitions,
  shuffle: Shuffle,
  tag: Tag,
  lane: number,
  clock = systemClock,
): Promise<Index> {
  const isMeant = ({ attempt }: Index): boolean => attempt === tag.attempt;
  return readFromLane(kafka, shuffle, { lane, offset: tag.indexes[lane], isMeant }, clock);
}

export function readCompactedIndex(
  kafka: Partitions,
  shuffle: Shuffle,
  { id, indexes }: Compaction,
  bucket: number,
  clock: Clock,
): Promise<CompactedIndex> {
  const isMeant = (index: CompactedIndex): boolean => index.merge === id && index.bucket === bucket;
  const offset = indexes[Math.floor(bucket / shuffle.lanes)];
  return readFromLane(kafka, shuffle, { lane: laneNumber(shuffle, bucket), offset, isMeant }, clock);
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
