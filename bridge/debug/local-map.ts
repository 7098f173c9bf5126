import { rmSync } from 'node:fs';
import { MIB } from '../base/units.ts';
import { commandOf } from '../job/job-spec.ts';
import { Collector } from '../records/collect/collector.ts';
import type { RecordTable } from '../records/collect/record-table.ts';
import { Sorter } from '../records/collect/sorter.ts';
import { dialectOf } from '../records/dialect.ts';
import type { Splitter } from '../records/format/lines.ts';
import type { Partitioner } from '../records/keys/partition.ts';
import type { LocalJob, Step } from './local-job.ts';

export interface MapWatcher {
  /** Sees a program's output before it is collected. */
  onOutput?(stage: 'map' | 'combine', chunk: Buffer): void;
  /** A partition that it does not want is neither combined nor handed over. */
  wants?(partition: number): boolean;
  /** One sorted run, as it would be shipped. */
  onRun?(partition: number, table: RecordTable, ids: Int32Array): Promise<void>;
}

const BUFFER_BYTES = 64 * MIB;
const MAX_RECORD_BYTES = 128 * MIB;

function collectorOf(splitter: Splitter, partition: Partitioner): Collector {
  return new Collector({
    budgetBytes: BUFFER_BYTES,
    maxRecordBytes: MAX_RECORD_BYTES,
    splitter,
    partition,
    foldRepeats: false,
  });
}

/** A map task on this machine: the mapper, then the agent's own partition and sort, and the combiner. */
export class LocalMap {
  readonly #job: LocalJob;
  readonly #watcher: MapWatcher;
  readonly #mapped: Collector;
  readonly #combined: Collector | undefined;
  readonly #sorter: Sorter;

  constructor(job: LocalJob, partitions: number, watcher: MapWatcher = {}) {
    const dialect = dialectOf(job.spec.conf, partitions);
    this.#job = job;
    this.#watcher = watcher;
    this.#mapped = collectorOf(dialect.mapOutput, dialect.partition);
    this.#combined = commandOf(job.spec, 'combine') ? collectorOf(dialect.combinerOutput, () => 0) : undefined;
    this.#sorter = new Sorter(this.#mapped.table, partitions, dialect.order);
  }

  run(step: Step): Promise<void> {
    return this.#collect(step, this.#mapped, async () => {
      for (const [partition, ids] of this.#sorter.sortedBuckets())
        if (this.#watcher.wants?.(partition) ?? true) await this.#ship(step, partition, ids);
    });
  }

  async #ship(map: Step, partition: number, ids: Int32Array): Promise<void> {
    const { onRun } = this.#watcher;
    const combined = this.#combined;
    if (!combined) return onRun?.(partition, this.#mapped.table, ids);
    const step: Step = { ...map, stage: 'combine', input: this.#job.writeLines(this.#mapped.table.entries(ids)) };
    await this.#collect(step, combined, async () => onRun?.(partition, combined.table, combined.table.idsByArrival()));
    rmSync(step.input.path);
  }

  async #collect(step: Step, collector: Collector, spill: () => Promise<void>): Promise<void> {
    await this.#job.run(step, async (chunk) => {
      this.#watcher.onOutput?.(step.stage === 'map' ? 'map' : 'combine', chunk);
      collector.push(chunk);
      if (!collector.full) return;
      await spill();
      collector.clear();
    });
    collector.end();
    await spill();
    collector.clear();
  }
}
