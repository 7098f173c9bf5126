import { BridgeError, hasCode, messageOf } from '../../base/errors.ts';
import type { Location } from '../messages.ts';
import type { BucketSegment, FramedSegment, Transport } from './transport.ts';

export interface AutoPolicy {
  maxPushedSegmentBytes: number;
  /** This attempt's share of what the job may put in Kafka. */
  budgetBytes: number;
  /** For how long Kafka's quota has held back writes. */
  throttledMs(): number;
  onRefusal(reason: string): void;
}

const MAX_THROTTLED_MS = 2000;

/**
 * Pushes small segments, since each pulled range costs the NameNode a call. It pulls large ones, and all of them
 * once the budget is spent or Kafka has turned one down or held it back. When HDFS will not take them, it pushes them all.
 */
export class AutoTransport implements Transport {
  readonly #push: Transport;
  readonly #pull: Transport;
  readonly #policy: AutoPolicy;
  #budgetBytes: number;
  #onlyPushes = false;

  constructor(push: Transport, pull: Transport, policy: AutoPolicy) {
    this.#push = push;
    this.#pull = pull;
    this.#policy = policy;
    this.#budgetBytes = policy.budgetBytes;
  }

  async store(name: string, segments: FramedSegment[]): Promise<Location[]> {
    const locations = new Map<FramedSegment, Location>();
    const send = async (transport: Transport, chosen: FramedSegment[], check?: () => void): Promise<void> => {
      const stored = await transport.store(name, chosen, check);
      for (const [i, location] of stored.entries()) locations.set(chosen[i], location);
    };
    const rest = (): FramedSegment[] => segments.filter((segment) => !locations.has(segment));
    if (!this.#onlyPushes) {
      const admitted = segments.filter((segment) => this.#admit(segment));
      await send(this.#push, admitted, () => this.#assertUnthrottled()).catch((error) => {
        if (!hasCode(error, 'REFUSED', 'UNREACHABLE')) throw error;
        this.#budgetBytes = 0;
        this.#policy.onRefusal(messageOf(error));
      });
      await send(this.#pull, rest()).catch((error) => {
        if (!hasCode(error, 'DISK_FULL', 'REFUSED', 'UNREACHABLE')) throw error;
        this.#onlyPushes = true;
        this.#policy.onRefusal(messageOf(error));
      });
    }
    await send(this.#push, rest());
    return segments.map((segment) => locations.get(segment) as Location);
  }

  load(bucket: number, location: Location): AsyncIterable<Buffer> {
    return ('offsets' in location ? this.#push : this.#pull).load(bucket, location);
  }

  async loadAll(wanted: BucketSegment[]): Promise<Buffer[][]> {
    const isPushed = ({ segment }: BucketSegment): boolean => 'offsets' in segment.location;
    const pushed = (await this.#push.loadAll(wanted.filter(isPushed))).values();
    const pulled = (await this.#pull.loadAll(wanted.filter((each) => !isPushed(each)))).values();
    return wanted.map((each) => (isPushed(each) ? pushed : pulled).next().value as Buffer[]);
  }

  #assertUnthrottled(): void {
    if (this.#policy.throttledMs() > MAX_THROTTLED_MS)
      throw new BridgeError('REFUSED', "Kafka's quota is holding this user's writes back.");
  }

  #admit({ storedBytes }: FramedSegment): boolean {
    if (storedBytes > Math.min(this.#budgetBytes, this.#policy.maxPushedSegmentBytes)) return false;
    this.#budgetBytes -= storedBytes;
    return true;
  }
}
