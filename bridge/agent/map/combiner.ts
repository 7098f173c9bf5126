import { MIB } from '../../base/units.ts';
import { Collector, MAX_CHUNK_BYTES } from '../../records/collect/collector.ts';
import type { HeavyKeys } from '../../records/collect/heavy-keys.ts';
import { compareBytes, preview } from '../../records/format/bytes.ts';
import type { Entry, EntrySource } from '../../records/format/entry.ts';
import { Packer } from '../../records/merge/packer.ts';
import type { Message, MessageWriter } from '../pipe/pipe.ts';
import { Kind } from '../pipe/protocol.ts';
import type { Shipper } from '../shipper.ts';
import type { Task } from '../task.ts';

/** Watches for an output key that is not among the input keys still to come: one that was changed or moved. */
class KeyWatch {
  readonly #given: EntrySource;
  #current: Entry | undefined;

  constructor(given: EntrySource) {
    this.#given = given;
    this.#current = given.next();
  }

  firstStray(output: EntrySource): string | undefined {
    for (let entry = output.next(); entry !== undefined; entry = output.next()) {
      const { bytes, keyStart, keyLength } = entry;
      let given = this.#current;
      while (given && compareBytes(given.bytes, given.keyStart, given.keyLength, bytes, keyStart, keyLength) !== 0) {
        given = this.#given.next();
      }
      this.#current = given;
      if (!given) return preview(bytes.buffer, keyStart, keyLength);
    }
    return undefined;
  }
}

interface Round {
  bucket: number;
  watch: KeyWatch;
  done(): void;
}

/**
 * Has the adapter run the job's combiner over one bucket of a spill. As in Hadoop, what the combiner writes is
 * neither sorted nor partitioned again.
 */
export class Combiner {
  outputRecords = 0;
  strayKey: string | undefined;
  readonly #writer: MessageWriter;
  readonly #shipper: Shipper;
  readonly #heavy: HeavyKeys;
  readonly #packer: Packer;
  readonly #output: Collector;
  readonly #maxHeldBytes: number;
  #round: Round | undefined;

  constructor(task: Task, writer: MessageWriter, shipper: Shipper, heavy: HeavyKeys) {
    this.#heavy = heavy;
    this.#writer = writer;
    this.#shipper = shipper;
    this.#packer = new Packer(task.feedLayout(), MAX_CHUNK_BYTES);
    this.#maxHeldBytes = task.config.mapBufferBytes;
    this.#output = new Collector({
      budgetBytes: MIB,
      maxRecordBytes: task.config.maxRecordBytes,
      splitter: task.start.combinesLines ? task.dialect.combinerOutput : undefined,
      partition: () => 0,
      foldRepeats: false,
    });
  }

  async combine(bucket: number, entries: () => EntrySource): Promise<void> {
    const answered = new Promise<void>((done) => {
      this.#round = { bucket, watch: new KeyWatch(entries()), done };
    });
    await this.#writer.send(Kind.COMBINE);
    for (const block of this.#packer.pack(entries())) await this.#writer.send(Kind.DATA, block);
    await this.#writer.send(Kind.END);
    await answered;
  }

  /** Takes a COMBINED or COMBINED_END message. */
  async accept({ kind, payload }: Message): Promise<void> {
    const round = this.#round as Round;
    if (kind === Kind.COMBINED) this.#output.push(payload);
    else this.#output.end();
    if (kind === Kind.COMBINED && !this.#output.full) return;
    const { table } = this.#output;
    this.strayKey ??= round.watch.firstStray(table.entries());
    this.outputRecords += table.size;
    this.#heavy.add(table, table.size, round.bucket);
    this.#shipper.add(round.bucket, table, table.idsByArrival());
    this.#output.clear();
    if (this.#shipper.heldBytes >= this.#maxHeldBytes) {
      this.#shipper.dispatch();
      await this.#writer.whileBusy(this.#shipper.idle());
    }
    if (kind === Kind.COMBINED_END) round.done();
  }
}
