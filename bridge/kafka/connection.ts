import { setMaxListeners } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';
import kafkajs, { type Assigner, type Cluster, type ISocketFactory } from 'kafkajs';
import { authorities } from '../base/trust.ts';
import type { Broker } from './broker.ts';
import { registerCodecs } from './codecs.ts';
import { type KafkaLogin, saslOptionsOf } from './login.ts';
import { patchKafkajs } from './patches.ts';

/** All in PEM. Without `ca` the machine's authorities are trusted. */
export interface TlsOptions {
  ca?: string;
  cert?: string;
  key?: string;
}

export interface KafkaOptions<Login = KafkaLogin> {
  brokers: string[];
  /** What a broker's quotas go by. */
  clientId?: string;
  tls?: TlsOptions;
  sasl?: Login;
}

patchKafkajs();
registerCodecs();

/** Reading a few hundred authorities takes too long to do for every socket. */
const secureContexts = new WeakMap<TlsOptions, tls.SecureContext>();

function secure(options: TlsOptions): tls.ConnectionOptions {
  const secureContext =
    secureContexts.get(options) ?? tls.createSecureContext({ ...options, ca: options.ca ?? authorities() });
  secureContexts.set(options, secureContext);
  return { secureContext };
}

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
      clientId: options.clientId ?? 'mrbridge',
      brokers: options.brokers,
      ssl: options.tls && secure(options.tls),
      sasl: options.sasl && saslOptionsOf(options.sasl),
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
    if (!(Number(nodeId) >= 0)) throw new Error(`partition ${partition} of ${topic} has no leader`);
    return cluster.findBroker({ nodeId }) as Promise<Broker>;
  }

  async controller(): Promise<Broker> {
    const cluster = await this.cluster();
    await cluster.refreshMetadataIfNecessary();
    return cluster.findControllerBroker() as Promise<Broker>;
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
