import { type Clock, systemClock } from '../../base/clock.ts';
import type { SecretKey } from '../../base/encryption.ts';
import { hasCode } from '../../base/errors.ts';
import { MIB } from '../../base/units.ts';
import type { LogPartition, LogRecord, Partitions } from '../../kafka/log.ts';
import { readStored, storedValue } from '../../kafka/stored.ts';
import { NO_RECORDS } from '../../records/format/digest.ts';
import type { Shuffle, ShuffleMessage, Tag } from '../messages.ts';
import { CommitState } from './commit-state.ts';
import { decodeRecord, encodeRecord } from './encoding.ts';

export type LogPlace = Pick<Shuffle, 'id' | 'topic' | 'logStart' | 'key'>;

interface Entry {
  shuffleId: string;
  message: ShuffleMessage;
}

/** A digest would let a reader test guesses at a map's records. */
function outline({ shuffleId, message }: Entry): Entry {
  if (message.type === 'tag')
    return {
      shuffleId,
      message: { ...message, digest: NO_RECORDS, strayKey: undefined, heavy: undefined, split: undefined },
    };
  return { shuffleId, message: message.type === 'reduced' ? { ...message, heaviest: [] } : message };
}

/** Undefined for what is not a message of a known format, or is forged. */
function decode({ value }: LogRecord, key: SecretKey | undefined): Entry | undefined {
  try {
    const entry = decodeRecord<Entry>(value, key);
    return entry.message ? entry : undefined;
  } catch (error) {
    if (hasCode(error, 'BAD_FORMAT')) return undefined;
    throw error;
  }
}

/** A shuffle's ordered log. Every reader sees the same order, and so agrees on which attempt of a map won. */
export class CommitLog {
  /** As of the last message that was read. It is a new one after `rewind`. */
  state = new CommitState();
  /** How many records were somebody else's, damaged, or of a later format. */
  skipped = 0;
  /** Where each tag that was read is in the log. */
  readonly offsets = new WeakMap<Tag, number>();
  readonly #kafka: Partitions;
  readonly #place: LogPlace;
  readonly #partition: LogPartition;
  readonly #clock: Clock;
  #offset: number;

  constructor(kafka: Partitions, place: LogPlace, clock = systemClock) {
    this.#clock = clock;
    this.#kafka = kafka;
    this.#place = place;
    this.#partition = { topic: place.topic, partition: 0 };
    this.#offset = place.logStart;
  }

  /** Returns its offset. */
  publish(message: ShuffleMessage): Promise<number> {
    const { id: shuffleId, key } = this.#place;
    return this.#kafka.append(this.#partition, encodeRecord({ shuffleId, message }, key, outline));
  }

  /** For a reader that was told where one is. */
  async tagAt(offset: number): Promise<Tag | undefined> {
    const value = await storedValue(this.#kafka, this.#partition, offset, this.#clock);
    const entry = decode({ offset, value }, this.#place.key);
    return entry?.shuffleId === this.#place.id && entry.message.type === 'tag' ? entry.message : undefined;
  }

  /** The next messages that count, waiting up to `waitMs` for some. */
  next(waitMs: number): Promise<ShuffleMessage[]> {
    return this.#take(this.#kafka.read(this.#partition, this.#offset, MIB, waitMs));
  }

  /** Everything that is in the log now and has not been read yet. `knownEnd` spares asking where that ends. */
  async *backlog(knownEnd?: number): AsyncGenerator<ShuffleMessage> {
    for (let state: CommitState | undefined; state !== this.state; ) {
      const end = (!state && knownEnd) || (await this.#kafka.endOffset(this.#partition));
      state = this.state;
      if (end < this.#offset) await this.rewind();
      while (state === this.state && this.#offset < end) yield* await this.#take(this.#readStored());
    }
  }

  async catchUp(knownEnd?: number): Promise<void> {
    for await (const _ of this.backlog(knownEnd));
  }

  /** Forgets all that was read, and goes back to the top of what Kafka still has. */
  async rewind(): Promise<void> {
    const { logStart } = this.#place;
    const start = await this.#kafka.startOffset(this.#partition);
    const end = await this.#kafka.endOffset(this.#partition);
    this.#offset = logStart <= end ? Math.max(logStart, start) : start;
    this.state = new CommitState();
  }

  #readStored(): Promise<LogRecord[]> {
    return readStored(this.#kafka, this.#partition, this.#offset, MIB, this.#clock);
  }

  async #take(reading: Promise<LogRecord[]>): Promise<ShuffleMessage[]> {
    try {
      const records = await reading;
      const entries = records.map((record) => decode(record, this.#place.key));
      const regular = records.every(({ offset }, i) => entries[i] && offset === this.#offset + i);
      const count = regular ? records.length : await this.#confirmed(records);
      if (count > 0) this.#offset = records[count - 1].offset + 1;
      return entries.slice(0, count).flatMap((entry, i) => {
        if (!entry) this.skipped++;
        if (entry?.message.type === 'tag') this.offsets.set(entry.message, records[i].offset);
        return entry?.shuffleId === this.#place.id && this.state.apply(entry.message) ? [entry.message] : [];
      });
    } catch (error) {
      if (!hasCode(error, 'NOT_FOUND')) throw error;
      await this.rewind();
      return [];
    }
  }

  /** How many of these read the same twice. That tells what is stored, and is skipped by all, from harm on the way. */
  async #confirmed(records: LogRecord[]): Promise<number> {
    const again = await this.#readStored();
    const differs = records.findIndex(
      ({ offset, value }, i) => offset !== again[i]?.offset || !value.equals(again[i].value),
    );
    return differs < 0 ? records.length : differs;
  }
}
