import { type Clock, systemClock } from '../../bridge/base/clock.ts';
import { BridgeError } from '../../bridge/base/errors.ts';
import { Notifier } from '../../bridge/base/waiting.ts';
import type { LogPartition, MessageLog } from '../../bridge/kafka/log.ts';

/** A Kafka for unit tests. The tests in log-contract.ts hold it and the real one to the same behaviour. */
export class MemoryKafka {
  readonly topics = new Map<string, Buffer[][]>();
  /** Connections that were opened and not closed. */
  connections = 0;
  /** While set, every read is answered with nothing, as under a quota. */
  throttled = false;
  readonly #clock: Clock;
  readonly #changed = new Notifier();
  #down = false;

  constructor(clock = systemClock) {
    this.#clock = clock;
  }

  set down(down: boolean) {
    this.#down = down;
    this.#changed.notify();
  }

  recordsOf({ topic, partition }: LogPartition) {
    const records = this.topics.get(topic)?.[partition];
    if (!records) throw new BridgeError('NOT_FOUND', `${topic} does not exist.`);
    return records;
  }

  readonly connect = (): MessageLog => {
    let closed = false;
    this.connections++;
    const operation =
      (work) =>
      async (...args) => {
        if (closed || this.#down) throw new BridgeError('UNREACHABLE', 'Kafka could not be reached.');
        return work(...args);
      };
    const readNow = operation((from: LogPartition, offset: number, maxBytes: number) => {
      const all = this.recordsOf(from);
      if (offset > all.length) throw new BridgeError('NOT_FOUND', 'The records are gone.');
      if (this.throttled) return [];
      return all
        .slice(offset, maxBytes > 1 ? undefined : offset + 1)
        .map((value, i) => ({ offset: offset + i, value }));
    });
    return {
      append: operation((to: LogPartition, ...values: Buffer[]) => {
        const end = this.recordsOf(to).push(...values.map((value) => Buffer.from(value)));
        this.#changed.notify();
        return end - values.length;
      }),
      read: async (from, offset, maxBytes, waitMs) => {
        for (const end = this.#clock.monotonic() + waitMs; ; ) {
          const records = await readNow(from, offset, maxBytes);
          const left = end - this.#clock.monotonic();
          if (records.length > 0 || left <= 0) return records;
          const changed = this.#changed.wait(left, this.#clock);
          if (!closed && (this.throttled || this.topics.get(from.topic)?.[from.partition].length === offset))
            await changed;
        }
      },
      startOffset: operation((of: LogPartition) => this.recordsOf(of) && 0),
      endOffset: operation((of: LogPartition) => this.recordsOf(of).length),
      partitionCount: operation(
        (topic: string) => this.recordsOf({ topic, partition: 0 }) && this.topics.get(topic)?.length,
      ),
      replicaCount: operation((topic: string) => this.recordsOf({ topic, partition: 0 }) && 1),
      createTopic: operation(({ topic, partitions }) => {
        if (!this.topics.has(topic))
          this.topics.set(
            topic,
            Array.from({ length: partitions }, () => []),
          );
      }),
      deleteTopic: operation((topic: string) => {
        this.topics.delete(topic);
        this.#changed.notify();
      }),
      listTopics: operation(() => [...this.topics.keys()]),
      close: () => {
        if (!closed) this.connections--;
        closed = true;
        this.#changed.notify();
      },
    };
  };
}
