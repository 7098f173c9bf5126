import { statSync } from 'node:fs';
import { MIB } from '../base/units.ts';
import { type FileRange, recordsAreLines } from '../diagnosis/pieces.ts';
import type { Culprit } from './culprit.ts';
import { LineFile } from './line-file.ts';
import type { LocalJob, Step } from './local-job.ts';

export type MapInput = Required<Pick<Step, 'input' | 'pieces'>>;

/** A line's number in its file takes reading all that comes before its piece. */
const MAX_COUNTED_BYTES = 2048 * MIB;

/** What one mapper is given of these ranges, end to end. `append` adds the records of one to a file. */
export async function joinPieces(
  job: LocalJob,
  ranges: FileRange[],
  append: (range: FileRange, to: string) => Promise<unknown>,
): Promise<MapInput> {
  const copy = job.newPath();
  const pieces: MapInput['pieces'] = [];
  for (const range of ranges) {
    pieces.push({ ...range, offset: statSync(copy, { throwIfNoEntry: false })?.size ?? 0 });
    await append(range, copy);
  }
  return { input: new LineFile(copy), pieces };
}

/** The file that has a mapper's culprit, and that with its line. Undefined for any other program's. */
export async function locate(
  job: LocalJob,
  { stage, input, pieces }: Step,
  { record }: Culprit,
): Promise<{ path: string; place: string } | undefined> {
  if (stage !== 'map' || !pieces) return undefined;
  const { path, start, offset } = pieces.findLast((piece) => piece.offset <= record[0]) ?? pieces[0];
  const number = await input.countLines([[offset, record[1]]]);
  const isText = recordsAreLines(job.spec.conf);
  if (start > 0 && (!isText || start > MAX_COUNTED_BYTES))
    return { path, place: `${path}, record ${number} of the split that starts at byte ${start}` };
  const before = start > 0 ? await job.files.appendSplit({ path, start: 0, length: start }, '/dev/null') : 0;
  return { path, place: `${path}, ${isText ? 'line' : 'record'} ${before + number}` };
}
