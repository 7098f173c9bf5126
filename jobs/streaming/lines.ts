import { isUtf8 } from 'node:buffer';
import { LineError } from './errors.ts';

const LINE_FEED = 0x0a;
/** The line ends that Hadoop's LineReader knows, so that a shell pipeline reads the same records as a task. */
const LINE_END = /\r\n?|\n/;

/** Cuts chunks after their last line feed, so that no block ends inside a line, a character or a CRLF. */
export async function* wholeLineBlocks(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(LINE_FEED) + 1;
    if (end > 0) {
      yield Buffer.concat([...held, chunk.subarray(0, end)]);
      held = [];
    }
    held.push(chunk.subarray(end));
  }
  yield Buffer.concat(held);
}

/** `linesBefore` only numbers the line in an error. */
export function linesOf(block: Buffer, encoding: 'utf8' | 'latin1', linesBefore = 0): string[] {
  if (encoding === 'utf8' && !isUtf8(block)) throw notUtf8(block, linesBefore);
  const lines = block.toString(encoding).split(LINE_END);
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

function notUtf8(block: Buffer, linesBefore: number): LineError {
  const lines = linesOf(block, 'latin1').map((line) => Buffer.from(line, 'latin1'));
  const index = lines.findIndex((line) => !isUtf8(line));
  return new LineError(
    lines[index].toString(),
    linesBefore + index + 1,
    'this is not UTF-8. Save the file as UTF-8, or convert it with iconv.',
  );
}
