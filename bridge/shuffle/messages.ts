import type { SecretKey } from '../base/encryption.ts';
import type { StoredFile } from '../hadoop/hdfs/webhdfs.ts';
import type { LogPartition } from '../kafka/log.ts';
import type { Digest } from '../records/format/digest.ts';
import type { HeavyBucketKey, HeavyKey } from '../records/keys/group-tally.ts';

/**
 * One job's shuffle. Everything is named by its random id, since job ids repeat after a JobTracker restart.
 * Partition 0 of its topic is the commit log. The others are lanes, which carry indexes and pushed frames.
 * The journal and a job's record call it `run`.
 */
export interface Shuffle {
  id: string;
  user: string;
  openedAt: number;
  mode: 'auto' | 'push' | 'pull';
  topic: string;
  /** False for a topic that the user named, which other shuffles share and which is never deleted. */
  ownsTopic: boolean;
  /** The offset at which the shuffle's messages begin in the commit log. */
  logStart: number;
  lanes: number;
  /** Where its pulled segments are, in HDFS. */
  directory: string;
  reducers: number;
  /** What the partitioner divides keys into: one per reducer, or more when the job is balanced. */
  buckets: number;
  /** Absent if it goes as soon as its job has ended. */
  keep?: KeepPolicy;
  /** The id of the delegation token with which its tasks log in to Kafka, which is no secret. */
  token?: string;
  /** Of an encrypted shuffle, in the job's own client and agents. It is never stored or sent with the rest. */
  key?: SecretKey;
}

/** For how long a job's map output outlives the job, and how much its user may have kept. */
export interface KeepPolicy {
  failedMs: number;
  succeededMs: number;
  budgetBytes: number;
}

/** Where a segment's frames are. Only acknowledged offsets are listed, so a frame stored twice is read once. */
export type Location = { offsets: number[] } | (StoredFile & { offset: number; length: number });

/** One sorted run of one bucket's records. */
export interface Segment {
  records: number;
  /** The size of its keys and values, counting each repeat. */
  recordBytes: number;
  /** The size of its entries, before compression. */
  bytes: number;
  storedBytes: number;
  /** CRC-32 of its entries. Absent where its frames are encrypted, since their tags do that work. */
  checksum?: number;
  /** Of its frames, if they are encrypted. */
  nonce?: string;
  location: Location;
}

/** One attempt's segments in one lane. Every bucket of the lane is listed, even if it got nothing. */
export interface Index {
  shuffleId: string;
  attempt: string;
  buckets: Record<number, Segment[]>;
  /** Of what the mapper wrote for each bucket, before any combiner. An empty one is left out. */
  digests: Record<number, Digest>;
  /** In lane 0: the attempt's counters in Hadoop's compact form, for an attempt that finds its work already done. */
  counters?: string;
}

/** The sizes of a segment whose entries are in a compaction's copy, straight after those of the one listed before it. */
export type CopiedSegment = [bytes: number, records: number, recordBytes: number, storedBytes: number];

/** What the maps of one compaction have for one reducer. */
export interface CompactedIndex {
  shuffleId: string;
  merge: string;
  bucket: number;
  /** Absent if no segment was small. */
  copy?: Segment;
  /** In the order of the claim's outputs. */
  maps: { digest: Digest; segments: (Segment | CopiedSegment)[] }[];
}

export interface AttemptReport {
  attempt: string;
  host: string;
  startedAt: number;
  at: number;
}

/** An attempt's claim that its map output is whole and stored. The first tag of an epoch wins. */
export interface Tag extends AttemptReport {
  type: 'tag';
  map: number;
  /** How often the map's output had been revoked when the attempt started. */
  epoch: number;
  /** Of all that the mapper wrote. */
  digest: Digest;
  records: number;
  pushedBytes: number;
  pulledBytes: number;
  /** The offset of its index in each lane. Reducers read only their own, so tags stay small. */
  indexes: number[];
  /** A key that the combiner wrote without having been given it. */
  strayKey?: string;
  /** Its heaviest partition keys, if any has a share that matters. */
  heavy?: HeavyBucketKey[];
  /** What the map read, as `splitsText` gives it. Absent if a rerun cannot use this output. */
  split?: string;
  /** Whether the attempt committed files of its own, which only Hadoop can vouch for. */
  sideFiles?: boolean;
  /** The comparator that sorted it, if that is not the one that the key's class comes with. */
  order?: string;
  /** The attempt of an earlier job whose output this is. */
  keptFrom?: string;
}

/** A reducer could not read the output that won this epoch, so the map must make it again. */
export interface Revocation {
  type: 'revoke';
  map: number;
  epoch: number;
  reason: string;
}

/** The reducer of each bucket, in a balanced job. The first in the log holds for good. */
export interface Assigned {
  type: 'assigned';
  reducers: number[];
}

export interface Compacted {
  type: 'merged';
  merge: string;
  /** In the lane: the offset of a CompactedIndex for each of its reducers. */
  indexes: number[];
  bytes: number;
}

/**
 * A reducer claims a compaction and stores it. Any reducer may give it up, and then the originals are read. What is
 * stored calls a compaction a merge.
 */
export type CompactionMessage =
  | { type: 'merging'; merge: string; lane: number; outputs: string[] }
  | Compacted
  | { type: 'unmerged'; merge: string; because: 'late' | 'lost' };

/** An attempt has fetched and verified all of one partition, the `reducer`. It may run several. */
export interface Receipt extends AttemptReport {
  type: 'receipt';
  reducer: number;
  records: number;
  recordBytes: number;
  spilledBytes: number;
}

/** An attempt has handed all of one partition to the user's program. */
export interface Reduced extends AttemptReport {
  type: 'reduced';
  reducer: number;
  heaviest: HeavyKey[];
}

export interface Submitted {
  type: 'submitted';
  job: string;
  name: string;
  maps: number;
  /** Of a grouped job, for a daemon that finds it by its log. */
  splits?: number;
  reduceTasks?: number;
}

/** The job has ended, and its map output stays. The earliest `until` in the log holds. */
export interface Kept {
  type: 'kept';
  until: number;
  bytes: number;
}

export type ShuffleMessage =
  | { type: 'opened'; shuffle: Shuffle }
  | Submitted
  | Kept
  | Tag
  | Revocation
  | Assigned
  | CompactionMessage
  | Receipt
  | Reduced;

export const SHUFFLE_ID = /^[0-9a-f]{16}$/;

export function announcementOf({ job, name, maps, splits, reduceTasks }: Omit<Submitted, 'type'>): Submitted {
  return { type: 'submitted', job, name, maps, splits, reduceTasks };
}

export function topicPrefix(clusterId: string): string {
  return `mrbridge.${clusterId}.`;
}

export function laneNumber(shuffle: Shuffle, bucket: number): number {
  return bucket % shuffle.lanes;
}

export function lanePartition(shuffle: Shuffle, lane: number): LogPartition {
  return { topic: shuffle.topic, partition: 1 + lane };
}
