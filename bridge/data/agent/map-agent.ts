import { PassThrough } from 'node:stream';
import { sum } from '../../base/units.ts';
import { type Index, laneNumber, type Segment } from '../../messages/run.ts';
import { readIndex, TagLog, writeIndex } from '../../messages/tag-log.ts';
import { Collector } from '../shuffle/collector.ts';
import { COUNT, KEY_LENGTH, LENGTH, ROW } from '../shuffle/record-table.ts';
import { Sorter } from '../shuffle/sorter.ts';
import { Combiner } from './combiner.ts';
import { type Fields, type Frame, fieldsOf, Kind, type Outlet } from './link.ts';
import { Shipper } from './shipper.ts';
import type { Task } from './task.ts';

type Frames = AsyncIterable<Frame & { last: boolean }>;

/** How many bytes Hadoop takes to write a length before a Text. */
function vintBytes(length: number): number {
  return length < 128 ? 1 : 1 + ((39 - Math.clz32(length)) >> 3);
}

/** The agent inside a map task: collect, sort, combine, ship and, when the adapter says that all went well, tag. */
export class MapAgent {
  readonly #task: Task;
  readonly #outlet: Outlet;
  readonly #log: TagLog;
  readonly #collector: Collector;
  readonly #sorter: Sorter;
  readonly #shipper: Shipper;
  readonly #combiner: Combiner | undefined;
  #outputRecords = 0;
  #outputBytes = 0;

  constructor(task: Task, outlet: Outlet) {
    const { run, mapBufferBytes, maxRecordBytes, compress } = task.assignment;
    this.#task = task;
    this.#outlet = outlet;
    this.#log = new TagLog(task.kafka, run);
    this.#collector = new Collector({
      budgetBytes: mapBufferBytes,
      maxRecordBytes,
      splitter: task.flag('mapsLines') ? task.dialect.mapOutput : undefined,
      partition: task.dialect.partition,
      foldRepeats: true,
    });
    this.#sorter = new Sorter(this.#collector.table, run.buckets, task.dialect.order);
    this.#shipper = new Shipper(task.transport(), task.attempt, compress);
    this.#combiner = task.flag('combines') ? new Combiner(task, outlet, this.#shipper) : undefined;
  }

  async run(frames: Frames): Promise<void> {
    if (this.#task.flag('rerun')) {
      const earlier = await this.#outlet.whileBusy(this.#earlierWork());
      await this.#outlet.send(Kind.REPLY, earlier);
      if (earlier) return;
    }
    // Map output waits here during a spill, while the combiner's answers go past it. Credits bound the queue.
    const queue = new PassThrough({ objectMode: true });
    await Promise.race([this.#route(frames, queue), this.#work(queue)]);
  }

  async #route(frames: Frames, queue: PassThrough): Promise<void> {
    for await (const frame of frames) {
      if (frame.kind === Kind.COMBINED || frame.kind === Kind.COMBINED_END) await this.#combiner?.accept(frame);
      else queue.write(frame);
    }
  }

  async #work(frames: Frames): Promise<void> {
    for await (const frame of frames) {
      if (frame.kind === Kind.DATA) {
        this.#collector.push(frame.payload);
        if (frame.last) this.#outlet.post(Kind.CREDIT);
        if (this.#collector.full) await this.#spill();
      } else if (frame.kind === Kind.END) await this.#finish();
      else if (frame.kind === Kind.COMMIT) {
        await this.#outlet.whileBusy(this.#commit(fieldsOf(frame).get('counters') ?? ''));
        return this.#outlet.send(Kind.REPLY);
      }
    }
  }

  async #earlierWork(): Promise<Fields | undefined> {
    const { kafka, assignment, number } = this.#task;
    for await (const message of this.#log.backlog()) {
      if (message.type !== 'tag' || message.map !== number) continue;
      const { counters = '' } = await readIndex(kafka, assignment.run, message, 0);
      return { winner: message.attempt, counters };
    }
    return undefined;
  }

  async #spill(): Promise<void> {
    const { table } = this.#collector;
    this.#count();
    await this.#outlet.whileBusy(this.#shipper.idle());
    for (const [bucket, ids] of this.#sorter.sortedBuckets()) {
      if (this.#combiner) await this.#combiner.combine(bucket, () => table.entries(ids));
      else this.#shipper.add(bucket, table, ids);
    }
    this.#shipper.dispatch();
    this.#collector.clear();
  }

  /** Hadoop's map output counters, whose bytes include the length that it writes before each key and value. */
  #count(): void {
    const { rows, size } = this.#collector.table;
    const separator = this.#task.flag('mapsLines') ? this.#task.dialect.mapOutput.separator.length : 0;
    const text = this.#task.flag('text');
    for (let row = 0; row < size * ROW; row += ROW) {
      const key = rows[row + KEY_LENGTH];
      const value = Math.max(0, rows[row + LENGTH] - key - separator);
      this.#outputRecords += rows[row + COUNT];
      this.#outputBytes += rows[row + COUNT] * (key + value + (text ? vintBytes(key) + vintBytes(value) : 8));
    }
  }

  async #finish(): Promise<void> {
    this.#collector.end();
    await this.#spill();
    await this.#outlet.whileBusy(this.#shipper.idle());
    await this.#outlet.send(Kind.REPLY, {
      MAP_OUTPUT_RECORDS: this.#outputRecords,
      MAP_OUTPUT_BYTES: this.#outputBytes,
      MAP_OUTPUT_MATERIALIZED_BYTES: this.#total((segment) => segment.storedBytes),
      SPILLED_RECORDS: this.#total((segment) => segment.records),
      COMBINE_INPUT_RECORDS: this.#combiner ? this.#outputRecords : 0,
      COMBINE_OUTPUT_RECORDS: this.#combiner?.outputRecords ?? 0,
    });
  }

  #total(measure: (segment: Segment) => number): number {
    return sum([...this.#shipper.segments.values()].flat().map(measure));
  }

  /** The tag goes last: whoever sees it can count on everything that it points to. */
  async #commit(counters: string): Promise<void> {
    const { kafka, attempt, assignment } = this.#task;
    const { run } = assignment;
    const indexes = Array.from({ length: run.lanes }, (): Index => ({ run: run.id, attempt, buckets: {} }));
    for (let bucket = 0; bucket < run.buckets; bucket++) {
      indexes[laneNumber(run, bucket)].buckets[bucket] = this.#shipper.segments.get(bucket) ?? [];
    }
    indexes[0].counters = counters;
    const offsets = await Promise.all(indexes.map((index, lane) => writeIndex(kafka, run, lane, index)));
    await this.#log.publish({
      type: 'tag',
      ...this.#task.report(),
      map: this.#task.number,
      records: this.#total((segment) => segment.records),
      pushedBytes: this.#total(({ location, storedBytes }) => ('offsets' in location ? storedBytes : 0)),
      pulledBytes: this.#total(({ location, storedBytes }) => ('path' in location ? storedBytes : 0)),
      indexes: offsets,
      strayKey: this.#combiner?.strayKey,
    });
  }
}
