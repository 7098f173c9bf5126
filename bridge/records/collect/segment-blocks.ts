import { FRAME_PAYLOAD_BYTES } from '../format/frames.ts';
import { SegmentLayout } from '../format/layouts.ts';
import type { RecordTable } from './record-table.ts';

/** Counting each repeat. */
export interface Totals {
  records: number;
  recordBytes: number;
}

/**
 * Spells a table's records as a segment, in blocks that each fit a frame, and adds them to `totals`. A block must be
 * used before the next is asked for.
 */
export function* segmentBlocks(table: RecordTable, ids: Int32Array, totals: Totals): Generator<Buffer> {
  const { kernel, block, separatorLength } = table;
  for (let rest = ids; rest.length > 0; ) {
    const packed = kernel.pack(rest.byteOffset, rest.length, separatorLength, block.byteOffset, block.length);
    totals.records += kernel.packedRecords();
    totals.recordBytes += kernel.packedRecordBytes();
    if (packed > 0) yield block.subarray(0, kernel.packedBytes());
    else yield* largeRecord(table, rest.subarray(0, 1), totals);
    rest = rest.subarray(Math.max(packed, 1));
  }
}

function* largeRecord(table: RecordTable, id: Int32Array, totals: Totals): Generator<Buffer> {
  const entry = table.entries(id).next();
  if (entry === undefined) return;
  totals.records += entry.count;
  totals.recordBytes += (entry.keyLength + entry.valueLength) * entry.count;
  for (const piece of new SegmentLayout().pieces(entry)) {
    for (let at = 0; at < piece.length; at += FRAME_PAYLOAD_BYTES) yield piece.subarray(at, at + FRAME_PAYLOAD_BYTES);
  }
}
