import { PassThrough } from 'node:stream';
import { writeForm } from '../../base/form.ts';
import { Collector } from '../../records/collect/collector.ts';
import { HeavyKeys } from '../../records/collect/heavy-keys.ts';
import { COUNT, KEY_LENGTH, LENGTH, ROW } from '../../records/collect/record-table.ts';
import { Sorter } from '../../records/collect/sorter.ts';
import { Framer } from '../../records/format/frames.ts';
import { splitRefs } from '../../shuffle/lifetime/keeping.ts';
import { formOf, type Message, type MessageWriter } from '../pipe/pipe.ts';
import { AGENT, type AgentMessage, Kind } from '../pipe/protocol.ts';
import { Shipper } from '../shipper.ts';
import { showAttempt, type Task } from '../task.ts';
import { Combiner } from './combiner.ts';
import { reuseKeptOutput } from './kept-output.ts';
import { MapCommit } from './map-commit.ts';

/** How many bytes Hadoop takes to write a length before a Text. */
function vintBytes(length: number): number {
  return length < 128 ? 1 : 1 + ((39 - Math.clz32(length)) >> 3);
}

/** The agent inside a map task: collect, sort, combine, ship and, when the adapter says that all went well, tag. */
export class MapAgent {
  readonly #task: Task;
  readonly #writer: MessageWriter;
  readonly #commit: MapCommit;
  readonly #collector: Collector;
  #sorter: Sorter;
  readonly #framer: Framer;
  readonly #shipper: Shipper;
  #combiner: Combiner | undefined;
  /** Of what is shipped, which is the combiner's output if there is one. */
  readonly #heavy: HeavyKeys;
  #adapterSorts = false;
  #outputRecords = 0;
  #outputBytes = 0;

  /** It takes over the memory of the job's `previous` map, whose pages cost nothing to touch again. */
  constructor(task: Task, writer: MessageWriter, previous?: MapAgent) {
    const { shuffle, compress } = task.config;
    const { mapBufferBytes, maxRecordBytes } = task.buffers;
    this.#task = task;
    this.#writer = writer;
    const options = {
      budgetBytes: mapBufferBytes,
      maxRecordBytes,
      splitter: task.start.mapsLines ? task.dialect.mapOutput : undefined,
      partition: task.dialect.partition,
      foldRepeats: true,
    };
    this.#collector = new Collector(options, previous ? previous.#collector.table : undefined);
    this.#framer = previous ? previous.#framer : new Framer(compress);
    this.#sorter = new Sorter(this.#collector.table, shuffle.buckets, task.dialect.order);
    this.#shipper = new Shipper(task.transport(), task.start.attempt, this.#framer, shuffle.key);
    this.#commit = new MapCommit(task, this.#shipper.segments);
    this.#heavy = new HeavyKeys(task.dialect.partitionFields, shuffle.reducers);
    this.#combiner = task.start.combines ? new Combiner(task, writer, this.#shipper, this.#heavy) : undefined;
  }

  /** Returns the START of the next task, if the adapter has one for this process. */
  async run(messages: AsyncIterator<Message>): Promise<Message | undefined> {
    if (!this.#task.start.retry) this.#commit.begin();
    if (this.#task.start.retry || this.#task.config.reuse) {
      const earlier = await this.#writer.whileBusy(this.#earlierWork());
      await this.#writer.send(Kind.REPLY, writeForm(AGENT.earlier, earlier));
      if (earlier.winner) {
        showAttempt('idle');
        return (await messages.next()).value;
      }
    }
    // Map output waits here during a spill, while the combiner's answers go past it. Credits bound the queue.
    const queue = new PassThrough({ objectMode: true });
    const [next] = await Promise.all([this.#route(messages, queue), this.#work(queue)]);
    return next;
  }

  async #earlierWork(): Promise<AgentMessage<'earlier'>> {
    const earlier = this.#task.start.retry ? await this.#commit.earlierWork() : {};
    return earlier.winner ? earlier : reuseKeptOutput(this.#task, this.#shipper, this.#commit);
  }

  async #route(messages: AsyncIterator<Message>, queue: PassThrough): Promise<Message> {
    for (;;) {
      const message: Message = (await messages.next()).value;
      if (message.kind === Kind.START) return message;
      if (message.kind === Kind.COMBINED || message.kind === Kind.COMBINED_END) await this.#combiner?.accept(message);
      else queue.write(message);
    }
  }

  async #work(messages: AsyncIterable<Message>): Promise<void> {
    for await (const message of messages) {
      if (message.kind === Kind.DATA) {
        this.#collector.push(message.payload);
        if (message.last) this.#writer.post(Kind.CREDIT);
        if (this.#collector.full) await this.#spill();
      } else if (message.kind === Kind.SPILL && !this.#adapterSorts) this.#leaveSortingToAdapter(message);
      else if (message.kind === Kind.SPILL) await this.#endRun();
      else if (message.kind === Kind.END) await this.#finish();
      else if (message.kind === Kind.ABANDON) await this.#abandon();
      else if (message.kind === Kind.PREPARE) {
        await this.#writer.whileBusy(this.#commit.prepare(formOf(message).as(AGENT.commit).counters));
        await this.#writer.send(Kind.REPLY);
      } else if (message.kind === Kind.COMMIT) {
        const { counters, split } = formOf(message).as(AGENT.commit);
        const keys = { strayKey: this.#combiner?.strayKey, heavy: this.#heavy.heaviest() };
        const notes = { ...(this.#task.hasTextKeys && keys), splits: splitRefs(split) };
        const rival = await this.#writer.whileBusy(this.#commit.commit(counters, notes));
        showAttempt('idle');
        return this.#writer.send(Kind.REPLY, writeForm(AGENT.earlier, rival));
      }
    }
  }

  /** The adapter learns its comparator only after START, and says with a SPILL before any DATA that it sorts and combines. */
  #leaveSortingToAdapter({ payload }: Message): void {
    this.#commit.order = payload.toString() || undefined;
    this.#adapterSorts = true;
    this.#collector.stopFolding();
    this.#sorter = new Sorter(this.#collector.table, this.#task.config.shuffle.buckets, 'given');
    this.#combiner = undefined;
  }

  #endRun(): Promise<void> {
    this.#collector.end();
    return this.#spill();
  }

  async #spill(): Promise<void> {
    const { table } = this.#collector;
    const before = this.#outputRecords;
    this.#count();
    if (!this.#combiner) this.#heavy.add(table, this.#outputRecords - before);
    await this.#writer.whileBusy(this.#shipper.idle());
    for (const [bucket, ids, digest] of this.#sorter.sortedBuckets()) {
      this.#commit.count(bucket, digest);
      if (this.#combiner) await this.#combiner.combine(bucket, () => table.entries(ids));
      else this.#shipper.add(bucket, table, ids);
    }
    this.#shipper.dispatch();
    this.#collector.clear();
  }

  /** Hadoop's map output counters, whose bytes include the length that it writes before each key and value. */
  #count(): void {
    const { rows, size } = this.#collector.table;
    const separator = this.#task.start.mapsLines ? this.#task.dialect.mapOutput.separator.length : 0;
    const text = this.#task.start.text;
    for (let row = 0; row < size * ROW; row += ROW) {
      const key = rows[row + KEY_LENGTH];
      const value = Math.max(0, rows[row + LENGTH] - key - separator);
      this.#outputRecords += rows[row + COUNT];
      this.#outputBytes += rows[row + COUNT] * (key + value + (text ? vintBytes(key) + vintBytes(value) : 8));
    }
  }

  #abandon(): Promise<void> {
    if (this.#task.start.mapsLines) this.#collector.end();
    this.#count();
    return this.#writer.send(
      Kind.REPLY,
      writeForm(AGENT.counts, { counter: { MAP_OUTPUT_RECORDS: this.#outputRecords } }),
    );
  }

  async #finish(): Promise<void> {
    await this.#endRun();
    await this.#writer.whileBusy(this.#shipper.idle());
    const stored = {
      MAP_OUTPUT_MATERIALIZED_BYTES: this.#commit.total((segment) => segment.storedBytes),
      SPILLED_RECORDS: this.#commit.total((segment) => segment.records),
    };
    const written = {
      MAP_OUTPUT_RECORDS: this.#outputRecords,
      MAP_OUTPUT_BYTES: this.#outputBytes,
      COMBINE_INPUT_RECORDS: this.#combiner ? this.#outputRecords : 0,
      COMBINE_OUTPUT_RECORDS: this.#combiner?.outputRecords ?? 0,
    };
    const counter = this.#task.start.keys ? stored : { ...written, ...stored };
    await this.#writer.send(Kind.REPLY, writeForm(AGENT.counts, { counter }));
  }
}
