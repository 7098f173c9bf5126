import type { Clock } from '../../base/clock.ts';
import { BridgeError, hasCode, messageOf } from '../../base/errors.ts';
import { retry } from '../../base/waiting.ts';
import { addDigests, type Digest } from '../../records/format/digest.ts';
import type { SortedRunStore } from '../../records/merge/sorted-run-store.ts';
import type { Compaction } from '../../shuffle/commit/compactions.ts';
import { isLoss, REREAD_MS, readCompactedIndex } from '../../shuffle/commit/indexes.ts';
import type { CopiedSegment, Segment, Tag } from '../../shuffle/messages.ts';
import { type BucketOutput, entriesOf, outputsOf, rankOf } from '../../shuffle/transport/segments.ts';
import type { Transport } from '../../shuffle/transport/transport.ts';
import type { Task } from '../task.ts';

export type FetchingTask = Pick<Task, 'config' | 'buffers' | 'start' | 'kafka' | 'transport'>;
export type Sizes = Pick<Segment, 'records' | 'recordBytes' | 'storedBytes'>;
type Loaded = Sizes & { entries: Buffer };

export type LoadedOutput = BucketOutput<Segment | Loaded>;

/** Stored map output that cannot be had. Faults of Kafka as a whole, or of the reducer's own disk, are not that. */
function lost(what: string, error: unknown): BridgeError {
  return new BridgeError('DATA_LOST', `${what}: ${messageOf(error).replace(/\.$/, '')}`, { cause: error });
}

export function lostIndex(error: unknown): never {
  throw isLoss(error) ? lost('its index', error) : error;
}

/** Brings one map's segments into a reducer's store, and verifies them. */
export class SegmentLoader {
  readonly #task: FetchingTask;
  readonly #store: SortedRunStore;
  readonly #transport: Transport;
  readonly #clock: Clock;
  /** The DataNodes whose files have been waited for in vain. Their other files are not waited for again. */
  readonly #givenUp = new Set<string | undefined>();

  constructor(task: FetchingTask, store: SortedRunStore, clock: Clock) {
    this.#task = task;
    this.#store = store;
    this.#transport = task.transport();
    this.#clock = clock;
  }

  /** Returns the digest of the mapper's records in these buckets. A loss is DATA_LOST. */
  async load(tag: Tag, buckets: number[], onSegment: (sizes: Sizes) => void): Promise<Digest> {
    const { kafka, config } = this.#task;
    const outputs = await outputsOf(kafka, config.shuffle, tag, buckets, this.#clock).catch(lostIndex);
    const digests: Digest[] = [];
    for (const output of outputs) digests.push(await this.add(tag, output, onSegment));
    return addDigests(digests);
  }

  /** Returns what each output of a compaction has for this reducer. Nothing is in the store yet. */
  async open(compaction: Compaction): Promise<Map<string, LoadedOutput>> {
    const { kafka, config, start } = this.#task;
    const { bucket, copy, maps } = await readCompactedIndex(
      kafka,
      config.shuffle,
      compaction,
      start.number,
      this.#clock,
    );
    const copied = Buffer.allocUnsafeSlow(copy?.bytes ?? 0);
    if (copy) {
      await this.#read(bucket, copy, 'its copy', async (pieces) => {
        let filled = 0;
        for await (const piece of pieces) filled += piece.copy(copied, filled);
      });
    }
    let end = 0;
    const cut = ([bytes, records, recordBytes, storedBytes]: CopiedSegment): Loaded => {
      end += bytes;
      return { entries: copied.subarray(end - bytes, end), records, recordBytes, storedBytes };
    };
    return new Map(
      maps.map(({ digest, segments }, i) => [
        compaction.outputs[i],
        { bucket, digest, segments: segments.map((segment) => (Array.isArray(segment) ? cut(segment) : segment)) },
      ]),
    );
  }

  /** As `load`, for segments that are known already. */
  async add(tag: Tag, { bucket, segments, digest }: LoadedOutput, onSegment: (sizes: Sizes) => void): Promise<Digest> {
    if (segments.length > 1) this.#assertMergeable(tag);
    for (const [n, segment] of segments.entries()) {
      const rank = rankOf(tag, n);
      if ('entries' in segment) await this.#store.add(rank, segment.entries.length, [segment.entries]);
      else {
        const what = `segment ${n} for partition ${bucket}`;
        await this.#read(bucket, segment, what, (pieces) => this.#store.add(rank, segment.bytes, pieces));
      }
      onSegment(segment);
    }
    return digest;
  }

  /**
   * On stock a map merges its own spills, by its own comparator. Where a reducer has another, its merge of several maps
   * sorts nothing there either, but the output of a single map reaches it in order.
   */
  #assertMergeable({ order = '' }: Tag): void {
    const { maps, order: own = '' } = this.#task.start;
    if (maps > 1 || order === own) return;
    const what = `The job's classes register the comparator ${order || own} in only its ${order ? 'map' : 'reducers'}.`;
    throw new BridgeError(
      'UNSUPPORTED',
      `${what} Name it with setSortComparatorClass, or use -D mrbridge.shuffle=stock.`,
    );
  }

  async #read(
    bucket: number,
    segment: Segment,
    what: string,
    take: (entries: AsyncIterable<Buffer>) => Promise<void>,
  ): Promise<void> {
    const file = 'path' in segment.location ? segment.location : undefined;
    // Kafka's client has retried already; a read from HDFS has not.
    const outOfReach = (error: unknown): boolean => file !== undefined && hasCode(error, 'UNREACHABLE');
    const worthRetrying = (error: unknown, elapsedMs: number): boolean =>
      (outOfReach(error) && !this.#givenUp.has(file?.dataNode)) ||
      ((outOfReach(error) || hasCode(error, 'BAD_FORMAT')) && elapsedMs < REREAD_MS);
    const { retryTimeoutMs, shuffle } = this.#task.config;
    const entries = (): AsyncIterable<Buffer> =>
      entriesOf(shuffle, segment, this.#transport.load(bucket, segment.location));
    try {
      await retry({ retryTimeoutMs, worthRetrying, clock: this.#clock }, () => take(entries()));
    } catch (error) {
      if (outOfReach(error)) this.#givenUp.add(file?.dataNode);
      throw outOfReach(error) || isLoss(error) ? lost(what, error) : error;
    }
  }
}
