import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import test, { type ExecutionContext } from 'ava';
import { build } from 'esbuild';
import type { Step } from '../../../jobs/step.ts';

const CHECKOUT = fileURLToPath(new URL('../../..', import.meta.url));
const TASK_DEADLINE_MS = 120_000;

export interface Layout {
  /** Map tasks per step. */
  maps?: number;
  /** Delivers each key's values in the opposite order. */
  reverseValues?: boolean;
}

export interface Outcome {
  /** The last step's parts, concatenated. */
  output: string;
  counters: Record<string, number>;
}

/** A data set kept beside the checkout, and a test function that skips where it is absent. */
export function realData(path: string) {
  const absolute = join(CHECKOUT, '../shared/data', path);
  return { path: absolute, test: existsSync(absolute) ? test.serial : test.serial.skip };
}

export async function scratchDirectory(t: ExecutionContext): Promise<string> {
  const directory = await mkdtemp(join(tmpdir(), 'mrbridge-jobs-'));
  t.teardown(() => rm(directory, { recursive: true }));
  return directory;
}

export async function bundle(t: ExecutionContext, job: string): Promise<string> {
  const outfile = join(await scratchDirectory(t), `${job}.mjs`);
  const entryPoints = [join(CHECKOUT, 'jobs', job, 'main.ts')];
  await build({ entryPoints, outfile, bundle: true, platform: 'node', format: 'esm' });
  return outfile;
}

/** Runs one process to its end. A non-zero exit rejects with its stderr. */
export async function runCommand(command: string[], input: Buffer, options: { cwd?: string; env?: object } = {}) {
  const env = { PATH: process.env.PATH, LC_ALL: 'C', ...options.env };
  const child = spawn(command[0], command.slice(1), { cwd: options.cwd, env, timeout: TASK_DEADLINE_MS });
  // A program that rejects its input closes the pipe; its exit status tells the story.
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [status]] = await Promise.all([
    buffer(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  if (status !== 0) throw new Error(stderr.trim());
  return { stdout, stderr };
}

/** Runs the steps' own command lines as `mapper | sort | combiner`, then `sort | reducer`, starting from `input`. */
export async function runSteps(
  t: ExecutionContext,
  steps: Step[],
  input: string | Buffer,
  { maps = 2, reverseValues = false }: Layout = {},
): Promise<Outcome> {
  const counters: Record<string, number> = {};
  let data: Buffer = Buffer.from(input);

  for (const step of steps) {
    const cwd = await shipFiles(t, step);
    const run = async (command: string, stdin: Buffer, env?: object) => {
      const { stdout, stderr } = await runCommand(command.split(' '), stdin, { cwd, env });
      for (const [, name, amount] of stderr.matchAll(/^reporter:counter:([^,]+,[^,]+),(\d+)$/gm)) {
        counters[name] = (counters[name] ?? 0) + Number(amount);
      }
      return stdout;
    };

    const splits = splitsOf(data, maps);
    const segments: Buffer[] = [];
    for (const { start, bytes } of splits) {
      const env = { map_input_file: option(step, '-input'), map_input_start: start, mapred_map_tasks: splits.length };
      const mapped = await run(option(step, '-mapper'), bytes, env);
      const combines = step.args.includes('-combiner');
      segments.push(combines ? await run(option(step, '-combiner'), await sortByKey(mapped, false)) : mapped);
    }
    data = await run(option(step, '-reducer'), await sortByKey(Buffer.concat(segments), reverseValues));
  }
  return { output: data.toString(), counters };
}

function option(step: Step, name: string): string {
  return step.args[step.args.indexOf(name) + 1];
}

async function shipFiles(t: ExecutionContext, step: Step): Promise<string> {
  const directory = await scratchDirectory(t);
  for (const file of option(step, '-files').split(',')) {
    const [path, link] = file.split('#');
    await symlink(path, join(directory, link));
  }
  return directory;
}

/** As in Hadoop, a split runs on to the end of the line that it stops in. */
function splitsOf(data: Buffer, maps: number): { start: number; bytes: Buffer }[] {
  const size = Math.ceil(data.length / maps);
  const splits = [];
  for (let start = 0; start < data.length; ) {
    const end = data.indexOf('\n', start + size - 1) + 1 || data.length;
    splits.push({ start, bytes: data.subarray(start, end) });
    start = end;
  }
  return splits;
}

async function sortByKey(records: Buffer, reverseValues: boolean): Promise<Buffer> {
  const { stdout } = await runCommand(['sort', '-t', '\t', '-k1,1', reverseValues ? '-k2r' : '-s'], records);
  return stdout;
}
