import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { BridgeError } from '../../base/errors.ts';
import { writeForm } from '../../base/form.ts';
import { withDeadline } from '../../base/waiting.ts';
import { MAX_CHUNK_BYTES } from '../../records/collect/collector.ts';
import { GroupTally } from '../../records/keys/group-tally.ts';
import { Packer } from '../../records/merge/packer.ts';
import { SortedRunStore } from '../../records/merge/sorted-run-store.ts';
import { CommitLog } from '../../shuffle/commit/commit-log.ts';
import { formOf, type Message, type MessageWriter } from '../pipe/pipe.ts';
import { AGENT, Kind } from '../pipe/protocol.ts';
import { showAttempt, type Task } from '../task.ts';
import { AdapterMerge } from './adapter-merge.ts';
import { Fetcher } from './fetcher.ts';
import { localFolders } from './local-folders.ts';

const REPORT_MS = 2000;

type Fed = Pick<GroupTally, 'groups' | 'heaviest'> & { records: number };

/** The agent inside a reduce task: fetch and verify, confirm receipt, then merge into the user's program. */
export class ReduceAgent {
  readonly #task: Task;
  readonly #writer: MessageWriter;
  readonly #log: CommitLog;
  /** The pipe is read all along, so that the agent ends with its task. */
  readonly #inbox = new PassThrough({ objectMode: true });
  readonly #received = this.#inbox[Symbol.asyncIterator]();

  constructor(task: Task, writer: MessageWriter) {
    this.#task = task;
    this.#writer = writer;
    this.#log = new CommitLog(task.kafka, task.config.shuffle);
  }

  /** Returns the START of the next task that the adapter has for this process. */
  async run(messages: AsyncIterator<Message>): Promise<Message> {
    const [next] = await Promise.all([this.#route(messages), this.#work()]);
    return next;
  }

  async #route(messages: AsyncIterator<Message>): Promise<Message> {
    for (;;) {
      const message: Message = (await messages.next()).value;
      if (message.kind === Kind.START) return message;
      if (!this.#inbox.write(message)) await once(this.#inbox, 'drain');
    }
  }

  /** A reducer's adapter speaks only in turn. */
  async #receive(): Promise<Message> {
    return (await this.#received.next()).value;
  }

  async #ask(failedFetches: string[]): Promise<Record<string, string>> {
    await this.#writer.send(Kind.ASK, writeForm(AGENT.ask, { failedFetches: failedFetches.join(' ') }));
    return formOf(await this.#receive()).as(AGENT.events).status;
  }

  async #feed(store: SortedRunStore, records: number): Promise<Fed> {
    const tally = new GroupTally(store.merged());
    const packer = new Packer(this.#task.feedLayout(), MAX_CHUNK_BYTES);
    let sent = 0;
    for (const block of packer.pack(tally)) {
      this.#writer.progress({ reduced: sent / records, given: String(packer.records) });
      await this.#writer.send(Kind.DATA, block);
      sent = packer.records;
    }
    this.#writer.progress({ reduced: 1 });
    return { records: packer.records, groups: tally.groups, heaviest: tally.heaviest };
  }

  async #serveRuns(store: SortedRunStore, adapter: AdapterMerge, recordBytes: number): Promise<Fed> {
    let sent = 0;
    const onSent = (bytes: number): void => {
      sent += bytes;
      this.#writer.progress({ reduced: Math.min(1, sent / Math.max(1, recordBytes)) });
    };
    await adapter.merge(store.runs(), onSent).next();
    return { records: adapter.records, groups: 0, heaviest: [] };
  }

  async #work(): Promise<void> {
    const task = this.#task;
    const writer = this.#writer;
    const adapter = task.start.keys === 'opaque' ? new AdapterMerge(writer, () => this.#receive()) : undefined;
    const store = new SortedRunStore({
      budgetBytes: task.buffers.reduceBufferBytes,
      maxKeyBytes: task.config.maxRecordBytes,
      folders: localFolders(task.conf, task.start.scratch),
      order: task.dialect.order,
      key: task.config.shuffle.key,
      compresses: task.config.compress === 'always',
      merge: adapter && ((runs) => adapter.merge(runs)),
    });
    const fetcher = new Fetcher(task, store, (failedFetches) => this.#ask(failedFetches));
    await writer.whileBusy(fetcher.fetchAll(), () => ({ fetched: fetcher.mapsDone / Math.max(1, task.start.maps) }));
    await writer.whileBusy(store.mergeLongKeys());
    const { records, recordBytes, storedBytes } = fetcher.fetched;
    const receipt = { reducer: task.start.number, records, recordBytes, spilledBytes: store.spilledBytes };
    await writer.whileBusy(this.#log.publish({ type: 'receipt', ...task.report(), ...receipt }));
    await writer.send(Kind.REPLY);

    const fed = await (adapter ? this.#serveRuns(store, adapter, recordBytes) : this.#feed(store, records));
    if (fed.records !== records) {
      const message = `Reducer ${task.start.number} merged ${fed.records} records, but the tags count ${records}.`;
      throw new BridgeError('DATA_LOST', `${message} Check this worker's disk and memory.`);
    }
    store.close();
    if (!adapter) await writer.send(Kind.END);
    // This one only feeds reports, so a broker that has gone by now must not cost the work.
    // Its groups are sort keys, which say nothing of skew where only some of their fields choose the reducer.
    const heaviest = task.dialect.partitionFields || !task.hasTextKeys ? [] : fed.heaviest;
    const reduced = { ...task.report(), reducer: task.start.number, heaviest };
    await withDeadline(REPORT_MS, undefined, () => this.#log.publish({ type: 'reduced', ...reduced })).catch(() => {});
    const counter = {
      ...(!task.start.keys && { REDUCE_INPUT_RECORDS: records, REDUCE_INPUT_GROUPS: fed.groups }),
      REDUCE_SHUFFLE_BYTES: storedBytes,
      SPILLED_RECORDS: 0,
    };
    await this.#receive(); // COMMIT
    const { received, tagged } = await writer.whileBusy(fetcher.account());
    const account = { received: received.join('-'), tagged: tagged.join('-'), counter };
    showAttempt('idle');
    await writer.send(Kind.REPLY, writeForm(AGENT.account, account));
  }
}
