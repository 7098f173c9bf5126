import { type Clock, systemClock } from '../../base/clock.ts';
import { mapLimited } from '../../base/waiting.ts';
import type { LogPartition, Partitions } from '../../kafka/log.ts';
import { storedValue, storedValues } from '../../kafka/stored.ts';
import { FRAME_PAYLOAD_BYTES } from '../../records/format/frames.ts';
import { SMALL_SEGMENT_BYTES } from '../commit/compactions.ts';
import { type Location, laneNumber, lanePartition, type Shuffle } from '../messages.ts';
import type { BucketSegment, FramedSegment, Transport } from './transport.ts';

const BATCHES_IN_FLIGHT = 4;
/** More than Kafka puts around a value. */
const RECORD_BYTES = 32;

interface Batch {
  to: LogPartition;
  frames: Buffer[];
  bytes: number;
  offset: number;
}

function offsetsOf(location: Location): number[] {
  if (!('offsets' in location)) throw new TypeError('not a pushed segment');
  return location.offsets;
}

/**
 * Segments in Kafka. Each frame is read back by the offset that was acknowledged, so nobody sees the second copy of
 * one that was sent twice. Kafka serves whole batches, so a frame that a reducer will read is a batch of its own.
 */
export class PushTransport implements Transport {
  readonly #kafka: Partitions;
  readonly #shuffle: Shuffle;
  readonly #clock: Clock;
  readonly #batches: boolean;

  /** It `batches` the small segments of a lane where a compaction will read them together. */
  constructor(kafka: Partitions, shuffle: Shuffle, clock = systemClock, batches = false) {
    this.#clock = clock;
    this.#kafka = kafka;
    this.#shuffle = shuffle;
    this.#batches = batches;
  }

  async store(_name: string, segments: FramedSegment[], check?: () => void): Promise<Location[]> {
    const batches: Batch[] = [];
    const open = new Map<number, Batch>();
    const place = ({ bucket, storedBytes }: FramedSegment, frame: Buffer): [Batch, number] => {
      const to = this.#laneOf(bucket);
      const shares = this.#batches && storedBytes < SMALL_SEGMENT_BYTES;
      let batch = shares ? open.get(to.partition) : undefined;
      if (!batch || batch.bytes + frame.length > FRAME_PAYLOAD_BYTES) {
        batch = { to, frames: [], bytes: 0, offset: 0 };
        batches.push(batch);
        if (shares) open.set(to.partition, batch);
      }
      batch.bytes += frame.length + RECORD_BYTES;
      return [batch, batch.frames.push(frame) - 1];
    };
    const places = segments.map((segment) => segment.frames.map((frame) => place(segment, frame)));
    await mapLimited(batches, BATCHES_IN_FLIGHT, async (batch) => {
      check?.();
      batch.offset = await this.#kafka.append(batch.to, ...batch.frames);
    });
    return places.map((frames) => ({ offsets: frames.map(([batch, n]) => batch.offset + n) }));
  }

  async *load(bucket: number, location: Location): AsyncGenerator<Buffer> {
    for (const offset of offsetsOf(location))
      yield await storedValue(this.#kafka, this.#laneOf(bucket), offset, this.#clock);
  }

  async loadAll(wanted: BucketSegment[]): Promise<Buffer[][]> {
    if (wanted.length === 0) return [];
    const records = wanted.flatMap(({ segment: { location, storedBytes } }) =>
      offsetsOf(location).map((offset, _, { length }) => ({ offset, bytes: storedBytes / length + RECORD_BYTES })),
    );
    const values = await storedValues(this.#kafka, this.#laneOf(wanted[0].bucket), records, this.#clock);
    return wanted.map(({ segment }) => offsetsOf(segment.location).map((offset) => values.get(offset) as Buffer));
  }

  #laneOf(bucket: number): LogPartition {
    return lanePartition(this.#shuffle, laneNumber(this.#shuffle, bucket));
  }
}
