import { mapLimited } from '../../base/waiting.ts';
import type { WebHdfs } from '../../hadoop/hdfs/webhdfs.ts';
import { type Location, laneNumber, type Shuffle } from '../messages.ts';
import type { BucketSegment, FramedSegment, Transport } from './transport.ts';

const READS_AT_ONCE = 4;

type Range = Extract<Location, { path: string }>;

function rangeOf(location: Location): Range {
  if (!('path' in location)) throw new TypeError('not a pulled segment');
  return location;
}

/** Joins those that follow each other in a file. */
function joined(ranges: Range[]): (Range & { parts: Range[] })[] {
  const byFile = new Map<string, (Range & { parts: Range[] })[]>();
  for (const range of ranges.toSorted((a, b) => a.offset - b.offset)) {
    const reads = byFile.get(range.path) ?? [];
    const last = reads.at(-1);
    if (last && last.offset + last.length === range.offset) {
      last.length += range.length;
      last.parts.push(range);
    } else reads.push({ ...range, parts: [range] });
    byFile.set(range.path, reads);
  }
  return [...byFile.values()].flat();
}

/**
 * Segments in HDFS, read by range. Each spill is one file, written while it is still in memory, so that a write
 * which loses its DataNode can simply be made again. A lane's segments lie together in it.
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
    const shuffle = this.#shuffle;
    const byLane = segments.toSorted((a, b) => laneNumber(shuffle, a.bucket) - laneNumber(shuffle, b.bucket));
    const frames = byLane.flatMap((segment) => segment.frames);
    const file = await this.#hdfs.create(`${shuffle.directory}/${name}`, frames, this.#replication);
    const locations = new Map<FramedSegment, Location>();
    let offset = 0;
    for (const segment of byLane) {
      locations.set(segment, { ...file, offset, length: segment.storedBytes });
      offset += segment.storedBytes;
    }
    return segments.map((segment) => locations.get(segment) as Location);
  }

  load(_bucket: number, location: Location): AsyncIterable<Buffer> {
    const range = rangeOf(location);
    return this.#hdfs.read(range, range.offset, range.length);
  }

  async loadAll(wanted: BucketSegment[]): Promise<Buffer[][]> {
    const ranges = wanted.map(({ segment }) => rangeOf(segment.location));
    const loaded = new Map<Range, Buffer[]>();
    await mapLimited(joined(ranges), READS_AT_ONCE, async (read) => {
      const chunks: Buffer[] = [];
      for await (const chunk of this.#hdfs.read(read, read.offset, read.length)) chunks.push(chunk);
      const bytes = Buffer.concat(chunks);
      for (const part of read.parts)
        loaded.set(part, [bytes.subarray(part.offset - read.offset, part.offset - read.offset + part.length)]);
    });
    return ranges.map((range) => loaded.get(range) as Buffer[]);
  }
}
