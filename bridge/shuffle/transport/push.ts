import { BridgeError } from '../../base/errors.ts';
import { mapLimited } from '../../base/waiting.ts';
import type { KafkaClient } from '../../kafka/client.ts';
import { type Location, laneNumber, lanePartition, type Run } from '../messages.ts';
import type { Parcel, Transport } from './transport.ts';

const FRAMES_IN_FLIGHT = 4;

/**
 * Segments in Kafka. Each frame is a batch of its own, read back by the offset that was acknowledged: a reducer
 * fetches nobody else's bytes, and never sees the second copy of a frame that was sent twice.
 */
export class PushTransport implements Transport {
  readonly #kafka: KafkaClient;
  readonly #run: Run;

  constructor(kafka: KafkaClient, run: Run) {
    this.#kafka = kafka;
    this.#run = run;
  }

  async store(_name: string, parcels: Parcel[]): Promise<Location[]> {
    const frames = parcels.flatMap(({ bucket, frames }) => frames.map((frame) => ({ bucket, frame })));
    const offsets = await mapLimited(frames, FRAMES_IN_FLIGHT, ({ bucket, frame }) =>
      this.#kafka.append(lanePartition(this.#run, laneNumber(this.#run, bucket)), frame),
    );
    return parcels.map((parcel) => ({ offsets: offsets.splice(0, parcel.frames.length) }));
  }

  async *load(bucket: number, location: Location): AsyncGenerator<Buffer> {
    if (!('offsets' in location)) throw new TypeError('not a pushed segment');
    const lane = lanePartition(this.#run, laneNumber(this.#run, bucket));
    for (const offset of location.offsets) {
      const [record] = await this.#kafka.read(lane, offset, 1, 0);
      if (!record) throw new BridgeError('NOT_FOUND', `${lane.topic} has no record at offset ${offset}.`);
      yield record.value;
    }
  }
}
