import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { Form } from '../base/form.ts';
import { withDeadline } from '../base/waiting.ts';
import type { Launch } from './client.ts';
import { CLIENT } from './client-protocol.ts';

export type OnPrinted = (stream: 'stdout' | 'stderr', text: string) => void;

/** Hadoop's client has no deadline of its own. */
const ANSWER_MS = 20_000;

/** A client JVM that talks through Console.java. */
export class ClientProcess {
  readonly exited: Promise<number>;
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #lines: AsyncIterator<string>;
  readonly #onPrinted: OnPrinted;
  #turn: Promise<unknown> = Promise.resolve();

  constructor({ program, args, env }: Launch, cwd: string, onPrinted: OnPrinted) {
    // In a process group of its own, so that it outlives Ctrl-C and can kill the job. It ends when its stdin does.
    this.#process = spawn(program, args, { cwd, env, detached: true });
    this.#onPrinted = onPrinted;
    this.exited = new Promise((resolve) =>
      this.#process.on('error', () => resolve(1)).on('close', (code) => resolve(code ?? 1)),
    );
    this.#process.stdin.on('error', () => {});
    this.#process.stderr.setEncoding('utf8').on('data', (text) => onPrinted('stderr', text));
    this.#lines = createInterface({ input: this.#process.stdout })[Symbol.asyncIterator]();
  }

  /** The next message; undefined once the JVM has ended. */
  async receive(): Promise<Form | undefined> {
    for (let line = await this.#lines.next(); !line.done; line = await this.#lines.next()) {
      const form = new Form(line.value);
      if (form.type !== undefined && form.type !== 'printed') return form;
      // A line that is no form comes from the JVM itself, or from the script that started it.
      const text = form.type ? Buffer.from(form.as(CLIENT.printed).bytes, 'base64').toString() : `${line.value}\n`;
      this.#onPrinted('stdout', text);
    }
    return undefined;
  }

  send(form: string): void {
    this.#process.stdin.write(`${form}\n`);
  }

  /** Questions take turns, since the answers come in order. One whose time has run out by then is not put. */
  exchange(question: string, ms = ANSWER_MS, signal?: AbortSignal): Promise<Form | undefined> {
    return withDeadline(ms, signal, (signal) => {
      const answer = this.#turn.then(() => {
        signal.throwIfAborted();
        this.send(question);
        return this.receive();
      });
      this.#turn = answer.catch(() => {});
      return answer;
    });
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
