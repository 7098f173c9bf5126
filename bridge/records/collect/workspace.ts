import { setFlagsFromString } from 'node:v8';
import { base64 } from '#kernel';
import { KIB, sum } from '../../base/units.ts';

/** What ./kernel exports, and documents. A place in its memory is a view's `byteOffset`. */
export interface Kernel {
  attach(arena: number, rows: number, scratch: number, slotBits: number): void;
  keepLines(from: number, end: number, rowCount: number): number;
  foldLines(from: number, end: number, rowCount: number): number;
  foldRecords(from: number, end: number, rowCount: number): number;
  takenBytes(): number;
  keptBytes(): number;
  foldedLines(): number;
  closeLines(): void;
  sort(arena: number, rows: number, ids: number, count: number): void;
  pack(ids: number, count: number, separatorLength: number, block: number, room: number): number;
  digest(ids: number, count: number): number;
  digestedRecords(): number;
  packedBytes(): number;
  packedRecords(): number;
  packedRecordBytes(): number;
}

const PAGE_BYTES = 64 * KIB;
const SLOT_BYTES = 16;
const MAX_LOAD = 0.7;
/** Two columns of digits, one of ids, and a pending range for every two records. */
const SORT_BYTES_PER_RECORD = 28;

let module: WebAssembly.Module | undefined;

/**
 * The kernel's loops are few and long, so a first, slow compilation would be the one that runs them. The flag is not
 * on the command line, where it would cost Node the cached code of its own modules.
 */
function compileKernel(): WebAssembly.Module {
  setFlagsFromString('--no-liftoff');
  return new WebAssembly.Module(Buffer.from(base64, 'base64'));
}

/** The kernel reads and writes in 16-byte steps, so each region has room after it. */
function paged(bytes: number): number {
  return Math.ceil((bytes + 16) / PAGE_BYTES) * PAGE_BYTES;
}

/**
 * One instance of the kernel, and the named regions of its memory. The memory never grows, which would detach every
 * view of it. It is sized for the worst case instead, since pages cost nothing until they are touched.
 */
export function openWorkspace<Name extends string>(
  sizes: Record<Name | 'arena' | 'rows', number>,
  maxRecords: number,
): { kernel: Kernel; regions: Record<Name | 'arena' | 'rows', Buffer> } {
  const slotBits = Math.ceil(Math.log2(maxRecords / MAX_LOAD));
  const scratchBytes = Math.max(1.5 * SLOT_BYTES * 2 ** slotBits, SORT_BYTES_PER_RECORD * maxRecords);
  // The first page holds the kernel's own data.
  const pages = 1 + sum([...Object.values<number>(sizes), scratchBytes].map(paged)) / PAGE_BYTES;
  const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
  const regions = {} as Record<Name | 'arena' | 'rows', Buffer>;
  let end = PAGE_BYTES;
  for (const name of Object.keys(sizes) as Name[]) {
    regions[name] = Buffer.from(memory.buffer, end, sizes[name]);
    end += paged(sizes[name]);
  }
  module ??= compileKernel();
  const kernel = new WebAssembly.Instance(module, { env: { memory } }).exports as Kernel;
  kernel.attach(regions.arena.byteOffset, regions.rows.byteOffset, end, slotBits);
  return { kernel, regions };
}
