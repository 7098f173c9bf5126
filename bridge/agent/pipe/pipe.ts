import type { Writable } from 'node:stream';
import { BridgeError } from '../../base/errors.ts';
import { Form, writeForm } from '../../base/form.ts';
import { AGENT, type AgentMessage, Kind } from './protocol.ts';

/*
 * The pipe between the Java adapter and its agent; Pipe.java is the other end.
 *
 *   0      1        5
 *   | kind | length | record data, or a form |
 */
export interface Message {
  kind: number;
  payload: Buffer;
  /** Whether this piece completes its message. */
  last: boolean;
}

const HEADER_BYTES = 5;
const PROGRESS_MS = 1000;

export function formOf(message: Message): Form {
  return new Form(message.payload.toString());
}

/** The messages of a stream. Record data is passed on uncopied, in whatever pieces it arrives in. */
export async function* readMessages(input: AsyncIterable<Buffer>): AsyncGenerator<Message> {
  const header = Buffer.alloc(HEADER_BYTES);
  let headerBytes = 0;
  let left = 0;
  let pieces: Buffer[] = [];
  for await (const chunk of input) {
    for (let at = 0; at < chunk.length; ) {
      if (headerBytes < HEADER_BYTES) {
        header[headerBytes++] = chunk[at++];
        if (headerBytes < HEADER_BYTES) continue;
        left = header.readUInt32BE(1);
      }
      const kind = header[0];
      const payload = chunk.subarray(at, at + left);
      at += payload.length;
      left -= payload.length;
      if (left === 0) headerBytes = 0;
      if (kind === Kind.DATA || kind === Kind.COMBINED) yield { kind, payload, last: left === 0 };
      else if (left > 0) pieces.push(payload);
      else {
        yield { kind, payload: Buffer.concat([...pieces, payload]), last: true };
        pieces = [];
      }
    }
  }
  throw new BridgeError('UNREACHABLE', 'The task that started this agent has gone.');
}

/** The agent's side of the pipe, for writing. */
export class MessageWriter {
  readonly #output: Writable;

  constructor(output: Writable) {
    this.#output = output;
  }

  /** Resolves when the pipe has taken the payload, which may then be reused. */
  send(kind: number, content: Buffer | string = ''): Promise<void> {
    const payload = typeof content === 'string' ? Buffer.from(content) : content;
    const header = Buffer.allocUnsafe(HEADER_BYTES);
    header[0] = kind;
    header.writeUInt32BE(payload.length, 1);
    return new Promise((resolve, reject) => {
      this.#output.cork();
      this.#output.write(header);
      this.#output.write(payload, (error) => (error ? reject(error) : resolve()));
      this.#output.uncork();
    });
  }

  /** For a message that nothing waits on. A broken pipe shows on the reading side too. */
  post(kind: number, form?: string): void {
    this.send(kind, form).catch(() => {});
  }

  progress(progress: AgentMessage<'progress'>): void {
    this.post(Kind.PROGRESS, writeForm(AGENT.progress, progress));
  }

  /** Reports progress only while the agent itself is the one at work, so that a silent user program still times out. */
  async whileBusy<T>(work: Promise<T>, progress = (): AgentMessage<'progress'> => ({})): Promise<T> {
    const timer = setInterval(() => this.progress(progress()), PROGRESS_MS);
    try {
      return await work;
    } finally {
      clearInterval(timer);
    }
  }
}
