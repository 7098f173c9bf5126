import { type Clock, systemClock } from '../../base/clock.ts';
import { addDigests, type Digest, NO_RECORDS } from '../../records/format/digest.ts';
import { CommitLog } from '../../shuffle/commit/commit-log.ts';
import { isLoss, readIndex, writeIndex } from '../../shuffle/commit/indexes.ts';
import { type SplitRef, splitsText } from '../../shuffle/lifetime/keeping.ts';
import { type Index, laneNumber, type Segment, type Tag } from '../../shuffle/messages.ts';
import type { AgentMessage } from '../pipe/protocol.ts';
import type { Task } from '../task.ts';

/** How far before its own tag a first attempt looks for a rival's, so that no map reads all of a large job's log. */
const RIVAL_WINDOW = 2048;
/** A rival is launched after the first attempt, so it can hardly have tagged before that has started its agent. */
const RIVAL_HEAD_START = 64;

type CommittingTask = Pick<Task, 'config' | 'start' | 'kafka' | 'report'>;

/** A map attempt's part in the commit protocol. */
export class MapCommit {
  /** As the tag has it. */
  order: string | undefined;
  readonly #task: CommittingTask;
  readonly #clock: Clock;
  readonly #segments: ReadonlyMap<number, Segment[]>;
  readonly #digests = new Map<number, Digest>();
  /** A retry's, which it has read from the top as it started. */
  #log: CommitLog | undefined;
  #endAtStart: Promise<number> | undefined;
  #indexes: number[] | undefined;

  constructor(task: CommittingTask, segments: ReadonlyMap<number, Segment[]>, clock = systemClock) {
    this.#task = task;
    this.#clock = clock;
    this.#segments = segments;
  }

  /** For a first attempt, before its mapper runs. */
  begin(): void {
    const { kafka, start, config } = this.#task;
    if (start.maps > RIVAL_HEAD_START)
      this.#endAtStart = kafka.endOffset({ topic: config.shuffle.topic, partition: 0 }).catch(() => 0);
  }

  /** For a retry: whose tag spares it the mapper, if anybody's does. */
  async earlierWork(): Promise<AgentMessage<'earlier'>> {
    const { kafka, start, config } = this.#task;
    this.#log = new CommitLog(kafka, config.shuffle);
    const earlier = await this.#rival(this.#log);
    return this.#log.state.sparesMapper(start.number, start.attempt) ? earlier : {};
  }

  /** Adds records that the mapper wrote. */
  count(bucket: number, digest: Digest): void {
    this.#digests.set(bucket, addDigests([this.#digests.get(bucket) ?? NO_RECORDS, digest]));
  }

  total(measure: (segment: Segment) => number): number {
    let total = 0;
    for (const segments of this.#segments.values()) for (const segment of segments) total += measure(segment);
    return total;
  }

  /** Stores the indexes, once. */
  async prepare(counters: string): Promise<number[]> {
    if (this.#indexes) return this.#indexes;
    const { kafka, start, config } = this.#task;
    const { shuffle } = config;
    const empty = (): Index => ({ shuffleId: shuffle.id, attempt: start.attempt, buckets: {}, digests: {} });
    const indexes = Array.from({ length: shuffle.lanes }, empty);
    for (let bucket = 0; bucket < shuffle.buckets; bucket++)
      indexes[laneNumber(shuffle, bucket)].buckets[bucket] = this.#segments.get(bucket) ?? [];
    for (const [bucket, digest] of this.#digests) indexes[laneNumber(shuffle, bucket)].digests[bucket] = digest;
    indexes[0].counters = counters;
    this.#indexes = await Promise.all(indexes.map((index, lane) => writeIndex(kafka, shuffle, lane, index)));
    return this.#indexes;
  }

  /** The tag goes last: whoever sees it can count on everything that it points to. Returns who won, if another did. */
  async commit(
    counters: string,
    { splits = [], ...notes }: Pick<Tag, 'strayKey' | 'heavy' | 'keptFrom'> & { splits?: SplitRef[] } = {},
  ): Promise<AgentMessage<'earlier'>> {
    const { kafka, start, config } = this.#task;
    const { shuffle } = config;
    // Only a map with side files has prepared already, and a rerun would not get those back.
    const sideFiles = this.#indexes !== undefined;
    const split = sideFiles ? undefined : splitsText(splits, start.number);
    const indexes = await this.prepare(counters);
    const offset = await new CommitLog(kafka, shuffle).publish({
      type: 'tag',
      ...this.#task.report(),
      map: start.number,
      epoch: this.#log?.state.epochToTag(start.number, sideFiles) ?? 0,
      digest: addDigests(this.#digests.values()),
      records: this.total((segment) => segment.records),
      pushedBytes: this.total(({ location, storedBytes }) => ('offsets' in location ? storedBytes : 0)),
      pulledBytes: this.total(({ location, storedBytes }) => ('path' in location ? storedBytes : 0)),
      indexes,
      order: this.order,
      split,
      sideFiles: sideFiles || undefined,
      ...notes,
    });
    const started = Math.min(offset, (await this.#endAtStart) ?? 0);
    const logStart = Math.max(shuffle.logStart, offset - RIVAL_WINDOW, started - RIVAL_HEAD_START);
    return this.#log ? this.#rival(this.#log) : this.#rival(new CommitLog(kafka, { ...shuffle, logStart }), offset + 1);
  }

  /** A rival whose index is lost is revoked here, since nobody could read its output. */
  async #rival(log: CommitLog, knownEnd?: number): Promise<AgentMessage<'earlier'>> {
    const { kafka, start, config } = this.#task;
    for (let end = knownEnd; ; end = undefined) {
      await log.catchUp(end);
      const tag = log.state.winners.get(start.number);
      if (!tag || tag.attempt === start.attempt) return {};
      try {
        const { counters = '' } = await readIndex(kafka, config.shuffle, tag, 0, this.#clock);
        return { winner: tag.attempt, counters };
      } catch (error) {
        if (!isLoss(error)) throw error;
        await log.publish({ type: 'revoke', map: tag.map, epoch: tag.epoch, reason: 'its index is lost' });
      }
    }
  }
}
