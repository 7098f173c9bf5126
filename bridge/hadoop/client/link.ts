import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { Form } from '../../base/form.ts';
import { withDeadline } from '../../base/waiting.ts';
import { CLIENT } from './protocol.ts';

export type OnPrinted = (stream: 'stdout' | 'stderr', text: string) => void;

/** Hadoop's client has no deadline of its own. */
const ANSWER_MS = 20_000;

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
}
