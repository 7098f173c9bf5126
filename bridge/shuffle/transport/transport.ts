import type { Location } from '../messages.ts';

/** A segment that is framed and ready to leave. */
export interface Parcel {
  bucket: number;
  frames: Buffer[];
  storedBytes: number;
}

/** A way for segments to get from a map to its reducers. */
export interface Transport {
  /** Resolves once every frame is stored, with where each parcel is. `name` is unique within the run. */
  store(name: string, parcels: Parcel[]): Promise<Location[]>;
  /** The bytes of one parcel's frames, in order and cut anywhere. */
  load(bucket: number, location: Location): AsyncIterable<Buffer>;
}
