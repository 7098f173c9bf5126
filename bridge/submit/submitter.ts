import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { delimiter } from 'node:path';
import { createInterface } from 'node:readline';
import { BridgeError } from '../base/errors.ts';
import { Form, writeForm } from '../base/form.ts';
import { packagePath } from '../base/paths.ts';
import { withDeadline } from '../base/waiting.ts';
import { SECRET, variableOf } from '../config/schema.ts';
import { CLIENT, type ClientMessage } from '../hadoop/client-protocol.ts';
import { clientCommand, type Toolkit } from '../hadoop/toolkit.ts';
import { utf8Environment } from '../toolchain/jdk.ts';
import type { JobEvent } from './events.ts';

type Question = ClientMessage<'question'>;

/** Hadoop's client has no deadline of its own. */
const ANSWER_MS = 20_000;

/** The JVM that parses a job's arguments, submits it and answers questions about it: BridgeSubmitter.java. */
export class Submitter {
  readonly exited: Promise<number>;
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #lines: AsyncIterator<string>;
  readonly #emit: (event: JobEvent) => void;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(toolkit: Toolkit, confDirectory: string, args: string[], cwd: string, emit: (event: JobEvent) => void) {
    const shipped = [toolkit.adapterClasses, packagePath('dist', 'task')].join(delimiter);
    const [java, ...flags] = clientCommand(toolkit, confDirectory);
    // In Hadoop's local mode, users' programs inherit this environment.
    const env = { ...utf8Environment(), [variableOf(SECRET)]: undefined };
    // In a process group of its own, so that it outlives Ctrl-C and can kill the job. It ends when its stdin does.
    const options = { cwd, env, detached: true };
    const main = [...toolkit.profile.family.clientJvmFlags, 'org.apache.hadoop.streaming.BridgeSubmitter'];
    this.#process = spawn(java, [...flags, ...main, shipped, ...args], options);
    this.#emit = emit;
    this.exited = new Promise((resolve) =>
      this.#process.on('error', () => resolve(1)).on('close', (code) => resolve(code ?? 1)),
    );
    this.#process.stdin.on('error', () => {});
    this.#process.stderr.setEncoding('utf8').on('data', (text) => emit({ type: 'printed', stream: 'stderr', text }));
    this.#lines = createInterface({ input: this.#process.stdout })[Symbol.asyncIterator]();
  }

  /** The next message; undefined once the JVM has ended. */
  async receive(): Promise<Form | undefined> {
    for (let line = await this.#lines.next(); !line.done; line = await this.#lines.next()) {
      const form = new Form(line.value);
      if (form.type !== undefined && form.type !== 'printed') return form;
      // A line that is no form comes from the JVM itself.
      const text = form.type ? Buffer.from(form.as(CLIENT.printed).bytes, 'base64').toString() : `${line.value}\n`;
      // Streaming's list of what went into the job's jar would name the adapter as if it were the user's.
      if (!text.startsWith('packageJobJar:')) this.#emit({ type: 'printed', stream: 'stdout', text });
    }
    return undefined;
  }

  instruct(instructions: ClientMessage<'instructions'>): void {
    this.#process.stdin.write(`${writeForm(CLIENT.instructions, instructions)}\n`);
  }

  /** Questions take turns, since the answers come in order. One whose time has run out by then is not put. */
  ask<Name extends Question['ask']>(ask: Name, details: Partial<Question> = {}): Promise<ClientMessage<Name>> {
    return withDeadline(ANSWER_MS, undefined, (signal) => {
      const answer = this.#turn.then(async () => {
        signal.throwIfAborted();
        this.#process.stdin.write(`${writeForm(CLIENT.question, { ask, from: 0, ...details })}\n`);
        const form = await this.receive();
        if (form?.type === ask) return form.as<unknown>(CLIENT[ask]) as ClientMessage<Name>;
        throw new BridgeError('UNREACHABLE', form?.as(CLIENT.failure).error ?? 'the Hadoop client has ended');
      });
      this.#turn = answer.catch(() => {});
      return answer;
    });
  }

  /** Lets the JVM end by itself, which removes its temporary jar, without waiting for that. */
  close(): void {
    this.#process.kill('SIGTERM');
    for (const stream of this.#process.stdio) stream?.destroy();
    this.#process.unref();
  }
}
