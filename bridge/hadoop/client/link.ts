import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { BridgeError } from '../../base/errors.ts';
import { Form, writeForm } from '../../base/form.ts';
import { withDeadline } from '../../base/waiting.ts';
import { type Ask, CLIENT, type Question } from './protocol.ts';

export type OnPrinted = (stream: 'stdout' | 'stderr', text: string) => void;

/** Hadoop's client has no deadline of its own. */
const ANSWER_MS = 20_000;
/** These take as long as the files are many or large. */
const BULK_MS = 1_800_000;
const SLOW_MS: Partial<Record<Question['ask'], number>> = {
  files: BULK_MS,
  split: BULK_MS,
  fetch: BULK_MS,
  attempts: 120_000,
};

/** What Hadoop's client, and then Helper.java, say once a restarted JobTracker has lost the job. */
const FORGOTTEN_JOB = /been removed|no longer knows/;

export function clientEnded(): BridgeError {
  return new BridgeError('CLIENT_ENDED', 'the Hadoop client has ended');
}

/** The line to a client JVM. Console.java is its other end. */
export class ClientLink {
  readonly #output: Writable;
  readonly #lines: AsyncIterator<string>;
  readonly #onPrinted: OnPrinted;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(input: Readable, output: Writable, onPrinted: OnPrinted) {
    this.#output = output.on('error', () => {});
    this.#onPrinted = onPrinted;
    this.#lines = createInterface({ input })[Symbol.asyncIterator]();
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
    this.#output.write(`${form}\n`);
  }

  /** The JVM's failure is the cause of the error, whose code is NOT_FOUND if the master has forgotten the job. */
  readonly ask: Ask = async (ask, details, signal) => {
    const question = writeForm(CLIENT.question, { ask, from: 0, ...details });
    const form = await this.#exchange(question, SLOW_MS[ask] ?? ANSWER_MS, signal);
    if (!form) throw clientEnded();
    if (form.type === 'answer') return form.as(CLIENT.answer).text as never;
    if (form.type === ask) return form.as<unknown>(CLIENT[ask as keyof typeof CLIENT]) as never;
    const cause = form.as(CLIENT.failure);
    throw new BridgeError(FORGOTTEN_JOB.test(cause.error) ? 'NOT_FOUND' : 'UNREACHABLE', cause.error, { cause });
  };

  /** Questions take turns, since the answers come in order. One whose time has run out by then is not put. */
  #exchange(question: string, ms: number, signal?: AbortSignal): Promise<Form | undefined> {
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
}
