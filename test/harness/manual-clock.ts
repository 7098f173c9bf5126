import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock } from '../../bridge/base/clock.ts';

/** Time that moves only when it is told to. */
export class ManualClock implements Clock {
  #now = 1_700_000_000_000;
  readonly #timers = new Set<{ at: number; callback(): void }>();

  now() {
    return this.#now;
  }

  monotonic() {
    return this.#now;
  }

  after(ms: number, callback: () => void) {
    const timer = { at: this.#now + ms, callback };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /** Fires the timers that fall due, in order, and lets what they start run on. */
  async advance(ms = 0) {
    const end = this.#now + ms;
    for (;;) {
      await nextTurn();
      const [next] = [...this.#timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
      this.#now = Math.max(this.#now, next?.at ?? end);
      if (!next) return;
      this.#timers.delete(next);
      next.callback();
    }
  }

  /** Moves on without firing anything, as for a process that is suspended. */
  skip(ms: number) {
    this.#now += ms;
  }

  /** Advances until `work` has settled, which it must within `limitMs`. */
  async run<T>(work: Promise<T>, limitMs = 600_000): Promise<T> {
    let settled = false;
    const settle = () => {
      settled = true;
    };
    work.then(settle, settle);
    await this.advance();
    for (let spent = 0; !settled; spent += 100) {
      if (spent > limitMs) throw new Error(`it had not ended after ${limitMs} ms`);
      await this.advance(100);
    }
    return work;
  }
}

/** Every wait on it is over at once. */
export class HurriedClock extends ManualClock {
  override after(ms: number, callback: () => void) {
    const cancel = super.after(ms, callback);
    void this.advance(ms);
    return cancel;
  }
}
