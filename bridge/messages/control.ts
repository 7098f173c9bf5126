import { crc32 } from 'node:zlib';
import { hasCode } from '../base/errors.ts';
import { MIB } from '../base/units.ts';
import { pause } from '../base/waiting.ts';
import type { KafkaClient, LogPartition, TopicSpec } from '../clients/kafka/client.ts';
import { unseal } from './envelope.ts';

/** A TaskTracker's call, on its way to the daemon. */
export interface Call {
  type: 'call';
  relay: string;
  sequence: number;
  /** The daemon that it is meant for, and that daemon's clock as last heard: a call that lingered is dropped. */
  epoch: string;
  clock: number;
  /** In base64, as are replies. */
  header: string;
  call: string;
}

/** What a relay has absorbed, for those who watch a job. It never reaches the JobTracker. */
export interface NodeReport {
  type: 'report';
  relay: string;
  host: string;
  load: number[];
  progress: Record<string, number>;
  /** Since the relay started. */
  calls: CallCounts;
}

export interface CallCounts {
  absorbed: number;
  brokered: number;
  direct: number;
}

export interface Reply {
  type: 'reply';
  relay: string;
  sequence: number;
  /** Absent if the daemon could not get one. */
  reply?: string;
}

/** What only the scheduler plugin knows. A relay forwards the next heartbeat when a number that concerns it changes. */
export interface SchedulerNews {
  /** Changes when there may be a task for a tracker with a free slot. */
  work: number;
  /** Changes when any tracker may be owed an action. */
  all: number;
  /** How many completion events each unfinished job has. */
  events: Record<string, number>;
  /** How long the JobTracker waits for a silent tracker. */
  expiryMs: number;
  /** How many trackers the cluster has. */
  trackers?: number;
  /** Whether it is certain that nothing waits for a slot of that kind. */
  noMaps?: boolean;
  noReduces?: boolean;
}

/** The gap between one tracker's messages at which all of them together make `perSecond`. */
export function gapMs(news: SchedulerNews | undefined, perSecond: number): number {
  return ((news?.trackers ?? 0) * 1000) / perSecond;
}

/** The daemon's sign of life, sent every second and at each change. */
export interface Beacon {
  type: 'beacon';
  /** New at each start of the daemon. */
  epoch: string;
  startedAt: number;
  clock: number;
  host: string;
  news?: SchedulerNews;
}

export const BEACON_MS = 1000;
/** After this long without a beacon, the daemon or Kafka counts as away. */
export const SILENCE_MS = 4000;
const REPLY_PARTITIONS = 8;

/** The two topics of a cluster's control plane. Their prefix is not the runs', so users need no rights on them. */
export class ControlTopics {
  readonly #up: string;
  readonly #down: string;

  constructor(clusterId: string) {
    this.#up = `mrbridge-control.${clusterId}.up`;
    this.#down = `mrbridge-control.${clusterId}.down`;
  }

  get inbox(): LogPartition {
    return { topic: this.#up, partition: 0 };
  }

  get beacons(): LogPartition {
    return { topic: this.#down, partition: 0 };
  }

  repliesTo(relay: string): LogPartition {
    return { topic: this.#down, partition: 1 + (crc32(relay) % REPLY_PARTITIONS) };
  }

  /** These messages are temporary: nobody reads one twice, and Kafka drops them within minutes. */
  specs(): TopicSpec[] {
    const config = {
      'cleanup.policy': 'delete',
      'retention.ms': 60_000,
      'segment.ms': 60_000,
      'max.message.bytes': 16 * MIB,
    };
    return [
      { topic: this.#up, partitions: 1, config },
      { topic: this.#down, partitions: 1 + REPLY_PARTITIONS, config },
    ];
  }
}

export interface Follower<Message> {
  kafka: KafkaClient;
  partition: LogPartition;
  signal: AbortSignal;
  onMessage(message: Message): void | Promise<void>;
  /** Called with true once nothing that is sent can be missed, and with the error when that no longer holds. */
  onState(listening: boolean, error?: unknown): void;
}

/** Hands over a partition's new messages until stopped. After a fault it resumes at the end, since old ones are stale. */
export async function follow<Message>({
  kafka,
  partition,
  signal,
  onMessage,
  onState,
}: Follower<Message>): Promise<void> {
  while (!signal.aborted) {
    try {
      let offset = await kafka.endOffset(partition);
      onState(true);
      while (!signal.aborted) {
        for (const { value } of await kafka.read(partition, offset, MIB, 10_000)) {
          offset++;
          try {
            await onMessage(unseal<Message>(value));
          } catch (error) {
            // A spoilt message is as good as lost, and every sender copes with loss.
            if (!hasCode(error, 'BAD_FORMAT')) throw error;
          }
        }
      }
    } catch (error) {
      if (!signal.aborted) onState(false, error);
      await pause(250, signal);
    }
  }
}
