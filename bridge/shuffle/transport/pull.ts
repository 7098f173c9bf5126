import type { WebHdfs } from '../../hadoop/hdfs/webhdfs.ts';
import type { Location, Shuffle } from '../messages.ts';
import type { FramedSegment, Transport } from './transport.ts';

/**
 * Segments in HDFS, read by range. Each spill is one file, written while it is still in memory, so that a write
 * which loses its DataNode can simply be made again.
 */
export class PullTransport implements Transport {
  readonly #hdfs: WebHdfs;
  readonly #shuffle: Shuffle;
  readonly #replication: number;

  constructor(hdfs: WebHdfs, shuffle: Shuffle, replication: number) {
    this.#hdfs = hdfs;
    this.#shuffle = shuffle;
    this.#replication = replication;
  }

  async store(name: string, segments: FramedSegment[]): Promise<Location[]> {
    if (segments.length === 0) return [];
    const frames = segments.flatMap((segment) => segment.frames);
    const file = await this.#hdfs.create(`${this.#shuffle.directory}/${name}`, frames, this.#replication);
    let end = 0;
    return segments.map(({ storedBytes: length }) => {
      end += length;
      return { ...file, offset: end - length, length };
    });
  }

  load(_bucket: number, location: Location): AsyncIterable<Buffer> {
    if (!('path' in location)) throw new TypeError('not a pulled segment');
    return this.#hdfs.read(location, location.offset, location.length);
  }
}
