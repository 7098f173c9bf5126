import { crc32 } from 'node:zlib';
import { type Clock, systemClock } from '../base/clock.ts';
import { BridgeError, hasCode } from '../base/errors.ts';
import { MIB } from '../base/units.ts';
import { backOff, pause } from '../base/waiting.ts';
import { decodeMessage } from '../kafka/envelope.ts';
import type { LogPartition, LogRecord, MessageLog, TopicSpec } from '../kafka/log.ts';

const REPLY_PARTITIONS = 8;

/** The two topics of a cluster's control plane. Their prefix is not the shuffles', so users need no rights on them. */
export class ControlTopics {
  readonly inbox: LogPartition;
  readonly beacons: LogPartition;
  readonly #replicas: number | undefined;

  constructor(clusterId: string, replicas?: number) {
    this.#replicas = replicas;
    this.inbox = { topic: `mrbridge-control.${clusterId}.up`, partition: 0 };
    this.beacons = { topic: `mrbridge-control.${clusterId}.down`, partition: 0 };
  }

  repliesTo(relay: string): LogPartition {
    return { topic: this.beacons.topic, partition: 1 + (crc32(relay) % REPLY_PARTITIONS) };
  }

  /** These messages are temporary: nobody reads one twice, and Kafka drops them within minutes. */
  specs(): TopicSpec[] {
    const config = {
      'cleanup.policy': 'delete',
      'retention.ms': 60_000,
      'segment.ms': 60_000,
      'compression.type': 'producer',
      'max.message.bytes': 16 * MIB,
    };
    return [
      { topic: this.inbox.topic, partitions: 1, replicas: this.#replicas, config },
      { topic: this.beacons.topic, partitions: 1 + REPLY_PARTITIONS, replicas: this.#replicas, config },
    ];
  }

  /** Creates only those that are missing: a broker refuses a user who may not create topics even one that exists. */
  async ensure(kafka: MessageLog): Promise<void> {
    const existing = await kafka.listTopics();
    for (const spec of this.specs()) {
      if (!existing.includes(spec.topic)) await kafka.createTopic(spec);
      else if ((await kafka.partitionCount(spec.topic)) < spec.partitions)
        throw new BridgeError(
          'BAD_CONFIG',
          `The topic ${spec.topic} has too few partitions. Give it ${spec.partitions}.`,
        );
    }
  }
}

export interface Follower<Message> {
  kafka: MessageLog;
  partition: LogPartition;
  signal: AbortSignal;
  clock?: Clock;
  onMessage(message: Message): void | Promise<void>;
  /** How long to leave the partition alone after it has had messages. */
  restMs?(): number;
  /** Called with true once nothing that is sent can be missed, and with the error when that no longer holds. */
  onState(listening: boolean, error?: unknown): void;
}

/** A corrupt message is as good as lost, and every sender copes with loss. */
export function intact<Message>(records: LogRecord[]): Message[] {
  return records.flatMap(({ value }) => {
    try {
      return [decodeMessage<Message>(value)];
    } catch (error) {
      if (hasCode(error, 'BAD_FORMAT')) return [];
      throw error;
    }
  });
}

export function offsetAfter(records: LogRecord[], from: number): number {
  return (records.at(-1)?.offset ?? from - 1) + 1;
}

/** Hands over a partition's new messages until stopped. After a fault it resumes at the end, since old ones are stale. */
export async function follow<Message>(follower: Follower<Message>): Promise<void> {
  const { kafka, partition, signal, clock = systemClock, onMessage, onState } = follower;
  let failingSince: number | undefined;
  while (!signal.aborted) {
    try {
      let offset = await kafka.endOffset(partition);
      onState(true);
      while (!signal.aborted) {
        const records = await kafka.read(partition, offset, MIB, 10_000);
        failingSince = undefined;
        offset = offsetAfter(records, offset);
        for (const message of intact<Message>(records)) await onMessage(message);
        const restMs = records.length > 0 && follower.restMs?.();
        if (restMs) await pause(restMs, signal, clock);
      }
    } catch (error) {
      if (!signal.aborted) onState(false, error);
      failingSince ??= clock.monotonic();
      await pause(backOff(clock.monotonic() - failingSince, 250), signal, clock);
    }
  }
}
