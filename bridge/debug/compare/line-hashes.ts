import { createHash } from 'node:crypto';
import { LF } from '../../records/format/bytes.ts';

/** A job's files, by their paths in its output folder. */
export interface Output {
  files: string[];
  read(file: string): AsyncIterable<Buffer>;
}

/** Hears of each line by the halves of its 64-bit hash. */
export type OnLine = (high: number, low: number) => void;

/** A line may be in any part, but not in another folder or under another name. */
function seedOf(file: string): Buffer {
  return createHash('sha256')
    .update(file.replace(/((?:^|\/)part|-[mr])-\d+(?=[^/]*$)/, '$1'))
    .digest();
}

/** Every bit of the result depends on every bit given, so that hashes can be added up. */
function stir(hash: number): number {
  const once = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

/** It holds no line, so one may be of any length. */
class LineHasher {
  lines = 0;
  readonly #seed: [number, number];
  readonly #onLine: OnLine;
  #state: [number, number];
  #isMidLine = false;

  constructor(seed: Buffer, onLine: OnLine) {
    this.#seed = [seed.readInt32BE(0), seed.readInt32BE(4)];
    this.#state = this.#seed;
    this.#onLine = onLine;
  }

  update(chunk: Buffer): void {
    const [firstHigh, firstLow] = this.#seed;
    let [high, low] = this.#state;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      high = Math.imul(high ^ byte, 0x9e3779b1);
      high ^= high >>> 15;
      low = Math.imul(low + byte, 0x27d4eb2f);
      low ^= low >>> 13;
      if (byte !== LF) continue;
      this.#onLine(stir(high), stir(low));
      this.lines++;
      high = firstHigh;
      low = firstLow;
    }
    this.#state = [high, low];
    if (chunk.length > 0) this.#isMidLine = chunk.at(-1) !== LF;
  }

  end(): void {
    if (this.#isMidLine) this.update(Buffer.of(LF));
  }
}

/** Goes through the files in order, and returns how many lines each has. */
export async function hashLines(output: Output, onLine: OnLine): Promise<number[]> {
  const counts: number[] = [];
  for (const file of output.files) {
    const hasher = new LineHasher(seedOf(file), onLine);
    for await (const chunk of output.read(file)) hasher.update(chunk);
    hasher.end();
    counts.push(hasher.lines);
  }
  return counts;
}
