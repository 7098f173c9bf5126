// A job with many maps and many reducers has a small segment for each pair of them. Its reducers therefore take turns
// to compact: one copies what a group of maps wrote for a lane into one segment for each of that lane's reducers.

import { KIB, MIB } from '../../base/units.ts';
import type { CompactionMessage, Shuffle, Tag } from '../messages.ts';

/** More partitions take longer to create and delete, and readers fetch by offset, so they add only parallel writes. */
export const MAX_LANES = 16;
/** A compaction reads once for each map and lane, so a job that compacts has few lanes, and wide ones. */
const REDUCERS_PER_LANE = 128;
const LEAST_COMPACTED_LANES = 3;
const LEAST_MAPS = 16;

/** A larger one is worth a request of its own, so a compaction only lists it. */
export const SMALL_SEGMENT_BYTES = 256 * KIB;
const COMPACTED_SEGMENT_BYTES = 2 * MIB;
const MAX_MAPS_PER_COMPACTION = 256;
/** Pushed frames come in batches that span a lane, so they must fit in memory together or be read twice. */
const MAX_PUSHED_BYTES_PER_COMPACTION = 56 * MIB;

type Shape = Pick<Shuffle, 'reducers' | 'buckets'>;

/** A balanced job's reducers do not know their buckets until the last map has ended. */
function isWide({ reducers, buckets }: Shape): boolean {
  return reducers > MAX_LANES && buckets === reducers;
}

export function lanesFor(shape: Shape): number {
  const wanted = Math.max(LEAST_COMPACTED_LANES, Math.ceil(shape.reducers / REDUCERS_PER_LANE));
  return Math.min(MAX_LANES, isWide(shape) ? wanted : shape.reducers);
}

export function compactsSegments(shape: Shape, maps: number): boolean {
  return isWide(shape) && maps >= LEAST_MAPS;
}

/** Names a map's output within its job. An attempt tags at most once. */
export function outputOf({ attempt }: Tag): string {
  return attempt.slice(attempt.lastIndexOf('_m_') + 3);
}

/** Cuts tags into groups that are worth a compaction. The last is left to grow, unless no more are to come. */
export function groupsToCompact(tags: Tag[], { reducers, lanes }: Shuffle, isLast: boolean): Tag[][] {
  const groups: Tag[][] = [];
  let open = { tags: [] as Tag[], copied: 0, pushed: 0 };
  for (const tag of tags) {
    const perReducer = (tag.pushedBytes + tag.pulledBytes) / reducers;
    open.tags.push(tag);
    open.copied += Math.min(perReducer, SMALL_SEGMENT_BYTES);
    open.pushed += perReducer < SMALL_SEGMENT_BYTES ? tag.pushedBytes / lanes : 0;
    const hasRoom = open.copied < COMPACTED_SEGMENT_BYTES && open.pushed < MAX_PUSHED_BYTES_PER_COMPACTION;
    if (hasRoom && open.tags.length < MAX_MAPS_PER_COMPACTION) continue;
    groups.push(open.tags);
    open = { tags: [], copied: 0, pushed: 0 };
  }
  return isLast && open.tags.length > 0 ? [...groups, open.tags] : groups;
}

export interface Compaction {
  id: string;
  outputs: string[];
  state: 'claimed' | 'late' | 'stored' | 'lost';
  /** Once it is stored: the offset of an index for each reducer of the lane. */
  indexes: number[];
}

/** What a commit log says of compactions. An output is claimed at most once in each lane. */
export class Compactions {
  storedBytes = 0;
  readonly #byId = new Map<string, Compaction>();
  readonly #byLane = new Map<number, Map<string, Compaction>>();

  of(lane: number, tag: Tag): Compaction | undefined {
    return this.#byLane.get(lane)?.get(outputOf(tag));
  }

  /** Returns whether the message counts. */
  apply(message: CompactionMessage): boolean {
    const compaction = this.#byId.get(message.merge);
    if (message.type === 'merging') return !compaction && this.#claim(message.merge, message.lane, message.outputs);
    if (!compaction || compaction.state === 'lost') return false;
    if (message.type === 'unmerged' && message.because === 'lost') compaction.state = 'lost';
    else if (compaction.state === 'stored') return false;
    else if (message.type === 'unmerged') compaction.state = 'late';
    else {
      compaction.state = 'stored';
      compaction.indexes = message.indexes;
      this.storedBytes += message.bytes;
    }
    return true;
  }

  #claim(id: string, lane: number, outputs: string[]): boolean {
    const claimed = this.#byLane.get(lane) ?? new Map<string, Compaction>();
    if (outputs.some((output) => claimed.has(output))) return false;
    const compaction: Compaction = { id, outputs, state: 'claimed', indexes: [] };
    for (const output of outputs) claimed.set(output, compaction);
    this.#byLane.set(lane, claimed);
    this.#byId.set(id, compaction);
    return true;
  }
}
