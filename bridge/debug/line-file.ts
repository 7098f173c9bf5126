import { closeSync, createReadStream, openSync, readSync, statSync } from 'node:fs';
import { KIB } from '../base/units.ts';
import { LF } from '../records/format/bytes.ts';

/** Bytes from the first, up to but not including the second. */
export type Range = [start: number, end: number];

const BLOCK_BYTES = 64 * KIB;

/** A program's input, in which every line is ended. None of it is held in memory, however large it is. */
export class LineFile {
  readonly path: string;
  readonly size: number;

  constructor(path: string) {
    this.path = path;
    this.size = statSync(path).size;
  }

  read([start, end]: Range): Buffer {
    const descriptor = openSync(this.path, 'r');
    try {
      const bytes = Buffer.alloc(end - start);
      return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, start));
    } finally {
      closeSync(descriptor);
    }
  }

  async *stream(ranges: Range[] = [[0, this.size]]): AsyncGenerator<Buffer> {
    for (const [start, end] of ranges) if (end > start) yield* createReadStream(this.path, { start, end: end - 1 });
  }

  /** The line that has this byte. */
  lineAt(offset: number): Range {
    let start = 0;
    for (let to = offset; to > 0 && start === 0; to -= BLOCK_BYTES) {
      const from = Math.max(0, to - BLOCK_BYTES);
      const at = this.read([from, to]).lastIndexOf(LF);
      if (at >= 0) start = from + at + 1;
    }
    for (let from = offset; from < this.size; from += BLOCK_BYTES) {
      const at = this.read([from, from + BLOCK_BYTES]).indexOf(LF);
      if (at >= 0) return [start, from + at + 1];
    }
    return [start, this.size];
  }

  /** A place between two lines, near the middle. Undefined for a single line. */
  middleOf([start, end]: Range): number | undefined {
    return this.lineAt(Math.floor((start + end) / 2)).find((offset) => offset > start && offset < end);
  }

  async countLines(ranges?: Range[]): Promise<number> {
    let lines = 0;
    for await (const chunk of this.stream(ranges)) lines += countLineEnds(chunk);
    return lines;
  }
}

/** The chunk up to the end of so many lines, or all of it if it has fewer. */
export function leadingLines(chunk: Buffer, count: number): Buffer {
  let end = 0;
  for (let line = 0; line < count && end < chunk.length; line++) end = chunk.indexOf(LF, end) + 1 || chunk.length;
  return chunk.subarray(0, end);
}

export function countLineEnds(chunk: Buffer): number {
  let count = 0;
  for (let at = chunk.indexOf(LF); at >= 0; at = chunk.indexOf(LF, at + 1)) count++;
  return count;
}
