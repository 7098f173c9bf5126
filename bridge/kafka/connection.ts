import { setMaxListeners } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';
import kafkajs, { type Assigner, type Broker, type Cluster, type ISocketFactory, type SASLOptions } from 'kafkajs';
import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';

export interface KafkaOptions {
  brokers: string[];
  /** `ca` is PEM text; without it the system's authorities are trusted. */
  tls?: { ca?: string };
  sasl?: { mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512'; username: string; password: string };
}

// kafkajs 2.2.4 re-arms a 1 ms timer for ever on an idle connection (kafkajs #1704).
const scheduleCheck = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function scheduleIfPending(this: RequestQueue): void {
  if (this.pending.length > 0) scheduleCheck.call(this);
};

/**
 * One set of sockets to a Kafka cluster, used without a consumer group or kafkajs's producer: a group join costs
 * seconds, and the producer's own retries double or lose records. After any fault the whole connection is dropped.
 */
export class Connection {
  readonly #cluster: Cluster;
  readonly #sockets = new Set<net.Socket>();
  readonly #dropped = new AbortController();
  #reached = false;

  constructor(options: KafkaOptions) {
    setMaxListeners(0, this.#dropped.signal);
    const kafka = new kafkajs.Kafka({
      clientId: 'mrbridge',
      brokers: options.brokers,
      ssl: options.tls,
      sasl: options.sasl as SASLOptions | undefined,
      connectionTimeout: 10_000,
      enforceRequestTimeout: false,
      retry: { retries: 0 },
      logLevel: kafkajs.logLevel.NOTHING,
      socketFactory: (target) => this.#open(target),
    });
    // A partition assigner is the only exported way to reach the Cluster. This consumer is never connected.
    let cluster: Cluster | undefined;
    const capture = (context: { cluster: Cluster }): Assigner => {
      cluster = context.cluster;
      return {} as Assigner;
    };
    kafka.consumer({ groupId: 'unused', allowAutoTopicCreation: false, partitionAssigners: [capture] });
    this.#cluster = cluster as Cluster;
  }

  get dropped(): AbortSignal {
    return this.#dropped.signal;
  }

  /** Whether the first broker in the list has answered. No other is asked, and until then nothing is sent. */
  get reached(): boolean {
    return this.#reached;
  }

  async cluster(): Promise<Cluster> {
    // kafkajs counts an open socket as connected, before the broker has said a word.
    if (!this.#reached || !this.#cluster.isConnected()) await this.#cluster.connect();
    this.#reached = true;
    return this.#cluster;
  }

  async leader(topic: string, partition: number): Promise<Broker> {
    const cluster = await this.cluster();
    await cluster.addTargetTopic(topic);
    const [nodeId] = Object.keys(cluster.findLeaderForPartitions(topic, [partition]));
    if (nodeId === undefined) throw new Error(`partition ${partition} of ${topic} has no leader`);
    return cluster.findBroker({ nodeId });
  }

  async controller(): Promise<Broker> {
    const cluster = await this.cluster();
    await cluster.refreshMetadataIfNecessary();
    return cluster.findControllerBroker();
  }

  /** Ends at once. kafkajs's own disconnect waits for long polls. */
  drop(reason: unknown): void {
    this.#dropped.abort(reason);
    for (const socket of this.#sockets) socket.destroy(new Error('connection dropped'));
  }

  #open({ host, port, ssl, onConnect }: Parameters<ISocketFactory>[0]): net.Socket {
    this.dropped.throwIfAborted();
    const socket = ssl
      ? tls.connect({ host, port, servername: net.isIP(host) ? undefined : host, ...ssl }, onConnect)
      : net.connect({ host, port }, onConnect);
    this.#sockets.add(socket);
    return socket.setNoDelay().once('close', () => this.#sockets.delete(socket));
  }
}
