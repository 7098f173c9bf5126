import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Duplex, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { KIB } from '../base/units.ts';

export interface ProgramCall {
  words: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  input: AsyncIterable<Buffer>;
  /** The program waits while this does. */
  onOutput?(chunk: Buffer): unknown;
  /** For how long it may read, write and report nothing; 0 is for ever. */
  silenceMs: number;
  signal: AbortSignal;
}

export interface ProgramEnd {
  status: number;
  /** The errno with which it could not be started. */
  startError?: number;
  timedOut: boolean;
  leftInputUnread: boolean;
  /** How much input had been sent its way. */
  fedBytes: number;
  /** The end of it, without what it reported to Hadoop. */
  stderr: string;
}

const NAME = 'mrbridge-run';
/** Node would give the program sockets, which cannot be opened as /dev/stdin or /dev/stderr. A task has pipes. */
const WITH_PIPES = '{ cat 2>&- | exec -- "$@" 3>&- 4>&- | cat >&3; echo "${PIPESTATUS[@]}" >&4; } 2>&1 | cat >&2';
const STDERR_CHARACTERS = 32 * KIB;
const ENOENT = 2;
const EACCES = 13;

function start({ words, cwd, env }: ProgramCall): ChildProcess {
  const stdio: StdioOptions = ['pipe', 'ignore', 'pipe', 'pipe', 'pipe'];
  return spawn('/bin/bash', ['--norc', '-c', WITH_PIPES, NAME, ...words], { cwd, env, detached: true, stdio });
}

/** `statuses` are those of the pipeline. Where the shell could not start the program, stderr is only its own. */
function withStatus(end: Pick<ProgramEnd, 'timedOut' | 'fedBytes' | 'stderr'>, statuses: string): ProgramEnd {
  const [feeder, status = 137] = statuses.trim().split(' ').map(Number);
  const refusal = status === 126 || status === 127 ? new RegExp(`^${NAME}: .*`, 'm').exec(end.stderr)?.[0] : undefined;
  const startError = refusal ? (/Permission denied|Is a directory/.test(refusal) ? EACCES : ENOENT) : undefined;
  return { ...end, stderr: refusal ? '' : end.stderr, status, startError, leftInputUnread: feeder !== 0 };
}

/** Runs one of a job's programs on this machine, in a process group that ends with it. */
export async function runProgram(call: ProgramCall): Promise<ProgramEnd> {
  const { signal, silenceMs } = call;
  signal.throwIfAborted();
  const child = start(call);
  const [stdin, , stderr, stdout, statuses] = child.stdio as unknown as [Duplex, null, Readable, Readable, Readable];
  const end = { timedOut: false, fedBytes: 0, stderr: '' };
  let running = true;
  const stop = (): void => {
    if (running && child.pid) process.kill(-child.pid, 'SIGKILL');
    running = false;
  };
  child.on('exit', () => {
    running = false;
  });
  let waitsForUs = false;
  const onSilence = (): void => {
    if (waitsForUs || silenceMs === 0) return;
    end.timedOut = true;
    stop();
  };
  const timer = setInterval(onSilence, Math.min(silenceMs || 60_000, 2 ** 31 - 1));
  signal.addEventListener('abort', stop);
  stderr.setEncoding('utf8').on('data', (words: string) => {
    if (words.includes('reporter:')) timer.refresh();
    end.stderr = (end.stderr + words).replace(/^reporter:.*\n/gm, '').slice(-STDERR_CHARACTERS);
  });
  const feed = async function* (): AsyncGenerator<Buffer> {
    for await (const chunk of call.input) {
      end.fedBytes += chunk.length;
      yield chunk;
      timer.refresh();
    }
  };
  const drain = async (): Promise<void> => {
    for await (const chunk of stdout) {
      waitsForUs = true;
      await call.onOutput?.(chunk);
      waitsForUs = false;
      timer.refresh();
    }
  };
  try {
    // The exit status of the first cat says whether the pipe broke.
    void pipeline(feed, stdin).catch(() => {});
    const [said] = await Promise.all([text(statuses), drain(), once(child, 'close')]);
    signal.throwIfAborted();
    return withStatus(end, said);
  } finally {
    stop();
    clearInterval(timer);
    signal.removeEventListener('abort', stop);
  }
}
