import type { WebHdfs } from '../../hadoop/hdfs/webhdfs.ts';
import type { Location, Run } from '../messages.ts';
import type { Parcel, Transport } from './transport.ts';

/**
 * Segments in HDFS, read by range. Each spill is one file, written while it is still in memory, so that a write
 * which loses its DataNode can simply be made again.
 */
export class PullTransport implements Transport {
  readonly #hdfs: WebHdfs;
  readonly #run: Run;
  readonly #replication: number;

  constructor(hdfs: WebHdfs, run: Run, replication: number) {
    this.#hdfs = hdfs;
    this.#run = run;
    this.#replication = replication;
  }

  async store(name: string, parcels: Parcel[]): Promise<Location[]> {
    if (parcels.length === 0) return [];
    const frames = parcels.flatMap((parcel) => parcel.frames);
    const file = await this.#hdfs.create(`${this.#run.directory}/${name}`, frames, this.#replication);
    let end = 0;
    return parcels.map(({ storedBytes: length }) => {
      end += length;
      return { ...file, offset: end - length, length };
    });
  }

  load(_bucket: number, location: Location): AsyncIterable<Buffer> {
    if (!('path' in location)) throw new TypeError('not a pulled segment');
    return this.#hdfs.read(location, location.offset, location.length);
  }
}
