import { setTimeout as delay } from 'node:timers/promises';
import { BridgeError } from './errors.ts';

/** Sleeps, and ends early without an error when `signal` aborts. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await delay(ms, undefined, { signal }).catch(() => {});
}

/**
 * Runs `work` until it settles, `ms` pass or `parent` aborts, even if it ignores its signal.
 * AbortSignal.any would do the linking, but on Node 20 it leaks into a long-lived parent.
 */
export function withDeadline<T>(
  ms: number,
  parent: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  if (parent?.aborted) return Promise.reject(parent.reason);
  const controller = new AbortController();
  const inherit = (): void => controller.abort(parent?.reason);
  const timer = setTimeout(() => controller.abort(new BridgeError('UNREACHABLE', `no answer in ${ms / 1000} s`)), ms);
  parent?.addEventListener('abort', inherit);
  return new Promise<T>((resolve, reject) => {
    controller.signal.addEventListener('abort', () => reject(controller.signal.reason));
    work(controller.signal).then(resolve, reject);
  }).finally(() => {
    clearTimeout(timer);
    parent?.removeEventListener('abort', inherit);
  });
}

export interface RetryPolicy {
  /** How long to keep trying. */
  retryTimeoutMs: number;
  signal?: AbortSignal;
  /** Decides from the error and the time spent so far. */
  worthRetrying?: (error: unknown, elapsedMs: number) => boolean;
}

/** Repeats `attempt` with a growing pause, and throws its last error once the retry timeout has passed. */
export async function retry<T>(policy: RetryPolicy, attempt: (tries: number) => Promise<T>): Promise<T> {
  const started = performance.now();
  for (let tries = 0; ; tries++) {
    try {
      return await attempt(tries);
    } catch (error) {
      const elapsed = performance.now() - started;
      if (policy.signal?.aborted || elapsed >= policy.retryTimeoutMs) throw error;
      if (policy.worthRetrying?.(error, elapsed) === false) throw error;
      await pause(Math.min(20 * 1.5 ** tries, 1000), policy.signal);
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

/** Lets tasks sleep until another says that something changed. */
export class Notifier {
  readonly #sleepers = new Set<() => void>();

  notify(): void {
    for (const wake of [...this.#sleepers]) wake();
  }

  /** Resolves at the next notification, or after `ms`. */
  wait(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, ms);
      this.#sleepers.add(wake);
    });
  }
}

/** Like Promise.all over `items.map(work)`, with at most `limit` under way. */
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
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, worker));
  return results;
}
