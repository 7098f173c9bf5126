import { createReadStream, createWriteStream, existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createUnzip } from 'node:zlib';
import picomatch from 'picomatch';
import { BridgeError, messageOf } from '../base/errors.ts';
import { hasScheme, type Option } from '../job/arguments.ts';
import { LF } from '../records/format/bytes.ts';
import { LineEnds } from '../records/format/lines.ts';
import { countLineEnds, LineFile, leadingLines } from './line-file.ts';
import type { LocalJob } from './local-job.ts';

/** The first records of one input file, as its mapper is given them. */
export interface Sample {
  path: string;
  fileBytes: number;
  input: LineFile;
}

const MAX_FILES = 4;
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
    await pipeline(firstLines(bytes, count, dropsBom), createWriteStream(to));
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
function choose(files: Map<string, number>): [string, number][] {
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
    .slice(0, MAX_FILES)
    .map(({ file }) => file);
}

/** Plain local text is read here, and all else by Hadoop's client. Also returns how many files there are. */
export async function sampleInput(
  job: LocalJob,
  inputs: string[],
  lines: number,
): Promise<{ samples: Sample[]; files: number }> {
  const { conf, profile } = job.spec;
  const isText =
    conf.get('mapred.input.format.class')?.endsWith('.TextInputFormat') &&
    !conf.get('textinputformat.record.delimiter');
  const files = inputs.every((uri) => uri.startsWith('file:')) ? localFiles(inputs) : await job.files.input();
  if (files.size === 0) {
    const next = 'Check -input: it names a path on this machine or, if there is none, in HDFS.';
    throw new BridgeError('NOT_FOUND', `There is no file in ${inputs.join(', ')}. ${next}`);
  }
  const samples: Sample[] = [];
  for (const [path, fileBytes] of choose(files)) {
    const copy = job.newPath();
    if (isText && path.startsWith('file:') && !OTHER_CODECS.test(path))
      await copyLocal(path.slice('file:'.length), copy, lines, profile.family.dropsByteOrderMark);
    else await job.files.copySplit(path, { start: 0, length: fileBytes }, copy, lines);
    samples.push({ path, fileBytes, input: new LineFile(copy) });
  }
  return { samples, files: files.size };
}
