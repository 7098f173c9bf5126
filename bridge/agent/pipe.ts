import type { Writable } from 'node:stream';
import { BridgeError } from '../base/errors.ts';

/*
 * The pipe between the Java adapter and its agent; Agent.java is the other end. Both ship with the job, so their
 * versions always agree.
 *
 *   0      1        5
 *   | kind | length | bytes, or fields in URL form encoding |
 */
export const Kind = {
  /** Adapter: the task and its configuration. After a map's COMMIT is answered, the next task's may follow. */
  START: 1,
  /** Adapter: map output. Agent: input for a combiner or reducer. */
  DATA: 2,
  END: 3,
  /** Adapter: the split was read whole and the program succeeded; publish the tag. */
  COMMIT: 4,
  /** Adapter: combiner output. */
  COMBINED: 5,
  COMBINED_END: 6,
  /** Adapter: Hadoop gave up on this map. */
  GAVE_UP: 7,
  /** Agent: there is room for one more DATA. */
  CREDIT: 8,
  /** Agent: it is working or waiting, so the task is not hung. */
  PROGRESS: 9,
  /** Agent: run the combiner on the DATA that follows. */
  COMBINE: 10,
  /** Agent: the answer to START, END or COMMIT. */
  REPLY: 11,
  /** Agent: why it cannot go on. */
  FAILED: 12,
} as const;

export type Fields = Record<string, string | number | boolean>;

export interface Message {
  kind: number;
  payload: Buffer;
}

const HEADER_BYTES = 5;
const PROGRESS_MS = 1000;

export function fieldsOf(message: Message): URLSearchParams {
  return new URLSearchParams(message.payload.toString());
}

/**
 * The messages of a stream. Record data is a plain run of bytes, so it is passed on in whatever pieces it arrives in,
 * uncopied; `last` marks the piece that completes its message.
 */
export async function* readMessages(input: AsyncIterable<Buffer>): AsyncGenerator<Message & { last: boolean }> {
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
  send(kind: number, content: Buffer | Fields = {}): Promise<void> {
    const payload = Buffer.isBuffer(content)
      ? content
      : Buffer.from(new URLSearchParams(content as Record<string, string>).toString());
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
  post(kind: number, fields?: Fields): void {
    this.send(kind, fields).catch(() => {});
  }

  /** Reports progress only while the agent itself is the one at work, so that a silent user program still times out. */
  async whileBusy<T>(work: Promise<T>, fields: () => Fields = () => ({})): Promise<T> {
    const timer = setInterval(() => this.post(Kind.PROGRESS, fields()), PROGRESS_MS);
    try {
      return await work;
    } finally {
      clearInterval(timer);
    }
  }
}
