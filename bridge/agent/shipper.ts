import { crc32 } from 'node:zlib';
import type { BlockSequence, SecretKey } from '../base/encryption.ts';
import type { RecordTable } from '../records/collect/record-table.ts';
import { segmentBlocks, type Totals } from '../records/collect/segment-blocks.ts';
import { FRAME_PAYLOAD_BYTES, type Framer } from '../records/format/frames.ts';
import type { Segment } from '../shuffle/messages.ts';
import type { FramedSegment, Transport } from '../shuffle/transport/transport.ts';

type PendingSegment = FramedSegment & Omit<Segment, 'location' | 'nonce'> & { sequence?: BlockSequence };

/** No piece is larger than a block. */
async function* inBlocks(pieces: AsyncIterable<Buffer>, blockBytes: number): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let bytes = 0;
  for await (const piece of pieces) {
    if (bytes + piece.length > blockBytes) {
      yield Buffer.concat(held);
      held = [];
      bytes = 0;
    }
    held.push(piece);
    bytes += piece.length;
  }
  if (bytes > 0) yield Buffer.concat(held);
}

/**
 * A map's send queue. It holds one shipment: that one travels while the mapper fills the next spill, and the spill
 * after waits for it, so a slow broker slows the mapper instead of filling memory.
 */
export class Shipper {
  /** What has been stored, by bucket. */
  readonly segments = new Map<number, Segment[]>();
  readonly #transport: Transport;
  readonly #attempt: string;
  readonly #framer: Framer;
  readonly #key: SecretKey | undefined;
  #pending: PendingSegment[] = [];
  #shipments = 0;
  #underWay: Promise<void> = Promise.resolve();

  constructor(transport: Transport, attempt: string, framer: Framer, key?: SecretKey) {
    this.#key = key;
    this.#transport = transport;
    this.#attempt = attempt;
    this.#framer = framer;
  }

  get heldBytes(): number {
    return this.#framer.heldBytes;
  }

  /** Resolves when the last shipment is stored, or throws its error. Only then may more be added. */
  idle(): Promise<void> {
    return this.#underWay;
  }

  /** Adds records to the next shipment. Those of one bucket, added in a row, form one segment. */
  add(bucket: number, table: RecordTable, ids: Int32Array): void {
    const last = this.#pending.at(-1);
    const segment = last?.bucket === bucket ? last : this.#newSegment(bucket);
    for (const block of segmentBlocks(table, ids, segment)) this.#append(segment, block);
    if (segment !== last && segment.records > 0) this.#pending.push(segment);
  }

  /** Adds one segment, whose entries have been stored before and come cut anywhere. */
  async addCopy(bucket: number, { records, recordBytes }: Totals, entries: AsyncIterable<Buffer>): Promise<void> {
    const segment = { ...this.#newSegment(bucket), records, recordBytes };
    for await (const block of inBlocks(entries, FRAME_PAYLOAD_BYTES)) this.#append(segment, block);
    this.#pending.push(segment);
  }

  /** Leaves out all that was added or stored so far. */
  async discard(): Promise<void> {
    this.#pending = [];
    await this.idle().catch(() => {});
    this.#underWay = Promise.resolve();
    this.segments.clear();
    this.#framer.recycle();
  }

  #newSegment(bucket: number): PendingSegment {
    const sequence = this.#key?.sequence();
    const checksum = sequence ? undefined : 0;
    return { bucket, frames: [], storedBytes: 0, bytes: 0, checksum, records: 0, recordBytes: 0, sequence };
  }

  #append(segment: PendingSegment, block: Buffer): void {
    const frame = this.#framer.frame(block, segment.sequence);
    segment.frames.push(frame);
    segment.storedBytes += frame.length;
    segment.bytes += block.length;
    if (segment.checksum !== undefined) segment.checksum = crc32(block, segment.checksum);
  }

  /** Sends what was added, without waiting for it. */
  dispatch(): void {
    const pending = this.#pending;
    this.#pending = [];
    this.#underWay = this.#store(`${this.#attempt}-${this.#shipments++}`, pending);
    // The error is not lost: `idle` throws it, and nothing commits without calling that.
    this.#underWay.catch(() => {});
  }

  async #store(name: string, pending: PendingSegment[]): Promise<void> {
    const locations = await this.#transport.store(name, pending);
    for (const [i, { bucket, frames: _, sequence, ...described }] of pending.entries()) {
      const stored = this.segments.get(bucket) ?? [];
      stored.push({ ...described, nonce: sequence?.nonce, location: locations[i] });
      this.segments.set(bucket, stored);
    }
    this.#framer.recycle();
  }
}
