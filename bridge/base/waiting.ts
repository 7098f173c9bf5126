import { type Clock, systemClock } from './clock.ts';
import { BridgeError } from './errors.ts';

/** Sleeps, and ends early without an error when `signal` aborts. */
export function pause(ms: number, signal?: AbortSignal, clock = systemClock): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const wake = (): void => {
      cancel();
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const cancel = clock.after(ms, wake);
    signal?.addEventListener('abort', wake);
  });
}

/**
 * Runs `work` until it settles, `ms` pass or `parent` aborts, even if it ignores its signal.
 * AbortSignal.any would do the linking, but on Node 20 it leaks into a long-lived parent.
 */
export function withDeadline<T>(
  ms: number,
  parent: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
  clock = systemClock,
): Promise<T> {
  if (parent?.aborted) return Promise.reject(parent.reason);
  const controller = new AbortController();
  const inherit = (): void => controller.abort(parent?.reason);
  const cancel = clock.after(ms, () => controller.abort(new BridgeError('UNREACHABLE', `no answer in ${ms / 1000} s`)));
  parent?.addEventListener('abort', inherit);
  return new Promise<T>((resolve, reject) => {
    controller.signal.addEventListener('abort', () => reject(controller.signal.reason));
    work(controller.signal).then(resolve, reject);
  }).finally(() => {
    cancel();
    parent?.removeEventListener('abort', inherit);
  });
}

/**
 * How long to rest when something has been failing for `failingMs`: about a quarter of that, so that a recovery is
 * noticed soon, and by chance more or less, so that those who failed together do not return together.
 */
export function backOff(failingMs: number, leastMs = 20, mostMs = 5000): number {
  return Math.min(Math.max(failingMs / 4, leastMs), mostMs) * (0.5 + Math.random());
}

export interface RetryPolicy {
  /** How long to keep trying, from the first failure. */
  retryTimeoutMs: number;
  signal?: AbortSignal;
  clock?: Clock;
  /** Decides from the error and the time spent so far. */
  worthRetrying?: (error: unknown, elapsedMs: number) => boolean;
}

/**
 * Repeats `attempt`, and throws the error of a try that began after the retry timeout. A process that was suspended
 * thus always tries once more.
 */
export async function retry<T>(policy: RetryPolicy, attempt: (tries: number) => Promise<T>): Promise<T> {
  const { clock = systemClock } = policy;
  let failingSince: number | undefined;
  for (let tries = 0; ; tries++) {
    const elapsed = failingSince === undefined ? 0 : clock.monotonic() - failingSince;
    try {
      return await attempt(tries);
    } catch (error) {
      failingSince ??= clock.monotonic();
      if (policy.signal?.aborted || elapsed >= policy.retryTimeoutMs) throw error;
      if (policy.worthRetrying?.(error, elapsed) === false) throw error;
      await pause(Math.min(backOff(elapsed), policy.retryTimeoutMs - elapsed), policy.signal, clock);
    }
  }
}

/** Polls until `check` holds; false if it still does not after `ms`. */
export async function until(ms: number, check: () => boolean | Promise<boolean>, everyMs = 50): Promise<boolean> {
  const deadline = performance.now() + ms;
  while (!(await check())) {
    if (performance.now() >= deadline) return false;
    await pause(everyMs);
  }
  return true;
}

export function succeeds(work: Promise<unknown>): Promise<boolean> {
  return work.then(
    () => true,
    () => false,
  );
}

/** Lets tasks sleep until another says that something changed. */
export class Notifier {
  readonly #sleepers = new Set<() => void>();

  notify(): void {
    for (const wake of [...this.#sleepers]) wake();
  }

  /** Resolves at the next notification, or after `ms`. */
  wait(ms: number, clock = systemClock): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        cancel();
        this.#sleepers.delete(wake);
        resolve();
      };
      const cancel = clock.after(ms, wake);
      this.#sleepers.add(wake);
    });
  }
}

/** Like Promise.all over `items.map(work)`, with at most `limit` under way. After an error it starts no more. */
export async function mapLimited<T, R>(
  items: readonly T[],
  limit: number,
  work: (item: T, index: number) => Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  let next = 0;
  const worker = async (): Promise<void> => {
    for (let i = next++; i < items.length; i = next++) results[i] = await work(items[i], i);
  };
  try {
    await Promise.all(Array.from({ length: Math.min(limit, items.length) }, worker));
  } finally {
    next = items.length;
  }
  return results;
}
