import type { Clock } from '../../base/clock.ts';
import { hasCode } from '../../base/errors.ts';
import { sum } from '../../base/units.ts';
import { mapLimited, retry } from '../../base/waiting.ts';
import { Framer } from '../../records/format/frames.ts';
import { SMALL_SEGMENT_BYTES } from '../../shuffle/commit/compactions.ts';
import { REREAD_MS, readIndex, writeCompactedIndex } from '../../shuffle/commit/indexes.ts';
import {
  type Compacted,
  type CopiedSegment,
  type Index,
  laneNumber,
  type Segment,
  type Tag,
} from '../../shuffle/messages.ts';
import { entriesOf, outputIn } from '../../shuffle/transport/segments.ts';
import type { BucketSegment, Transport } from '../../shuffle/transport/transport.ts';
import { Shipper } from '../shipper.ts';
import type { FetchingTask } from './segment-loader.ts';

const REQUESTS_AT_ONCE = 8;

/** One reducer's part of a compaction. */
interface Share {
  bucket: number;
  copied: Segment[];
  bytes: number;
}

/** Cuts shares into bands that each fit in memory. */
function inBands(shares: Share[], budgetBytes: number): Share[][] {
  const bands: Share[][] = [[]];
  let bytes = 0;
  for (const share of shares) {
    bytes += share.bytes;
    if (bytes > budgetBytes) {
      bands.push([]);
      bytes = share.bytes;
    }
    bands[bands.length - 1].push(share);
  }
  return bands;
}

/** Does a compaction for the lane of this task's reducer. Segments are joined end to end, so no key's order matters. */
export class Compactor {
  readonly #task: FetchingTask;
  readonly #clock: Clock;
  readonly #lane: number;
  readonly #framer: Framer;
  /** For the segments as they are read, and as much again for their copy. */
  readonly #budgetBytes: number;

  constructor(task: FetchingTask, clock: Clock) {
    const { shuffle, compress } = task.config;
    this.#task = task;
    this.#clock = clock;
    this.#lane = laneNumber(shuffle, task.start.number);
    this.#framer = new Framer(compress);
    this.#budgetBytes = task.buffers.reduceBufferBytes / 2;
  }

  async compact(compaction: string, tags: Tag[]): Promise<Compacted> {
    const { kafka, config, start } = this.#task;
    const { shuffle, pushBudgetBytes } = config;
    // The copies may push what their maps have left of the job's budget.
    const unspent = sum(tags.map(({ pushedBytes }) => pushBudgetBytes / start.maps - pushedBytes));
    const transport = this.#task.transport(shuffle, unspent / shuffle.lanes);
    const shipper = new Shipper(transport, compaction, this.#framer, shuffle.key);
    const originals = await mapLimited(tags, REQUESTS_AT_ONCE, (tag) =>
      readIndex(kafka, shuffle, tag, this.#lane, this.#clock),
    );
    const shares: Share[] = [];
    for (let bucket = this.#lane; bucket < shuffle.buckets; bucket += shuffle.lanes)
      shares.push(this.#shareOf(bucket, originals));
    const compacted: Compacted = { type: 'merged', merge: compaction, indexes: [], bytes: 0 };
    for (const band of inBands(shares, this.#budgetBytes)) {
      await this.#copy(band, transport, shipper);
      const offsets = await mapLimited(band, REQUESTS_AT_ONCE, (share) => {
        const copy = shipper.segments.get(share.bucket)?.[0];
        compacted.bytes += copy?.storedBytes ?? 0;
        const index = {
          shuffleId: shuffle.id,
          merge: compaction,
          bucket: share.bucket,
          copy,
          maps: listing(share, originals),
        };
        return writeCompactedIndex(kafka, shuffle, index);
      });
      compacted.indexes.push(...offsets);
    }
    return compacted;
  }

  #shareOf(bucket: number, originals: Index[]): Share {
    const share: Share = { bucket, copied: [], bytes: 0 };
    for (const index of originals) {
      for (const segment of outputIn(index, bucket).segments) {
        if (segment.bytes >= SMALL_SEGMENT_BYTES || share.bytes + segment.bytes > this.#budgetBytes) continue;
        share.copied.push(segment);
        share.bytes += segment.bytes;
      }
    }
    return share;
  }

  async #copy(band: Share[], transport: Transport, shipper: Shipper): Promise<void> {
    const wanted = band.flatMap(({ bucket, copied }) => copied.map((segment): BucketSegment => ({ bucket, segment })));
    const worthRetrying = (error: unknown): boolean => hasCode(error, 'UNREACHABLE', 'BAD_FORMAT');
    await retry({ retryTimeoutMs: REREAD_MS, worthRetrying, clock: this.#clock }, async () => {
      await shipper.discard();
      const stored = await transport.loadAll(wanted);
      let next = 0;
      for (const { bucket, copied } of band.filter(({ copied }) => copied.length > 0)) {
        const totals = {
          records: sum(copied.map(({ records }) => records)),
          recordBytes: sum(copied.map(({ recordBytes }) => recordBytes)),
        };
        await shipper.addCopy(bucket, totals, this.#entries(copied, stored.slice(next, next + copied.length)));
        next += copied.length;
      }
    });
    shipper.dispatch();
    await shipper.idle();
  }

  async *#entries(segments: Segment[], stored: Buffer[][]): AsyncGenerator<Buffer> {
    for (const [i, segment] of segments.entries()) yield* entriesOf(this.#task.config.shuffle, segment, stored[i]);
  }
}

function listing({ bucket, copied }: Share, originals: Index[]) {
  const isCopied = new Set(copied);
  const listed = (segment: Segment): Segment | CopiedSegment =>
    isCopied.has(segment) ? [segment.bytes, segment.records, segment.recordBytes, segment.storedBytes] : segment;
  return originals
    .map((index) => outputIn(index, bucket))
    .map(({ digest, segments }) => ({ digest, segments: segments.map(listed) }));
}
