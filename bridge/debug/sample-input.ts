import { createReadStream, createWriteStream, existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createUnzip } from 'node:zlib';
import picomatch from 'picomatch';
import { BridgeError, messageOf } from '../base/errors.ts';
import { mapLimited } from '../base/waiting.ts';
import type { FileRange } from '../diagnosis/pieces.ts';
import { hasScheme, type Option } from '../job/arguments.ts';
import { LF } from '../records/format/bytes.ts';
import { LineEnds } from '../records/format/lines.ts';
import { countLineEnds, leadingLines } from './line-file.ts';
import type { LocalJob } from './local-job.ts';
import { joinPieces, type MapInput } from './map-input.ts';

/** How much of the input to take: so many lines, of so many files. */
export interface SampleSize {
  lines: number;
  inputs?: number;
}

export const DEFAULT_INPUTS = { apart: 4, combined: 1000 };
const HIDDEN = /^[_.]/;
/** Hadoop's own readers are needed for these. */
const OTHER_CODECS = /\.(bz2|snappy|lz4|zst|lzo)$/;
const BOM = Buffer.from('\uFEFF');

function matching(pattern: string): string[] {
  if (existsSync(pattern)) return [pattern];
  const folders = matching(dirname(pattern)).filter((path) => statSync(path).isDirectory());
  const fits = picomatch(basename(pattern));
  return folders.flatMap((folder) =>
    readdirSync(folder)
      .sort()
      .flatMap((name) => (fits(name) ? join(folder, name) : [])),
  );
}

/** The same options, with each input that is on this machine as a file: URI. Any other is in HDFS. */
export function withLocalInputs(options: Option[], cwd: string): Option[] {
  return options.flatMap((option) => {
    if (option.name !== 'input' || !option.value) return option;
    // A comma inside braces belongs to a pattern.
    return option.value.split(/,(?![^{]*\})/).map((path) => {
      const isLocal = !hasScheme(path) && matching(resolve(cwd, path)).length > 0;
      return { name: 'input', value: isLocal ? `file://${resolve(cwd, path)}` : path };
    });
  });
}

function localFiles(inputs: string[]): Map<string, number> {
  const paths = inputs
    .flatMap((uri) => matching(uri.replace(/^file:\/*/, '/')))
    .flatMap((path) => (statSync(path).isDirectory() ? matching(join(path, '*')) : path))
    .filter((path) => !HIDDEN.test(basename(path)) && !statSync(path).isDirectory());
  return new Map(paths.map((path) => [`file:${path}`, statSync(path).size]));
}

/** With LF for each of Hadoop's line ends. */
async function* firstLines(chunks: AsyncIterable<Buffer>, count: number, dropsBom: boolean): AsyncGenerator<Buffer> {
  const lineEnds = new LineEnds();
  let left = count;
  let last: number | undefined;
  for await (const raw of chunks) {
    const marked = dropsBom && last === undefined && raw.subarray(0, BOM.length).equals(BOM);
    const chunk = lineEnds.normalise(marked ? raw.subarray(BOM.length) : raw);
    const lines = leadingLines(chunk, left);
    yield lines;
    left -= countLineEnds(lines);
    last = lines.at(-1) ?? last;
    if (left === 0) return;
  }
  if (last !== undefined && last !== LF) yield Buffer.of(LF);
}

async function copyLocal(path: string, to: string, count: number, dropsBom: boolean): Promise<void> {
  const file = createReadStream(path);
  try {
    const bytes = /\.(gz|deflate)$/.test(path) ? file.compose(createUnzip()) : file;
    await pipeline(firstLines(bytes, count, dropsBom), createWriteStream(to, { flags: 'a' }));
  } catch (error) {
    throw new BridgeError(
      'BAD_FORMAT',
      `${path} cannot be read: ${messageOf(error)}. Check it, or take it out of the input.`,
    );
  } finally {
    file.destroy();
  }
}

/** One from each folder before a second from any, so that both sides of a join are there. */
function choose(files: Map<string, number>, count: number): FileRange[] {
  const seen = new Map<string, number>();
  const ranked = [...files]
    .filter(([, bytes]) => bytes > 0)
    .map((file) => {
      const turn = seen.get(dirname(file[0])) ?? 0;
      seen.set(dirname(file[0]), turn + 1);
      return { file, turn };
    });
  return ranked
    .sort((a, b) => a.turn - b.turn)
    .slice(0, count)
    .map(({ file: [path, length] }) => ({ path, start: 0, length }));
}

/**
 * The input of each mapper to try: one file, or all of them under a format that combines files. Plain local text is read
 * here, and all else by Hadoop's client. Also returns how many files there are.
 */
export async function sampleInput(
  job: LocalJob,
  inputs: string[],
  { lines, inputs: most }: SampleSize,
): Promise<{ samples: MapInput[]; files: number }> {
  const { conf, profile } = job.spec;
  const format = conf.get('mapred.input.format.class') ?? '';
  const isCombined = /\.Combine\w*$/.test(format);
  const isText =
    /\.(Combine)?TextInputFormat$/.test(format) &&
    (profile.family.knowsNewNames ? conf.flag('stream.map.input.ignoreKey', !isCombined) : !isCombined) &&
    !conf.get('textinputformat.record.delimiter');
  const files = inputs.every((uri) => uri.startsWith('file:')) ? localFiles(inputs) : await job.files.input();
  if (files.size === 0) {
    const next = 'Check -input: it names a path on this machine or, if there is none, in HDFS.';
    throw new BridgeError('NOT_FOUND', `There is no file in ${inputs.join(', ')}. ${next}`);
  }
  const append = (range: FileRange, to: string): Promise<unknown> =>
    isText && range.path.startsWith('file:') && !OTHER_CODECS.test(range.path)
      ? copyLocal(range.path.slice('file:'.length), to, lines, profile.family.dropsByteOrderMark)
      : job.files.appendSplit(range, to, lines);
  const chosen = choose(files, most ?? DEFAULT_INPUTS[isCombined ? 'combined' : 'apart']);
  const splits = isCombined && chosen.length > 0 ? [chosen] : chosen.map((range) => [range]);
  return { samples: await mapLimited(splits, 1, (ranges) => joinPieces(job, ranges, append)), files: files.size };
}
