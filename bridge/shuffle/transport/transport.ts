import type { Location, Segment } from '../messages.ts';

/** A segment that is framed and ready to leave. */
export interface FramedSegment {
  bucket: number;
  frames: Buffer[];
  storedBytes: number;
}

export interface BucketSegment {
  bucket: number;
  segment: Pick<Segment, 'location' | 'storedBytes'>;
}

/** A way for segments to get from a map to its reducers. */
export interface Transport {
  /**
   * Resolves once every frame is stored, with where each segment is. `name` is unique within the shuffle. `check` may
   * be called between frames, and throws to give up.
   */
  store(name: string, segments: FramedSegment[], check?: () => void): Promise<Location[]>;
  /** The bytes of one segment's frames, in order and cut anywhere. */
  load(bucket: number, location: Location): AsyncIterable<Buffer>;
  /** The same for many segments of one lane. Those that lie together cost one request. */
  loadAll(wanted: BucketSegment[]): Promise<Buffer[][]>;
}
