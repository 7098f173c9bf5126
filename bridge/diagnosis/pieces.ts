// What a map's logs say of its split. That of a CombineFileInputFormat has a piece of each of many files.

import type { JobConf } from '../hadoop/conf/job-conf.ts';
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

/** Whether each record of the job's input is one line of its file. */
export function recordsAreLines(conf: JobConf): boolean {
  const format = conf.get('mapred.input.format.class') ?? '';
  return /\.(KeyValue|Combine)?TextInputFormat$/.test(format) && !conf.get('textinputformat.record.delimiter');
}

function said(words: string, stdout: string): string[] {
  return [...stdout.matchAll(new RegExp(`^mrbridge: ${words} (.+)`, 'gm'))].map(([, rest]) => rest);
}

/** What Group.java and InputWatch.java have said of the last split, or else Hadoop of its only one. */
function piecesIn(stdout: string, hadoops: string): { pieces: string[]; reading?: string; record?: string } {
  const start = stdout.lastIndexOf('mrbridge: running ');
  const own = stdout.slice(Math.max(0, start));
  const listed = /Processing split: Paths:(.*)/.exec(hadoops)?.[1].matchAll(/(.+?:\d+\+\d+),?/g) ?? [];
  const [reading, record] = [said('reading', own).at(-1), said('read record', own).at(-1)];
  if (start >= 0) return { pieces: said('piece', own), reading, record };
  // The start of a very long list has been cut off.
  return { pieces: reading ? [] : [...listed].map(([, name]) => name), reading, record };
}

/** `named` is the range that the adapter has given for a split that has just one. */
export function inputOf(
  conf: JobConf,
  named: string | undefined,
  { stdout, hadoops }: Record<'stdout' | 'hadoops', string>,
): Partial<Diagnosis> {
  const { pieces: listed, reading, record } = piecesIn(stdout, hadoops);
  const pieces = named ? [named] : listed;
  const only = pieces.length === 1 ? pieces[0] : /Processing split: (?!Paths:)(.*)/.exec(hadoops)?.[1];
  const range = parseRange(reading ?? only);
  const [first, last] = [pieces[0], pieces.at(-1)].map((name) => parseRange(name)?.path ?? '');
  return {
    input: range?.path,
    split: range && { start: range.start, length: range.length },
    ...(record && { [range?.start === 0 && recordsAreLines(conf) ? 'line' : 'record']: Number(record) }),
    ...(pieces.length > 1 && { pieces, combined: { count: pieces.length, first, last } }),
  };
}

export function describeInput({ input, split, line, record }: Diagnosis): string | undefined {
  if (line) return `${input}, line ${line}`;
  if (!record) return input;
  return `${input}, record ${record}${split?.start ? ` of the piece that starts at byte ${split.start}` : ''}`;
}

export function describeSplit({ split, combined }: Diagnosis): string | undefined {
  if (!combined) return split && `bytes ${split.start} to ${split.start + split.length}`;
  const all = `${combined.count} pieces, from ${combined.first} to ${combined.last}`;
  return split ? `${all}. The input above is the last that it had begun to read` : all;
}
