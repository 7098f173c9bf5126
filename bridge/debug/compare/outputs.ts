// Compares two outputs of any size. Each further question takes one more reading of them.

import { createHash } from 'node:crypto';
import { LF } from '../../records/format/bytes.ts';
import { countLineEnds, leadingLines } from '../line-file.ts';
import { hashLines, type Output } from './line-hashes.ts';
import { SIDES, type Side, type Surplus, SurplusFinder } from './surplus.ts';

/** The first line that one output has more often than the other. */
export interface Difference extends Pick<Surplus, 'times'> {
  file: string;
  line: number;
  /** Its start, without the line end. */
  text: string;
}

export interface Likeness {
  verdict: 'same-bytes' | 'same-lines' | 'different';
  firstDifference?: Partial<Record<Side, Difference>>;
}

/** Lines are added up in so many buckets, so that only those of the buckets that differ need a closer look. */
const BUCKETS = 65_536;
const LINES_IN_MEMORY = 200_000;
const SHOWN_BYTES = 2000;

async function digestOf(chunks: AsyncIterable<Buffer>): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest('hex');
}

async function haveSameBytes({ stock, bridge }: Record<Side, Output>): Promise<boolean> {
  if (stock.files.join('\n') !== bridge.files.join('\n')) return false;
  for (const file of stock.files) {
    const [one, other] = await Promise.all([stock, bridge].map((output) => digestOf(output.read(file))));
    if (one !== other) return false;
  }
  return true;
}

async function sumsOf(output: Output) {
  const [lines, highs, lows] = [new Float64Array(BUCKETS), new Int32Array(BUCKETS), new Int32Array(BUCKETS)];
  const linesByFile = await hashLines(output, (high, low) => {
    const bucket = (high >>> 0) % BUCKETS;
    lines[bucket]++;
    highs[bucket] += high;
    lows[bucket] += low;
  });
  return { lines, highs, lows, linesByFile };
}

async function textOf(chunks: AsyncIterable<Buffer>, line: number): Promise<string> {
  let [toSkip, start] = [line - 1, Buffer.alloc(0)];
  for await (const chunk of chunks) {
    const skipped = leadingLines(chunk, toSkip);
    toSkip -= countLineEnds(skipped);
    start = Buffer.concat([start, chunk.subarray(skipped.length, skipped.length + SHOWN_BYTES + 1)]);
    if (start.includes(LF) || start.length > SHOWN_BYTES) break;
  }
  const length = start.includes(LF) ? start.indexOf(LF) : start.length;
  return start.toString('utf8', 0, Math.min(length, SHOWN_BYTES)) + (length > SHOWN_BYTES ? '…' : '');
}

async function differenceAt(output: Output, linesByFile: number[], { position, times }: Surplus): Promise<Difference> {
  let [index, line] = [0, position];
  while (line > linesByFile[index]) line -= linesByFile[index++];
  const file = output.files[index];
  return { file, line, text: await textOf(output.read(file), line), times };
}

/** `scratch` is a local folder. */
export async function compareOutputs(
  outputs: Record<Side, Output>,
  scratch: string,
  linesInMemory = LINES_IN_MEMORY,
): Promise<Likeness> {
  if (await haveSameBytes(outputs)) return { verdict: 'same-bytes' };
  const [stock, bridge] = await Promise.all(SIDES.map((side) => sumsOf(outputs[side])));
  const suspects = stock.lines.map((lines, i) => {
    const isSame = lines === bridge.lines[i] && stock.highs[i] === bridge.highs[i] && stock.lows[i] === bridge.lows[i];
    return isSame ? 0 : lines + bridge.lines[i];
  });
  const count = suspects.reduce((total, lines) => total + lines);
  if (count === 0) return { verdict: 'same-lines' };

  const finder = new SurplusFinder(scratch, Math.ceil(count / linesInMemory));
  for (const side of SIDES) {
    let position = 0;
    await hashLines(outputs[side], (high, low) => {
      position++;
      if (suspects[(high >>> 0) % BUCKETS] > 0) finder.add(side, position, high, low);
    });
  }
  const found = await finder.find();
  const firstDifference: Likeness['firstDifference'] = {};
  for (const side of SIDES) {
    const surplus = found[side];
    if (surplus)
      firstDifference[side] = await differenceAt(outputs[side], { stock, bridge }[side].linesByFile, surplus);
  }
  return { verdict: 'different', firstDifference };
}
