import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { BridgeError } from '../base/errors.ts';
import { backOff, Notifier, pause, until } from '../base/waiting.ts';
import { BEACON_MS, type Beacon, gapMs, type SchedulerNews, SILENCE_MS } from '../control/messages.ts';
import { type ControlTopics, follow, intact } from '../control/topics.ts';
import { encodeMessage } from '../kafka/envelope.ts';
import type { Connect, MessageLog } from '../kafka/log.ts';

/** Every relay is sent every beacon, so in a large cluster changes wait for each other. */
const READS_PER_SECOND = 1000;

/** Sends the daemon's beacons, and watches for those of another daemon of the same cluster. */
export class BeaconPublisher {
  readonly daemonId = randomUUID();
  readonly #startedAt = Date.now();
  readonly #topics: ControlTopics;
  readonly #publicKey: string;
  readonly #writer: MessageLog;
  readonly #reader: MessageLog;
  readonly #woken = new Notifier();
  #changed = false;
  #sentAt = Number.NEGATIVE_INFINITY;

  constructor(connect: Connect, topics: ControlTopics, publicKey: string) {
    this.#publicKey = publicKey;
    this.#topics = topics;
    this.#writer = connect(2000);
    this.#reader = connect(0);
  }

  /** Whether Kafka has taken a beacon lately. */
  get publishing(): boolean {
    return performance.now() - this.#sentAt < SILENCE_MS;
  }

  /** Sees to the control topics, and refuses to go on if another daemon is sending on them. */
  async claim(): Promise<void> {
    const { beacons } = this.#topics;
    await this.#topics.ensure(this.#writer);
    const end = await this.#writer.endOffset(beacons);
    const [last] = end > 0 ? await this.#writer.read(beacons, end - 1, 1, 0).catch(() => []) : [];
    const [beacon] = last ? intact<Beacon>([last]) : [];
    if (!beacon || Date.now() - beacon.clock > SILENCE_MS) return;
    if (await until(2 * BEACON_MS, async () => (await this.#writer.endOffset(beacons)) > end, 100))
      throw otherDaemonError(beacon);
  }

  /** Sends a beacon at once. */
  publishNow(): void {
    this.#changed = true;
    this.#woken.notify();
  }

  /** Rejects if an older daemon turns up, as it may when two start together or a partition heals. */
  async run(news: () => SchedulerNews | undefined, ready: () => boolean, signal: AbortSignal): Promise<void> {
    const otherDaemon = new Promise<never>((_, reject) => {
      void follow<Beacon>({
        kafka: this.#reader,
        partition: this.#topics.beacons,
        signal,
        onState: () => {},
        onMessage: (other) => {
          if ((other.startedAt - this.#startedAt || other.daemonId.localeCompare(this.daemonId)) < 0)
            reject(otherDaemonError(other));
        },
      });
    });
    await Promise.race([otherDaemon, this.#send(news, ready, signal)]);
  }

  close(): void {
    this.#writer.close();
    this.#reader.close();
    this.#woken.notify();
  }

  async #send(news: () => SchedulerNews | undefined, ready: () => boolean, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      this.#changed = false;
      const identity = { daemonId: this.daemonId, startedAt: this.#startedAt, host: hostname(), key: this.#publicKey };
      try {
        if (ready()) {
          const beacon: Beacon = { type: 'beacon', ...identity, clock: Date.now(), news: news() };
          await this.#writer.append(this.#topics.beacons, encodeMessage(beacon));
          this.#sentAt = performance.now();
        }
      } catch {
        // The topics are gone if Kafka has come back empty.
        await this.#topics.ensure(this.#writer).catch(() => pause(backOff(0, BEACON_MS), signal));
      }
      const restMs = Math.min(BEACON_MS, gapMs(news(), READS_PER_SECOND));
      await pause(restMs, signal);
      if (!this.#changed) await this.#woken.wait(BEACON_MS - restMs);
    }
  }
}

function otherDaemonError({ host }: Beacon): BridgeError {
  return new BridgeError(
    'REFUSED',
    `Another daemon already serves this cluster, on ${host}. Stop it first, or use it.`,
  );
}
