// What a map's logs say of its split. That of a CombineFileInputFormat has a piece of each of many files.

import type { Diagnosis } from '../job/outcome.ts';

export interface FileRange {
  path: string;
  start: number;
  length: number;
}

/** From PATH:START+LENGTH. */
export function parseRange(name = ''): FileRange | undefined {
  const [, path, start, length] = /^(.+):(\d+)\+(\d+)$/.exec(name) ?? [];
  return path ? { path, start: Number(start), length: Number(length) } : undefined;
}

/** What Group.java and PieceWatch.java have said of the last split, or else Hadoop of its only one. */
function piecesIn(stdout: string, hadoops: string): { pieces: string[]; reading?: string } {
  const said = (words: string, text: string): string[] =>
    [...text.matchAll(new RegExp(`^mrbridge: ${words} (.+)`, 'gm'))].map(([, name]) => name);
  const start = stdout.lastIndexOf('mrbridge: running ');
  const own = stdout.slice(Math.max(0, start));
  const listed = /Processing split: Paths:(.*)/.exec(hadoops)?.[1].matchAll(/(.+?:\d+\+\d+),?/g) ?? [];
  const reading = said('reading', own).at(-1);
  if (start >= 0) return { pieces: said('piece', own), reading };
  // The start of a very long list has been cut off.
  return { pieces: reading ? [] : [...listed].map(([, name]) => name), reading };
}

/** `named` is the range that the adapter has given for a split that has just one. */
export function inputOf(named: string | undefined, stdout: string, hadoops: string): Partial<Diagnosis> {
  const { pieces, reading } = named ? { pieces: [named], reading: undefined } : piecesIn(stdout, hadoops);
  const only = pieces.length === 1 ? pieces[0] : /Processing split: (?!Paths:)(.*)/.exec(hadoops)?.[1];
  const { path: input, ...split } = parseRange(reading ?? only) ?? {};
  const [first, last] = [pieces[0], pieces.at(-1)].map((name) => parseRange(name)?.path ?? '');
  return {
    input,
    split: input ? (split as Diagnosis['split']) : undefined,
    ...(pieces.length > 1 && { pieces, combined: { count: pieces.length, first, last } }),
  };
}

export function describeSplit({ split, combined }: Diagnosis): string | undefined {
  if (!combined) return split && `bytes ${split.start} to ${split.start + split.length}`;
  const all = `${combined.count} pieces, from ${combined.first} to ${combined.last}`;
  return split ? `${all}. The input above is the last that it had begun to read` : all;
}
