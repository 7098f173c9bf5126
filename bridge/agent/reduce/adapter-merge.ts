import { writeForm } from '../../base/form.ts';
import { MIB } from '../../base/units.ts';
import { MAX_CHUNK_BYTES } from '../../records/collect/collector.ts';
import type { Read } from '../../records/merge/sorted-run-reader.ts';
import { formOf, type Message, type MessageWriter } from '../pipe/pipe.ts';
import { AGENT, Kind } from '../pipe/protocol.ts';

/** What the task's heap holds of all runs together. With less, hundreds of runs would wait on the pipe. */
const WINDOW_BYTES = 4 * MIB;

/** Has the adapter merge runs whose order only the job's comparator knows. RunMerge.java is the other side. */
export class AdapterMerge {
  /** How many the last merge had, by the adapter's count. */
  records = 0;
  readonly #writer: MessageWriter;
  readonly #receive: () => Promise<Message>;

  constructor(writer: MessageWriter, receive: () => Promise<Message>) {
    this.#writer = writer;
    this.#receive = receive;
  }

  /** Yields the merged run, or nothing where that goes to the reducer. */
  async *merge(runs: Read[], onSent = (_bytes: number): void => {}): AsyncGenerator<Buffer> {
    const chunk = Buffer.allocUnsafe(Math.min(MAX_CHUNK_BYTES, Math.ceil(WINDOW_BYTES / Math.max(1, runs.length))));
    await this.#writer.send(Kind.MERGE, writeForm(AGENT.merge, { runs: runs.length }));
    for (;;) {
      const message = await this.#receive();
      if (message.kind === Kind.COMBINED) yield message.payload;
      else if (message.kind === Kind.MORE) {
        const count = runs[message.payload.readInt32BE()](chunk);
        onSent(count);
        await this.#writer.send(count > 0 ? Kind.DATA : Kind.END, chunk.subarray(0, count));
      } else {
        this.records = formOf(message).as(AGENT.merged).records;
        return;
      }
    }
  }
}
