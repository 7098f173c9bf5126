import { type Clock, systemClock } from '../base/clock.ts';
import { BridgeError, hasCode, messageOf } from '../base/errors.ts';
import { sum } from '../base/units.ts';
import { mapLimited, retry } from '../base/waiting.ts';
import { unframe } from '../records/frames.ts';
import type { SortedRunStore } from '../records/sorted-run-store.ts';
import { balance } from '../shuffle/balance.ts';
import { CommitLog, readIndex } from '../shuffle/commit-log.ts';
import { laneNumber, type Segment, type Tag } from '../shuffle/messages.ts';
import type { Transport } from '../shuffle/transport/transport.ts';
import type { Task } from './task.ts';

type FetchingTask = Pick<Task, 'assignment' | 'start' | 'kafka' | 'connect' | 'transport'>;

const MAPS_AT_ONCE = 4;
const POLL_MS = 5000;
/** A segment that reads wrong this long is wrong where it is stored, not on the way. */
const REREAD_MS = 3000;
const MAX_SEGMENTS_PER_MAP = 2 ** 24;

/** Names what is missing. No retry of a reducer can bring it back, since the winning tag stands for good. */
function lost(tag: Tag, what: string, error: unknown): unknown {
  if (hasCode(error, 'DISK_FULL', 'UNREACHABLE', 'REFUSED')) return error;
  const message = `Shuffle data is lost: ${what} of map ${tag.map} (${tag.attempt}): ${messageOf(error).replace(/\.$/, '')}.`;
  return new BridgeError('DATA_LOST', `${message} Run the job again.`, { cause: error });
}

/** Follows the commit log and brings one reducer's segments into its store, while the maps are still running. */
export class Fetcher {
  mapsDone = 0;
  records = 0;
  recordBytes = 0;
  storedBytes = 0;
  readonly #task: FetchingTask;
  readonly #store: SortedRunStore;
  readonly #transport: Transport;
  readonly #clock: Clock;

  constructor(task: FetchingTask, store: SortedRunStore, clock = systemClock) {
    this.#clock = clock;
    this.#task = task;
    this.#store = store;
    this.#transport = task.transport();
  }

  async fetchAll(): Promise<void> {
    const { shuffle } = this.#task.assignment;
    const fetch = (tags: Tag[], buckets: number[]): Promise<unknown> =>
      mapLimited(tags, MAPS_AT_ONCE, (tag) => this.#fetchMap(tag, buckets));
    const all: Tag[] = [];
    for await (const tags of this.#winners()) {
      if (shuffle.buckets === shuffle.reducers) await fetch(tags, [this.#task.start.number]);
      else all.push(...tags);
    }
    if (all.length > 0) await fetch(all, await this.#balancedShare(all));
  }

  /** Ends when every map has a tag or a tombstone. */
  async *#winners(): AsyncGenerator<Tag[]> {
    // The long poll has a connection to itself, or a tombstone would queue behind it.
    const kafka = this.#task.connect();
    const log = new CommitLog(kafka, this.#task.assignment.shuffle, this.#clock);
    try {
      while (log.state.winners.size < this.#task.start.maps) {
        const messages = await log.next(POLL_MS);
        this.mapsDone += messages.filter(({ type }) => type === 'tombstone').length;
        yield messages.filter((message) => message.type === 'tag');
      }
    } catch (error) {
      if (!hasCode(error, 'NOT_FOUND', 'BAD_FORMAT')) throw error;
      const message = `Shuffle data is lost: the commit log, which lists every map's segments: ${messageOf(error)}`;
      throw new BridgeError('DATA_LOST', `${message} Run the job again.`, { cause: error });
    } finally {
      kafka.close();
    }
  }

  async #balancedShare(tags: Tag[]): Promise<number[]> {
    const { shuffle } = this.#task.assignment;
    const sizes = new Array<number>(shuffle.buckets).fill(0);
    await mapLimited(tags, MAPS_AT_ONCE, async (tag) => {
      for (const [bucket, segments] of await this.#segmentsOf(tag, [...sizes.keys()])) {
        // A separator and a line end go with each record.
        sizes[bucket] += sum(segments.map(({ recordBytes, records }) => recordBytes + 2 * records));
      }
    });
    return balance(sizes, shuffle.reducers)[this.#task.start.number];
  }

  async #segmentsOf(tag: Tag, buckets: number[]): Promise<[number, Segment[]][]> {
    const { shuffle } = this.#task.assignment;
    const listed: Record<number, Segment[]> = {};
    for (const lane of new Set(buckets.map((bucket) => laneNumber(shuffle, bucket)))) {
      const index = await readIndex(this.#task.kafka, shuffle, tag, lane, this.#clock).catch((error) => {
        throw lost(tag, 'the index of the segments', error);
      });
      Object.assign(listed, index.buckets);
    }
    const absent = buckets.find((bucket) => listed[bucket] === undefined);
    if (absent !== undefined) throw lost(tag, 'the index of the segments', `it leaves out partition ${absent}`);
    return buckets.map((bucket) => [bucket, listed[bucket]]);
  }

  async #fetchMap(tag: Tag, buckets: number[]): Promise<void> {
    const { retryTimeoutMs } = this.#task.assignment;
    const worthRetrying = (error: unknown, elapsedMs: number): boolean =>
      hasCode(error, 'UNREACHABLE') || (hasCode(error, 'BAD_FORMAT') && elapsedMs < REREAD_MS);
    for (const [bucket, segments] of await this.#segmentsOf(tag, buckets)) {
      for (const [n, segment] of segments.entries()) {
        const rank = tag.map * MAX_SEGMENTS_PER_MAP + n;
        await retry({ retryTimeoutMs, worthRetrying, clock: this.#clock }, () =>
          this.#store.add(rank, segment.bytes, unframe(this.#transport.load(bucket, segment.location), segment)),
        ).catch((error) => {
          const what = `segment ${n} for partition ${bucket}`;
          if (!hasCode(error, 'UNREACHABLE')) throw lost(tag, what, error);
          const message = `Could not fetch ${what} of map ${tag.map} (${tag.attempt}). ${messageOf(error)}`;
          throw new BridgeError('UNREACHABLE', message, { cause: error });
        });
        this.records += segment.records;
        this.recordBytes += segment.recordBytes;
        this.storedBytes += segment.storedBytes;
      }
    }
    this.mapsDone++;
  }
}
