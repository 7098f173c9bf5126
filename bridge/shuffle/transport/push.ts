import { type Clock, systemClock } from '../../base/clock.ts';
import { mapLimited } from '../../base/waiting.ts';
import type { Partitions } from '../../kafka/log.ts';
import { storedValue } from '../../kafka/stored.ts';
import { type Location, laneNumber, lanePartition, type Shuffle } from '../messages.ts';
import type { FramedSegment, Transport } from './transport.ts';

const FRAMES_IN_FLIGHT = 4;

/**
 * Segments in Kafka. Each frame is a batch of its own, read back by the offset that was acknowledged: a reducer
 * fetches nobody else's bytes, and never sees the second copy of a frame that was sent twice.
 */
export class PushTransport implements Transport {
  readonly #kafka: Partitions;
  readonly #shuffle: Shuffle;
  readonly #clock: Clock;

  constructor(kafka: Partitions, shuffle: Shuffle, clock = systemClock) {
    this.#clock = clock;
    this.#kafka = kafka;
    this.#shuffle = shuffle;
  }

  async store(_name: string, segments: FramedSegment[], check?: () => void): Promise<Location[]> {
    const frames = segments.flatMap(({ bucket, frames }) => frames.map((frame) => ({ bucket, frame })));
    const offsets = await mapLimited(frames, FRAMES_IN_FLIGHT, async ({ bucket, frame }) => {
      check?.();
      return this.#kafka.append(lanePartition(this.#shuffle, laneNumber(this.#shuffle, bucket)), frame);
    });
    return segments.map((segment) => ({ offsets: offsets.splice(0, segment.frames.length) }));
  }

  async *load(bucket: number, location: Location): AsyncGenerator<Buffer> {
    if (!('offsets' in location)) throw new TypeError('not a pushed segment');
    const lane = lanePartition(this.#shuffle, laneNumber(this.#shuffle, bucket));
    for (const offset of location.offsets) yield await storedValue(this.#kafka, lane, offset, this.#clock);
  }
}
