import { randomUUID } from 'node:crypto';
import { messageOf } from '../../base/errors.ts';
import { Bell, withDeadline } from '../../base/waiting.ts';
import { KafkaClient, type KafkaOptions } from '../../clients/kafka/client.ts';
import {
  type Beacon,
  type Call,
  ControlTopics,
  follow,
  type NodeReport,
  type Reply,
  type SchedulerNews,
  SILENCE_MS,
} from '../../messages/control.ts';
import { seal } from '../../messages/envelope.ts';
import type { Logger } from '../logger.ts';

/** Long enough for a busy machine; the call is then repeated directly, which the JobTracker treats as a duplicate. */
const REPLY_MS = 5000;

/** A relay's way to the JobTracker through Kafka and the daemon, and its knowledge of whether that way is open. */
export class BrokerRoute {
  readonly id = randomUUID();
  /** Rings at each beacon. */
  readonly bell = new Bell();
  readonly #topics: ControlTopics;
  readonly #log: Logger;
  readonly #clients: KafkaClient[];
  readonly #waiting = new Map<number, (reply: string | undefined) => void>();
  #sequence = 0;
  #beacon: Beacon | undefined;
  #heardAt = 0;
  #listening = false;
  #announced = false;

  constructor(kafka: KafkaOptions, clusterId: string, log: Logger, signal: AbortSignal) {
    this.#topics = new ControlTopics(clusterId);
    this.#log = log;
    // No patience: a call that cannot go at once goes directly instead.
    this.#clients = [0, 1, 2].map(() => new KafkaClient(kafka, 0));
    signal.addEventListener('abort', () => {
      for (const client of this.#clients) client.close();
    });
    void follow<Beacon>({
      kafka: this.#clients[1],
      partition: this.#topics.beacons,
      signal,
      onMessage: (beacon) => this.#hear(beacon),
      onState: (listening, error) => listening || this.#giveUp(messageOf(error)),
    });
    void follow<Reply>({
      kafka: this.#clients[2],
      partition: this.#topics.repliesTo(this.id),
      signal,
      onMessage: ({ relay, sequence, reply }) => (relay === this.id ? this.#waiting.get(sequence)?.(reply) : undefined),
      onState: (listening) => {
        this.#listening = listening;
      },
    });
  }

  get open(): boolean {
    if (this.#beacon && performance.now() - this.#heardAt > SILENCE_MS) this.#giveUp('the daemon has fallen silent');
    return this.#beacon !== undefined && this.#listening;
  }

  get news(): SchedulerNews | undefined {
    return this.open ? this.#beacon?.news : undefined;
  }

  /** The JobTracker's reply; undefined if it must be asked directly. */
  async call(header: Buffer, call: Buffer): Promise<Buffer | undefined> {
    if (!this.open) return undefined;
    const { epoch, clock } = this.#beacon as Beacon;
    const sequence = this.#sequence++;
    const bytes = { header: header.toString('base64'), call: call.toString('base64') };
    try {
      const reply = await withDeadline(REPLY_MS, undefined, async () => {
        const answered = new Promise<string | undefined>((resolve) => this.#waiting.set(sequence, resolve));
        await this.#send({ type: 'call', relay: this.id, sequence, epoch, clock, ...bytes });
        return answered;
      });
      return reply === undefined ? undefined : Buffer.from(reply, 'base64');
    } catch (error) {
      this.#giveUp(messageOf(error));
      return undefined;
    } finally {
      this.#waiting.delete(sequence);
    }
  }

  /** A report that is lost is replaced by the next. */
  async report(report: Omit<NodeReport, 'type' | 'relay'>): Promise<void> {
    if (this.open) await this.#send({ type: 'report', relay: this.id, ...report }).catch(() => {});
  }

  async #send(message: Call | NodeReport): Promise<void> {
    await this.#clients[0].append(this.#topics.inbox, seal(message));
  }

  #hear(beacon: Beacon): void {
    this.#beacon = beacon;
    this.#heardAt = performance.now();
    if (this.open && !this.#announced) this.#log.info('calls go through Kafka');
    this.#announced = this.open;
    this.bell.ring();
  }

  #giveUp(reason: string): void {
    this.#beacon = undefined;
    if (this.#announced)
      this.#log.warn({ reason }, 'calls go direct to the JobTracker until Kafka and the daemon are back');
    this.#announced = false;
  }
}
