import { setMaxListeners } from 'node:events';
import type { PartitionMetadata } from 'kafkajs';
import { retry, until, withDeadline } from '../base/waiting.ts';
import { Connection, type KafkaOptions } from './connection.ts';
import { explain, faultType, isTransient, transientFaults } from './faults.ts';
import { fetchRecords } from './fetch.ts';
import type { Connect, LogPartition, LogRecord, MessageLog, TopicSpec } from './log.ts';
import { produce } from './produce.ts';
import { delegationTokens } from './tokens.ts';

const REQUEST_MS = 20_000;
const MAX_REPLICAS = 3;
const LATEST = -1;
const EARLIEST = -2;

export function connectTo(options: KafkaOptions): Connect {
  return (retryTimeoutMs) => new KafkaClient(options, retryTimeoutMs);
}

export class KafkaClient implements MessageLog {
  throttledMs = 0;
  readonly tokens = delegationTokens((doing, send) =>
    this.#request(doing, async (connection) => send(await connection.controller())),
  );
  readonly #options: KafkaOptions;
  readonly #retryTimeoutMs: number;
  readonly #closed = new AbortController();
  /** The one to start from comes first. */
  #brokers: string[];
  #connection: Connection | undefined;

  constructor(options: KafkaOptions, retryTimeoutMs: number) {
    this.#options = options;
    this.#retryTimeoutMs = retryTimeoutMs;
    this.#brokers = options.brokers;
    setMaxListeners(0, this.#closed.signal);
  }

  append({ topic, partition }: LogPartition, ...values: Buffer[]): Promise<number> {
    return this.#request(`write to ${topic}`, async (connection) => {
      const stored = await produce(await connection.leader(topic, partition), { topic, partition }, values, REQUEST_MS);
      this.throttledMs += stored.throttledMs;
      return stored.offset;
    });
  }

  read({ topic, partition }: LogPartition, offset: number, maxBytes: number, waitMs: number): Promise<LogRecord[]> {
    return this.#request(`read ${topic}`, async (connection) => {
      const leader = await connection.leader(topic, partition);
      const records = await fetchRecords(leader, { topic, partition }, { offset, maxBytes, waitMs });
      return records.filter((record) => record.offset >= offset);
    });
  }

  startOffset(of: LogPartition): Promise<number> {
    return this.#offsetAt(of, EARLIEST);
  }

  endOffset(of: LogPartition): Promise<number> {
    return this.#offsetAt(of, LATEST);
  }

  async partitionCount(topic: string): Promise<number> {
    return (await this.#partitionsOf(topic)).length;
  }

  async replicaCount(topic: string): Promise<number> {
    return (await this.#partitionsOf(topic))[0]?.replicas.length ?? 0;
  }

  async createTopic({ topic, partitions, replicas, config }: TopicSpec): Promise<void> {
    await this.#request(`create ${topic}`, async (connection) => {
      const controller = await connection.controller();
      const alive = (await connection.cluster()).getNodeIds().length;
      const create = (replicationFactor: number): Promise<unknown> => {
        const settings = { 'min.insync.replicas': Math.min(2, Math.max(1, replicationFactor - 1)), ...config };
        const configEntries = Object.entries(settings).map(([name, value]) => ({ name, value: String(value) }));
        const topics = [{ topic, numPartitions: partitions, replicationFactor, configEntries }];
        return controller.createTopics({ topics, timeout: REQUEST_MS }).catch(tolerate('TOPIC_ALREADY_EXISTS'));
      };
      if (replicas || alive === 1) return create(replicas || 1);
      // Two live brokers may be three with one down, and a topic keeps its replicas for good.
      return create(MAX_REPLICAS).catch((error) => {
        tolerate('INVALID_REPLICATION_FACTOR')(error);
        return create(alive);
      });
    });
  }

  async deleteTopic(topic: string): Promise<void> {
    await this.#request(`delete ${topic}`, async (connection) => {
      const controller = await connection.controller();
      await controller
        .deleteTopics({ topics: [topic], timeout: REQUEST_MS })
        .catch(tolerate('UNKNOWN_TOPIC_OR_PARTITION'))
        // To the versions that kafkajs speaks, a broker has no better way of saying so.
        .catch((error) => {
          throw faultType(error) === 'INVALID_REQUEST' ? { type: 'TOPIC_DELETION_DISABLED' } : error;
        });
    });
    // kafkajs would go on asking for the deleted topic's metadata, and fail on it.
    this.#connection?.drop(new Error('a topic was deleted'));
    // The controller answers before the brokers have caught up, and a busy one goes on serving the topic for seconds.
    // One that lags for longer still is no failure: the deletion is on record.
    await until(REQUEST_MS, async () => !(await this.listTopics()).includes(topic), 10);
  }

  listTopics(): Promise<string[]> {
    return this.#request('list topics', async (connection) => {
      const { topicMetadata } = await (await connection.cluster()).metadata();
      return topicMetadata.map(({ topic }) => topic);
    });
  }

  async connect(): Promise<void> {
    await this.#request('connect', (connection) => connection.controller());
  }

  close(): void {
    this.#closed.abort(new Error('the client was closed'));
    this.#connection?.drop(this.#closed.signal.reason);
  }

  #partitionsOf(topic: string): Promise<PartitionMetadata[]> {
    return this.#request(`describe ${topic}`, async (connection) => {
      const cluster = await connection.cluster();
      await cluster.addTargetTopic(topic);
      return cluster.findTopicPartitionMetadata(topic);
    });
  }

  #offsetAt({ topic, partition }: LogPartition, timestamp: number): Promise<number> {
    return this.#request(`read ${topic}`, async (connection) => {
      const leader = await connection.leader(topic, partition);
      const topics = [{ topic, partitions: [{ partition, timestamp }] }];
      return Number((await leader.listOffsets({ isolationLevel: 0, topics })).responses[0].partitions[0].offset);
    });
  }

  async #request<T>(doing: string, send: (connection: Connection) => Promise<T>): Promise<T> {
    const policy = {
      retryTimeoutMs: this.#retryTimeoutMs,
      signal: this.#closed.signal,
      worthRetrying: transientFaults(),
    };
    try {
      return await retry(policy, () => this.#attempt(send, this.#brokers.length));
    } catch (error) {
      throw explain(error, doing, this.#options.brokers);
    }
  }

  /** However short the retry timeout is, Kafka is unreachable only once every listed broker has failed to answer. */
  async #attempt<T>(send: (connection: Connection) => Promise<T>, untried: number): Promise<T> {
    this.#closed.signal.throwIfAborted();
    if (this.#connection?.dropped.aborted !== false)
      this.#connection = new Connection({ ...this.#options, brokers: this.#brokers });
    const connection = this.#connection;
    try {
      return await withDeadline(REQUEST_MS, connection.dropped, () => send(connection));
    } catch (error) {
      if (!connection.reached && !connection.dropped.aborted)
        this.#brokers = [...this.#brokers.slice(1), this.#brokers[0]];
      // Requests that shared the connection are told only that it broke: this fault may not be theirs.
      connection.drop(new Error('the connection broke'));
      if (!connection.reached && untried > 1 && isTransient(error)) return this.#attempt(send, untried - 1);
      throw error;
    }
  }
}

function tolerate(type: string): (error: unknown) => void {
  return (error) => {
    if (faultType(error) !== type) throw error;
  };
}
