import { MIB } from '../base/units.ts';
import type { LineFile, Range } from './line-file.ts';

/** How a program's end on some of its input compares with its failure on all of it. */
export type Likeness = 'same' | 'similar' | 'other';

export interface Narrowed {
  /** The line on which it fails. */
  record: Range;
  /** What it must be given to do so, that line last. */
  needed: Range[];
}

/** More than the pipes and a program's own buffer hold. */
const WINDOW_BYTES = 2 * MIB;

type Fails = (range: Range) => Promise<boolean>;

/** Where `holds` starts to hold, given that it does at the end of the range and not at its start. */
async function bisect(file: LineFile, range: Range, holds: (offset: number) => Promise<boolean>): Promise<Range> {
  let [start, end] = range;
  for (let middle = file.middleOf(range); middle !== undefined; middle = file.middleOf([start, end])) {
    if (await holds(middle)) end = middle;
    else start = middle;
  }
  return [start, end];
}

/** The lines that end with the first to fail, from as late as will do. */
async function shortestRun(file: LineFile, [start, end]: Range, fails: Fails): Promise<Range> {
  const [, last] = await bisect(file, [start, end], (offset) => fails([start, offset]));
  const [near] = file.lineAt(Math.max(start, last - WINDOW_BYTES));
  if (near > start && !(await fails([near, last]))) return [start, last];
  const [first] = await bisect(file, [near, last], async (offset) => !(await fails([offset, last])));
  return [first, last];
}

/** Takes whichever half fails alone, so that all of the runs together read the range about twice. */
async function halve(file: LineFile, range: Range, fails: Fails): Promise<Range> {
  const middle = file.middleOf(range);
  if (middle === undefined) return range;
  const halves: Range[] = [
    [range[0], middle],
    [middle, range[1]],
  ];
  for (const half of halves) if (await fails(half)) return halve(file, half, fails);
  return shortestRun(file, range, fails);
}

/**
 * Finds the line that breaks a program which has failed on the whole file, after being fed `fedBytes` of it, and
 * which does not fail on an empty one. A program that `keepsState`, as a reducer does, can be made to fail by a mere cut.
 */
export async function narrow(
  file: LineFile,
  run: (ranges: Range[]) => Promise<Likeness>,
  { fedBytes, keepsState }: { fedBytes: number; keepsState: boolean },
): Promise<Narrowed> {
  const after =
    (head: Range[]): Fails =>
    async (range) =>
      (await run([...head, range])) !== 'other';
  const result = (head: Range[], range: Range): Narrowed => ({
    record: file.lineAt(range[1] - 1),
    needed: [...head, range],
  });
  const [, fed] = file.lineAt(Math.max(0, fedBytes - 1));
  const [near] = file.lineAt(Math.max(0, fed - WINDOW_BYTES));
  const header = file.lineAt(0);
  const guesses: [head: Range[], Range][] = [
    [[], [near, fed]],
    // One that needs a header line, and one that reads everything before it starts.
    ...(near > header[1]
      ? ([
          [[header], [near, fed]],
          [[], [0, file.size]],
        ] as [Range[], Range][])
      : []),
  ];
  for (const [head, guess] of guesses) {
    if (!(await after(head)(guess))) continue;
    const found = result(head, await halve(file, guess, after(head)));
    const isSure = !keepsState && (await run(found.needed)) === 'same';
    if (isSure || (await after([])([0, found.record[1]]))) return found;
  }
  return result([], await shortestRun(file, [0, file.size], after([])));
}
