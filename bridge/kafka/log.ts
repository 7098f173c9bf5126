import type { DelegationTokens } from './tokens.ts';

export interface LogPartition {
  topic: string;
  partition: number;
}

export interface LogRecord {
  offset: number;
  value: Buffer;
}

export interface TopicSpec {
  topic: string;
  partitions: number;
  /** By default three, or as many as there are brokers. */
  replicas?: number;
  config: Record<string, string | number>;
}

/**
 * All that mrbridge asks of Kafka: a set of numbered logs. An append may be stored twice; the offset that it returns
 * names one copy. A topic or an offset that is not there is NOT_FOUND.
 */
export interface MessageLog {
  /** For how long in all a quota has held back this connection's writes. */
  readonly throttledMs: number;
  readonly tokens: DelegationTokens;
  /** Stores the values as one batch on every in-sync replica, and returns the offset of the first. */
  append(to: LogPartition, ...values: Buffer[]): Promise<number>;
  /**
   * Records from `offset` on. The first batch comes whole, however small `maxBytes` is. An empty answer proves
   * nothing: a broker gives one under a quota, and so does a new leader for a moment.
   */
  read(from: LogPartition, offset: number, maxBytes: number, waitMs: number): Promise<LogRecord[]>;
  /** The first offset that has not expired. */
  startOffset(of: LogPartition): Promise<number>;
  endOffset(of: LogPartition): Promise<number>;
  partitionCount(topic: string): Promise<number>;
  replicaCount(topic: string): Promise<number>;
  /** Succeeds if the topic is already there. */
  createTopic(spec: TopicSpec): Promise<void>;
  /** Succeeds if the topic is already gone. UNSUPPORTED where deletion is turned off. */
  deleteTopic(topic: string): Promise<void>;
  listTopics(): Promise<string[]>;
  /** Fails whatever is under way. */
  close(): void;
}

export type Partitions = Pick<MessageLog, 'append' | 'read' | 'startOffset' | 'endOffset'>;

/** Opens a connection that retries for so long. A broker serves one in order, so a long poll needs its own. */
export type Connect = (retryTimeoutMs: number) => MessageLog;
