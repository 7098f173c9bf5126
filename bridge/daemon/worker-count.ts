import type { Clock } from '../base/clock.ts';
import type { Master } from '../hadoop/master.ts';

const FRESH_MS = 5000;

/** The master's count of its workers. It is asked only while somebody is looking, and nobody waits for the answer. */
export class WorkerCount {
  readonly #master: Pick<Master, 'countWorkers'>;
  readonly #clock: Clock;
  #count: number | undefined;
  #nextAt = 0;

  constructor(master: Pick<Master, 'countWorkers'>, clock: Clock) {
    this.#master = master;
    this.#clock = clock;
  }

  /** Undefined until the master has answered, and while it does not. */
  read(): number | undefined {
    if (this.#clock.monotonic() >= this.#nextAt) void this.#ask();
    return this.#count;
  }

  async #ask(): Promise<void> {
    this.#nextAt = Number.POSITIVE_INFINITY;
    this.#count = await this.#master.countWorkers().catch(() => undefined);
    this.#nextAt = this.#clock.monotonic() + FRESH_MS;
  }
}
