import type { Clock } from '../base/clock.ts';

const FRESH_MS = 3000;

/** A service's last answer to one question. It is asked only while somebody is looking. */
export class Probe<T> {
  readonly #ask: () => Promise<T>;
  readonly #clock: Clock;
  #answer: T | undefined;
  #asking: Promise<void> | undefined;
  #nextAt = 0;

  constructor(ask: () => Promise<T>, clock: Clock) {
    this.#ask = ask;
    this.#clock = clock;
  }

  /** Undefined until the service has answered, and while it does not. Nobody waits for a newer answer. */
  read(): T | undefined {
    void this.refresh();
    return this.#answer;
  }

  /** Resolves once the answer is a recent one. It never fails. */
  async refresh(): Promise<void> {
    if (this.#clock.monotonic() < this.#nextAt) return;
    this.#asking ??= this.#ask()
      .catch(() => undefined)
      .then((answer) => {
        this.#answer = answer;
        this.#nextAt = this.#clock.monotonic() + FRESH_MS;
        this.#asking = undefined;
      });
    await this.#asking;
  }
}
