// From server to client: int call id | reply. A reply has no length, so its end is found by decoding it.

import { ByteQueue } from './byte-queue.ts';
import { COMPLETION_EVENTS } from './completion-events.ts';
import { CALL_ID_BYTES } from './framing.ts';
import { HEARTBEAT_RESPONSE } from './heartbeat-reply.ts';
import { type RemoteFailure, readFailure } from './messages.ts';
import { LONG, NULL, readObject, STRING } from './object-writable.ts';
import { CutInput, Reader } from './reader.ts';

/** What the methods of InterTrackerProtocol return. */
const RETURN_TYPES = [HEARTBEAT_RESPONSE, COMPLETION_EVENTS, STRING, LONG, NULL];

export interface SplitReply {
  id: number;
  reply: Buffer;
  failure: RemoteFailure | undefined;
}

export class ReplySplitter {
  readonly #input = new ByteQueue();
  #needed = 1;

  push(chunk: Buffer): void {
    this.#input.push(chunk);
  }

  /** Takes the next reply, once it has arrived. Throws BAD_FORMAT, after which the stream is of no more use. */
  take(): SplitReply | undefined {
    if (this.#input.length < this.#needed) return undefined;
    const reader = new Reader(this.#input.peek());
    try {
      const id = reader.int();
      const failure = readFailure(reader);
      if (!failure) readObject<unknown>(reader, ...RETURN_TYPES);
      this.#needed = 1;
      return { id, reply: this.#input.take(reader.position).subarray(CALL_ID_BYTES), failure };
    } catch (error) {
      if (!(error instanceof CutInput)) throw error;
      this.#needed = error.needed;
      return undefined;
    }
  }
}
