import { loadavg } from 'node:os';
import { activeThreads } from '../../test/harness/meter.ts';

export const LOAD_MINUTES = [1, 5, 15];
const SAMPLE_MS = 100;
const SAMPLES_PER_POINT = 10;

export interface LoadPoint {
  second: number;
  /** For each of LOAD_MINUTES, as a machine that had been idle would show them. */
  fromIdle: number[];
  /** The kernel's own, which still remember whatever ran before. */
  kernel: number[];
}

/** Follows the load averages during `work`, with the kernel's formula but from zero, so that runs can be compared. */
export async function recordLoad(work: () => Promise<unknown>): Promise<LoadPoint[]> {
  const started = performance.now();
  const points: LoadPoint[] = [];
  let fromIdle = LOAD_MINUTES.map(() => 0);
  let sampledAt = started;
  let samples = 0;
  const point = (): LoadPoint => ({ second: (sampledAt - started) / 1000, fromIdle, kernel: loadavg() });
  points.push(point());
  const timer = setInterval(() => {
    const [now, active] = [performance.now(), activeThreads()];
    fromIdle = fromIdle.map(
      (load, i) => active + (load - active) * Math.exp((sampledAt - now) / 60_000 / LOAD_MINUTES[i]),
    );
    sampledAt = now;
    if (++samples % SAMPLES_PER_POINT === 0) points.push(point());
  }, SAMPLE_MS);
  try {
    await work();
    return [...points, point()];
  } finally {
    clearInterval(timer);
  }
}
