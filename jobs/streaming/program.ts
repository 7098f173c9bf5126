import { basename } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Counters } from './counters.ts';
import { InputError, LineError } from './errors.ts';
import { linesOf, wholeLineBlocks } from './lines.ts';
import { NO_OUTPUT, type Split, type Stage, splitFrom } from './stage.ts';

/** About one pipe buffer. */
const BATCH_LENGTH = 64 * 1024;

export interface Task {
  split: Split;
  counters: Counters;
}

/** Runs the stage named on the command line over standard input and output. */
export async function runProgram(stages: Record<string, (task: Task) => Stage>): Promise<void> {
  const [, program, name, ...extra] = process.argv;
  if (!Object.hasOwn(stages, name) || extra.length > 0) {
    console.error(`Usage: node ${basename(program)} ${Object.keys(stages).join('|')} < input > output`);
    process.exitCode = 2;
    return;
  }

  const task = { split: splitFrom(process.env), counters: new Counters() };
  const reportCounters = () => process.stderr.write(task.counters.drain());
  try {
    await pipeline(runStage(stages[name](task), process.stdin, reportCounters), process.stdout);
    reportCounters();
  } catch (thrown) {
    const error = thrown instanceof LineError ? thrown.locate(task.split) : thrown;
    if (error instanceof InputError) console.error(error.message);
    // A reader that left early, such as `head`, deserves no stack trace.
    else if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
    process.exitCode = 1;
  }
}

/** Awaits once per block read and once per batch written, never per line. */
export async function* runStage(
  stage: Stage,
  input: AsyncIterable<Buffer>,
  afterBlock?: () => void,
): AsyncGenerator<Buffer> {
  const encoding = stage.encoding ?? 'utf8';
  let lineNumber = 0;
  let batch = '';

  for await (const block of wholeLineBlocks(input)) {
    for (const line of linesOf(block, encoding, lineNumber)) {
      for (const records of stage.read(line, ++lineNumber)) {
        batch += records;
        if (batch.length < BATCH_LENGTH) continue;
        yield Buffer.from(batch, encoding);
        batch = '';
      }
    }
    afterBlock?.();
  }
  for (const records of stage.finish?.() ?? NO_OUTPUT) batch += records;
  yield Buffer.from(batch, encoding);
}
