import { appendFileSync, createReadStream, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export type Side = 'stock' | 'bridge';
export const SIDES: Side[] = ['stock', 'bridge'];

/** A line that one output has more often than the other. */
export interface Surplus {
  /** Where it first stands among all of that output's lines, from 1. */
  position: number;
  times: Record<Side, number>;
}

/** An entry is two doubles: 53 bits of a line's hash, and its position, negative on the bridge's side. */
const ENTRY_BYTES = 16;
const BUFFER_BYTES = 512 * ENTRY_BYTES;
const LOW_BITS = 21;

interface Tally {
  times: Record<Side, number>;
  first: Record<Side, number>;
}

async function talliesIn(file: string): Promise<Iterable<Tally>> {
  const tallies = new Map<number, Tally>();
  // A file is read in chunks of a whole number of entries.
  for await (const chunk of createReadStream(file)) {
    for (let at = 0; at < chunk.length; at += ENTRY_BYTES) {
      const [hash, signed] = [chunk.readDoubleLE(at), chunk.readDoubleLE(at + ENTRY_BYTES / 2)];
      const side = signed > 0 ? 'stock' : 'bridge';
      const tally = tallies.get(hash) ?? { times: { stock: 0, bridge: 0 }, first: { stock: 0, bridge: 0 } };
      tallies.set(hash, tally);
      tally.times[side]++;
      tally.first[side] ||= Math.abs(signed);
    }
  }
  return tallies.values();
}

/** Counts lines by their hashes. Those go to files first, of which one at a time is held in memory. */
export class SurplusFinder {
  readonly #shares: { file: string; buffer: Buffer; used: number }[];

  constructor(folder: string, shares: number) {
    this.#shares = Array.from({ length: shares }, (_, share) => {
      const file = join(folder, `hashes-${share}`);
      writeFileSync(file, '');
      return { file, buffer: Buffer.alloc(BUFFER_BYTES), used: 0 };
    });
  }

  /** A side's lines must come in their order. */
  add(side: Side, position: number, high: number, low: number): void {
    const share = this.#shares[(low >>> 0) % this.#shares.length];
    share.used = share.buffer.writeDoubleLE(high * 2 ** LOW_BITS + (low >>> (32 - LOW_BITS)), share.used);
    share.used = share.buffer.writeDoubleLE(side === 'stock' ? position : -position, share.used);
    if (share.used < BUFFER_BYTES) return;
    appendFileSync(share.file, share.buffer);
    share.used = 0;
  }

  /** The earliest of each side. */
  async find(): Promise<Partial<Record<Side, Surplus>>> {
    const found: Partial<Record<Side, Surplus>> = {};
    for (const { file, buffer, used } of this.#shares) {
      appendFileSync(file, buffer.subarray(0, used));
      for (const { times, first } of await talliesIn(file)) {
        if (times.stock === times.bridge) continue;
        const side = times.stock > times.bridge ? 'stock' : 'bridge';
        if (first[side] < (found[side]?.position ?? Infinity)) found[side] = { position: first[side], times };
      }
      rmSync(file);
    }
    return found;
  }
}
