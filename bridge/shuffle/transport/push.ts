import { BridgeError } from '../../base/errors.ts';
import { mapLimited } from '../../base/waiting.ts';
import type { MessageLog } from '../../kafka/log.ts';
import { type Location, laneNumber, lanePartition, type Shuffle } from '../messages.ts';
import type { FramedSegment, Transport } from './transport.ts';

const FRAMES_IN_FLIGHT = 4;

/**
 * Segments in Kafka. Each frame is a batch of its own, read back by the offset that was acknowledged: a reducer
 * fetches nobody else's bytes, and never sees the second copy of a frame that was sent twice.
 */
export class PushTransport implements Transport {
  readonly #kafka: MessageLog;
  readonly #shuffle: Shuffle;

  constructor(kafka: MessageLog, shuffle: Shuffle) {
    this.#kafka = kafka;
    this.#shuffle = shuffle;
  }

  async store(_name: string, segments: FramedSegment[]): Promise<Location[]> {
    const frames = segments.flatMap(({ bucket, frames }) => frames.map((frame) => ({ bucket, frame })));
    const offsets = await mapLimited(frames, FRAMES_IN_FLIGHT, ({ bucket, frame }) =>
      this.#kafka.append(lanePartition(this.#shuffle, laneNumber(this.#shuffle, bucket)), frame),
    );
    return segments.map((segment) => ({ offsets: offsets.splice(0, segment.frames.length) }));
  }

  async *load(bucket: number, location: Location): AsyncGenerator<Buffer> {
    if (!('offsets' in location)) throw new TypeError('not a pushed segment');
    const lane = lanePartition(this.#shuffle, laneNumber(this.#shuffle, bucket));
    for (const offset of location.offsets) {
      const [record] = await this.#kafka.read(lane, offset, 1, 0);
      if (!record) throw new BridgeError('NOT_FOUND', `${lane.topic} has no record at offset ${offset}.`);
      yield record.value;
    }
  }
}
