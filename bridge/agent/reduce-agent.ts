import { BridgeError } from '../base/errors.ts';
import { withDeadline } from '../base/waiting.ts';
import { MAX_CHUNK_BYTES } from '../records/collector.ts';
import { GroupTally } from '../records/group-tally.ts';
import { Packer } from '../records/packer.ts';
import { RunStore } from '../records/run-store.ts';
import { TagLog } from '../shuffle/commit-log.ts';
import { Fetcher } from './fetcher.ts';
import { type Frame, fieldsOf, Kind, type Outlet } from './link.ts';
import type { Task } from './task.ts';

const BLOCKS_PER_REPORT = 8;
const REPORT_MS = 2000;

/** The agent inside a reduce task: fetch and verify, confirm receipt, then merge into the user's program. */
export class ReduceAgent {
  readonly #task: Task;
  readonly #outlet: Outlet;
  readonly #log: TagLog;

  constructor(task: Task, outlet: Outlet) {
    this.#task = task;
    this.#outlet = outlet;
    this.#log = new TagLog(task.kafka, task.assignment.run);
  }

  async run(frames: AsyncIterable<Frame>): Promise<void> {
    await Promise.race([this.#buryLostMaps(frames), this.#work()]);
  }

  async #buryLostMaps(frames: AsyncIterable<Frame>): Promise<void> {
    for await (const frame of frames) {
      if (frame.kind === Kind.GAVE_UP)
        await this.#log.publish({ type: 'tombstone', map: Number(fieldsOf(frame).get('map')) });
    }
  }

  async #work(): Promise<void> {
    const task = this.#task;
    const outlet = this.#outlet;
    const store = new RunStore({
      budgetBytes: task.assignment.reduceBufferBytes,
      folder: task.text('scratch'),
      order: task.dialect.order,
    });
    const fetcher = new Fetcher(task, store);
    await outlet.whileBusy(fetcher.fetchAll(), () => ({ fetched: fetcher.mapsDone / Math.max(1, task.maps) }));
    const { records, recordBytes } = fetcher;
    const receipt = { reducer: task.number, records, recordBytes, spilledBytes: store.spilledBytes };
    await outlet.whileBusy(this.#log.publish({ type: 'receipt', ...task.report(), ...receipt }));
    await outlet.send(Kind.REPLY, { records });

    const tally = new GroupTally(store.merged());
    const packer = new Packer(task.feedLayout(), MAX_CHUNK_BYTES);
    let blocks = 0;
    for (const block of packer.pack(tally)) {
      await outlet.send(Kind.DATA, block);
      if (++blocks % BLOCKS_PER_REPORT === 0) outlet.post(Kind.PROGRESS, { reduced: packer.records / records });
    }
    if (packer.records !== records) {
      const message = `Reducer ${task.number} merged ${packer.records} records, but the tags count ${records}.`;
      throw new BridgeError('DATA_LOST', `${message} Check this worker's disk and memory.`);
    }
    await outlet.send(Kind.END);
    // This one only feeds reports, so a broker that has gone by now must not cost the work.
    const reduced = { ...task.report(), reducer: task.number, heaviest: tally.heaviest };
    await withDeadline(REPORT_MS, undefined, () => this.#log.publish({ type: 'reduced', ...reduced })).catch(() => {});
    await outlet.send(Kind.REPLY, {
      REDUCE_INPUT_RECORDS: records,
      REDUCE_INPUT_GROUPS: tally.groups,
      REDUCE_SHUFFLE_BYTES: fetcher.storedBytes,
      SPILLED_RECORDS: 0,
    });
  }
}
