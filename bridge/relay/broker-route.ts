import { randomUUID } from 'node:crypto';
import type { Clock } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import { KeyPair } from '../base/key-pair.ts';
import type { Logger } from '../base/logger.ts';
import { MIB } from '../base/units.ts';
import { backOff, Notifier, withDeadline } from '../base/waiting.ts';
import { CallEncryption } from '../control/call-encryption.ts';
import {
  BEACON_MS,
  type Beacon,
  type Call,
  type CarriedCall,
  type Exchange,
  gapMs,
  HEARTBEATS_PER_SECOND,
  type NodeReport,
  type Reply,
  type SchedulerNews,
  SILENCE_MS,
} from '../control/messages.ts';
import { ControlTopics, follow, intact, offsetAfter } from '../control/topics.ts';
import { encodeMessage } from '../kafka/envelope.ts';
import type { Connect, MessageLog } from '../kafka/log.ts';

/** Long enough for a busy machine; the call is then repeated directly, which the JobTracker treats as a duplicate. */
const REPLY_MS = 5000;
const POLL_MS = 1000;
const LONGEST_REST_MS = 300_000;

/** The limits of a pause between two reads of beacons. Kafka keeps one for a minute. */
const BEACON_GAP_MS = { least: 100, most: 20_000 };

/** The jitter also makes the trackers of a large cluster hear of work in turn. A small cluster does not wait at all. */
function restAfter({ news }: Beacon): number {
  const gap = gapMs(news, HEARTBEATS_PER_SECOND);
  return gap > BEACON_GAP_MS.least ? backOff(0, gap, BEACON_GAP_MS.most) : 0;
}

export interface RouteParts {
  connect: Connect;
  clock: Clock;
  clusterId: string;
  log: Logger;
  signal: AbortSignal;
}

/** A relay's way to the JobTracker through Kafka and the daemon, and its knowledge of whether that way is open. */
export class BrokerRoute {
  readonly id = randomUUID();
  readonly beaconHeard = new Notifier();
  readonly #topics: ControlTopics;
  readonly #parts: RouteParts;
  readonly #kafka: MessageLog;
  readonly #encryption = new CallEncryption(new KeyPair());
  #turn: Promise<unknown> = Promise.resolve();
  #sequence = 0;
  #beacon: Beacon | undefined;
  #heardAt = 0;
  #restMs = 0;
  /** How far the daemon's clock is ahead of this one, by the last beacon that was fresh. */
  #clockOffset = Number.NEGATIVE_INFINITY;
  /** Calls that have failed in a row, and the daemon whose beacons count for nothing for a while. */
  #failures = 0;
  #ignored = { daemonId: '', until: 0 };

  /** It is closed until `listen` has brought it a beacon. */
  constructor(parts: RouteParts) {
    this.#parts = parts;
    this.#topics = new ControlTopics(parts.clusterId);
    // No retries: a call that cannot go at once goes directly instead.
    this.#kafka = parts.connect(0);
    parts.signal.addEventListener('abort', () => this.#kafka.close());
  }

  /** Reads the daemon's beacons until the signal aborts. */
  listen(): void {
    const { connect, clock, signal } = this.#parts;
    const kafka = connect(0);
    signal.addEventListener('abort', () => kafka.close());
    void follow<Beacon>({
      kafka,
      clock,
      signal,
      partition: this.#topics.beacons,
      onMessage: (beacon) => this.#onBeacon(beacon),
      restMs: () => this.#restMs,
      onState: (listening, error) => {
        if (!listening) this.#giveUp(messageOf(error));
      },
    });
  }

  get open(): boolean {
    if (this.#beacon && this.#parts.clock.monotonic() - this.#heardAt > this.#restMs + SILENCE_MS)
      this.#giveUp('the daemon has fallen silent');
    return this.#beacon !== undefined;
  }

  get news(): SchedulerNews | undefined {
    return this.open ? this.#beacon?.news : undefined;
  }

  /** The JobTracker's reply; undefined if it must be asked directly. Calls take turns, since they share a connection. */
  call(header: Buffer, call: Buffer): Promise<Buffer | undefined> {
    const reply = this.#turn.then(async () => {
      if (!this.open) return undefined;
      const { daemonId } = this.#beacon as Beacon;
      const { clock } = this.#parts;
      try {
        const answer = await withDeadline(REPLY_MS, undefined, (signal) => this.#exchange(header, call, signal), clock);
        this.#failures = 0;
        return answer;
      } catch (error) {
        // A daemon that sends beacons and answers nothing must not cost call after call its whole wait.
        const restMs = backOff(0, Math.min(REPLY_MS * 2 ** this.#failures++, LONGEST_REST_MS), LONGEST_REST_MS);
        this.#ignored = { daemonId, until: clock.monotonic() + restMs };
        this.#giveUp(messageOf(error));
        return undefined;
      }
    });
    this.#turn = reply;
    return reply;
  }

  /** A report that is lost is replaced by the next. */
  async report(report: Omit<NodeReport, 'type' | 'relay'>): Promise<void> {
    if (this.open) await this.#send({ type: 'report', relay: this.id, ...report }).catch(() => {});
  }

  /** Tells the daemon of a heartbeat that has gone direct. It may be lost. */
  copyToDaemon(header: Buffer, call: Buffer, reply: Buffer): void {
    if (!this.open) return;
    const send = async (): Promise<void> =>
      this.#send({ type: 'exchange', ...this.#carried(header, call), reply: reply.toString('base64') });
    send().catch(() => {});
  }

  #carried(header: Buffer, call: Buffer): CarriedCall & Pick<Call, 'header'> {
    return { header: header.toString('base64'), ...this.#encryption.encrypt(call, (this.#beacon as Beacon).key) };
  }

  /** Many relays share a partition of replies, so each reads it only while it waits for one of its own. */
  async #exchange(header: Buffer, call: Buffer, signal: AbortSignal): Promise<Buffer | undefined> {
    const { daemonId } = this.#beacon as Beacon;
    const clock = Math.round(this.#parts.clock.monotonic() + this.#clockOffset);
    const sequence = this.#sequence++;
    const replies = this.#topics.repliesTo(this.id);
    const bytes = this.#carried(header, call);
    let offset = await this.#kafka.endOffset(replies);
    signal.throwIfAborted();
    await this.#send({ type: 'call', relay: this.id, sequence, daemonId, clock, ...bytes });
    for (;;) {
      signal.throwIfAborted();
      const records = await this.#kafka.read(replies, offset, MIB, POLL_MS);
      offset = offsetAfter(records, offset);
      const own = intact<Reply>(records).find((reply) => reply.relay === this.id && reply.sequence === sequence);
      if (own) return own.reply === undefined ? undefined : Buffer.from(own.reply, 'base64');
    }
  }

  async #send(message: Call | Exchange | NodeReport): Promise<void> {
    await this.#kafka.append(this.#topics.inbox, encodeMessage(message));
  }

  #onBeacon(beacon: Beacon): void {
    if (beacon.daemonId !== this.#beacon?.daemonId) this.#clockOffset = Number.NEGATIVE_INFINITY;
    const clockOffset = beacon.clock - this.#parts.clock.monotonic();
    const isOld = this.#clockOffset - clockOffset > 2 * BEACON_MS;
    if (!isOld) this.#clockOffset = clockOffset;
    // Kafka ends an answer where a file of its log ends, so a newer beacon may be there already.
    this.#restMs = isOld ? 0 : restAfter(beacon);
    if (beacon.daemonId === this.#ignored.daemonId && this.#parts.clock.monotonic() < this.#ignored.until) return;
    if (!this.#beacon) this.#parts.log.info('calls go through Kafka');
    this.#beacon = beacon;
    this.#heardAt = this.#parts.clock.monotonic();
    this.beaconHeard.notify();
  }

  #giveUp(reason: string): void {
    if (this.#beacon)
      this.#parts.log.warn({ reason }, 'calls go direct to the JobTracker until Kafka and the daemon are back');
    this.#beacon = undefined;
  }
}
