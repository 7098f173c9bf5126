import { crc32 } from 'node:zlib';
import type { Framer } from '../records/frames.ts';
import type { RecordTable } from '../records/record-table.ts';
import { segmentBlocks } from '../records/segment-blocks.ts';
import type { Segment } from '../shuffle/messages.ts';
import type { Parcel, Transport } from '../shuffle/transport/transport.ts';

type Draft = Parcel & Omit<Segment, 'location'>;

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
  #drafts: Draft[] = [];
  #shipments = 0;
  #underWay: Promise<void> = Promise.resolve();

  constructor(transport: Transport, attempt: string, framer: Framer) {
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
    const last = this.#drafts.at(-1);
    const draft: Draft =
      last?.bucket === bucket
        ? last
        : { bucket, frames: [], storedBytes: 0, bytes: 0, checksum: 0, records: 0, recordBytes: 0 };
    for (const block of segmentBlocks(table, ids, draft)) {
      const frame = this.#framer.frame(block);
      draft.frames.push(frame);
      draft.storedBytes += frame.length;
      draft.bytes += block.length;
      draft.checksum = crc32(block, draft.checksum);
    }
    if (draft !== last && draft.records > 0) this.#drafts.push(draft);
  }

  /** Sends what was added, without waiting for it. */
  dispatch(): void {
    const drafts = this.#drafts;
    this.#drafts = [];
    this.#underWay = this.#store(`${this.#attempt}-${this.#shipments++}`, drafts);
    // The error is not lost: `idle` throws it, and nothing commits without calling that.
    this.#underWay.catch(() => {});
  }

  async #store(name: string, drafts: Draft[]): Promise<void> {
    const locations = await this.#transport.store(name, drafts);
    for (const [i, { bucket, frames: _sent, ...segment }] of drafts.entries()) {
      const stored = this.segments.get(bucket) ?? [];
      stored.push({ ...segment, location: locations[i] });
      this.segments.set(bucket, stored);
    }
    this.#framer.recycle();
  }
}
