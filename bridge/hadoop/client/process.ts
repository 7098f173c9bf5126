import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import type { Launch } from './client.ts';
import { ClientLink, type OnPrinted } from './link.ts';

/** A client JVM that talks on its standard streams. */
export class ClientProcess extends ClientLink {
  readonly exited: Promise<number>;
  readonly #process: ChildProcessWithoutNullStreams;

  constructor({ program, args, env }: Launch, cwd: string, onPrinted: OnPrinted) {
    // In a process group of its own, so that it outlives Ctrl-C and can kill the job. It ends when its stdin does.
    const child = spawn(program, args, { cwd, env, detached: true });
    super(child.stdout, child.stdin, onPrinted);
    this.#process = child;
    this.exited = new Promise((resolve) =>
      child.on('error', () => resolve(1)).on('close', (code) => resolve(code ?? 1)),
    );
    child.stderr.setEncoding('utf8').on('data', (text) => onPrinted('stderr', text));
  }

  /** From now on only an exchange that is under way keeps Node running. */
  unref(): void {
    for (const stream of this.#process.stdio) (stream as Socket).unref();
    this.#process.unref();
  }

  /** Lets the JVM end by itself, which removes its temporary files, without waiting for that. */
  close(): void {
    this.#process.kill('SIGTERM');
    for (const stream of this.#process.stdio) stream?.destroy();
    this.#process.unref();
  }
}
