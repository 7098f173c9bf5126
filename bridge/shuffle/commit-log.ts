import { type Clock, systemClock } from '../base/clock.ts';
import { hasCode } from '../base/errors.ts';
import { MIB } from '../base/units.ts';
import { retry } from '../base/waiting.ts';
import { seal, unseal } from '../kafka/envelope.ts';
import type { LogPartition, MessageLog } from '../kafka/log.ts';
import { CommitState } from './commit-state.ts';
import { type Index, lanePartition, type Shuffle, type ShuffleMessage, type Tag } from './messages.ts';

/** Bytes that were corrupted on the way are fetched again; bytes that are corrupt in the log never get better. */
const REREAD = { retryTimeoutMs: 3000, worthRetrying: (error: unknown): boolean => hasCode(error, 'BAD_FORMAT') };

/** A shuffle's ordered log. Every reader sees the same order, and so agrees on which attempt of a map won. */
export class CommitLog {
  /** As of the last message that was read. */
  readonly state = new CommitState();
  readonly #kafka: MessageLog;
  readonly #shuffle: string;
  readonly #partition: LogPartition;
  readonly #clock: Clock;
  #offset: number;

  constructor(kafka: MessageLog, shuffle: Pick<Shuffle, 'id' | 'topic' | 'logStart'>, clock = systemClock) {
    this.#clock = clock;
    this.#kafka = kafka;
    this.#shuffle = shuffle.id;
    this.#partition = { topic: shuffle.topic, partition: 0 };
    this.#offset = shuffle.logStart;
  }

  async publish(message: ShuffleMessage): Promise<void> {
    await this.#kafka.append(this.#partition, seal({ run: this.#shuffle, message }));
  }

  /** The next messages that count, waiting up to `waitMs` for some. */
  async next(waitMs: number): Promise<ShuffleMessage[]> {
    const entries = await retry({ ...REREAD, clock: this.#clock }, async () => {
      const records = await this.#kafka.read(this.#partition, this.#offset, MIB, waitMs);
      return records.map(({ value }) => unseal<{ run: string; message: ShuffleMessage }>(value));
    });
    this.#offset += entries.length;
    return entries
      .filter(({ run, message }) => run === this.#shuffle && this.state.apply(message))
      .map(({ message }) => message);
  }

  /** Everything that is in the log now and has not been read yet. */
  async *backlog(): AsyncGenerator<ShuffleMessage> {
    const end = await this.#kafka.endOffset(this.#partition);
    while (this.#offset < end) yield* await this.next(100);
  }
}

export function writeIndex(kafka: MessageLog, shuffle: Shuffle, lane: number, index: Index): Promise<number> {
  return kafka.append(lanePartition(shuffle, lane), seal(index));
}

export function readIndex(
  kafka: MessageLog,
  shuffle: Shuffle,
  tag: Tag,
  lane: number,
  clock = systemClock,
): Promise<Index> {
  return retry({ ...REREAD, clock }, async () => {
    const [record] = await kafka.read(lanePartition(shuffle, lane), tag.indexes[lane], 1, 0);
    const index = record && unseal<Index>(record.value);
    if (index?.run !== shuffle.id || index.attempt !== tag.attempt) throw new Error('another record is in its place');
    return index;
  });
}
