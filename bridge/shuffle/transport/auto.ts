import { hasCode, messageOf } from '../../base/errors.ts';
import type { Location } from '../messages.ts';
import type { FramedSegment, Transport } from './transport.ts';

export interface AutoPolicy {
  maxPushedSegmentBytes: number;
  /** This attempt's share of what the job may put in Kafka. */
  budgetBytes: number;
  onRefusal(reason: string): void;
}

/**
 * Pushes small segments, since each pulled range costs the NameNode a call. It pulls large ones, and all of them
 * once the budget is spent or Kafka has turned one down.
 */
export class AutoTransport implements Transport {
  readonly #push: Transport;
  readonly #pull: Transport;
  readonly #policy: AutoPolicy;
  #budgetBytes: number;

  constructor(push: Transport, pull: Transport, policy: AutoPolicy) {
    this.#push = push;
    this.#pull = pull;
    this.#policy = policy;
    this.#budgetBytes = policy.budgetBytes;
  }

  async store(name: string, segments: FramedSegment[]): Promise<Location[]> {
    const locations = new Map<FramedSegment, Location>();
    const send = async (transport: Transport, chosen: FramedSegment[]): Promise<void> => {
      for (const [i, location] of (await transport.store(name, chosen)).entries()) locations.set(chosen[i], location);
    };
    try {
      await send(
        this.#push,
        segments.filter((segment) => this.#admit(segment)),
      );
    } catch (error) {
      if (!hasCode(error, 'REFUSED', 'UNREACHABLE')) throw error;
      this.#budgetBytes = 0;
      this.#policy.onRefusal(messageOf(error));
    }
    await send(
      this.#pull,
      segments.filter((segment) => !locations.has(segment)),
    );
    return segments.map((segment) => locations.get(segment) as Location);
  }

  load(bucket: number, location: Location): AsyncIterable<Buffer> {
    return ('offsets' in location ? this.#push : this.#pull).load(bucket, location);
  }

  #admit({ storedBytes }: FramedSegment): boolean {
    if (storedBytes > Math.min(this.#budgetBytes, this.#policy.maxPushedSegmentBytes)) return false;
    this.#budgetBytes -= storedBytes;
    return true;
  }
}
