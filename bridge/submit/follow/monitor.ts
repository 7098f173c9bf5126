import { hasCode } from '../../base/errors.ts';
import { Notifier, retry, withDeadline } from '../../base/waiting.ts';
import type { Settings } from '../../config/schema.ts';
import type { Failures } from '../../diagnosis/failures.ts';
import type { JobStatus, QueueState, RemoteJob } from '../../diagnosis/remote-job.ts';
import { shownProgress } from '../../history/progress.ts';
import type { JobEvent } from '../../job/events.ts';
import type { DaemonClient } from './daemon-client.ts';
import type { ShuffleWatch } from './shuffle-watch.ts';

export interface MonitorParts {
  job: RemoteJob;
  failures: Failures;
  daemon: DaemonClient;
  /** Absent for a job on Hadoop's own shuffle. */
  watch: ShuffleWatch | undefined;
  reducers: number;
  settings: Settings;
  signal: AbortSignal | undefined;
  emit(event: JobEvent): void;
  onStatus?(status: JobStatus): void;
}

/** With the daemon reporting, the master is asked only in case the daemon is wrong. */
const SAFETY_POLL_MS = 30_000;
const FAILURE_POLL_MS = 3000;
const FIRST_WAIT_NOTICE_MS = 4000;
const LAST_DIAGNOSES_MS = 120_000;

/** Undefined if the job is not waiting: the stage that is due has a task running. */
function describeWait(queue: QueueState, stage: 'map' | 'reduce'): string | undefined {
  const { ahead, workers } = queue;
  const [launched, free] =
    stage === 'map' ? [queue.launchedMaps, queue.freeMapSlots] : [queue.launchedReduces, queue.freeReduceSlots];
  if (workers === 0) return 'Waiting for a worker: none is connected to the master.';
  const reasons = [
    ...(ahead > 0 ? [`number ${ahead + 1} in the queue`] : []),
    ...(free <= 0 ? [`no free slot for a ${stage} task`] : []),
  ];
  return launched === 0 && reasons.length > 0 ? `Waiting: ${reasons.join(', and ')}.` : undefined;
}

/** Follows a submitted job to its end, through the daemon where there is one and by asking the master where not. */
export class Monitor {
  readonly changed = new Notifier();
  readonly #parts: MonitorParts;
  readonly #startedAt = performance.now();
  #status: JobStatus = { map: 0, reduce: 0 };
  #polledAt = performance.now();
  #failuresCheckedAt = performance.now();
  #failuresSeen = 0;
  #nextWaitNoticeMs = FIRST_WAIT_NOTICE_MS;
  #shown = '';

  constructor(parts: MonitorParts) {
    this.#parts = parts;
  }

  /** `shouldKill` is asked at every turn. Throws if the master is away for longer than the retry timeout. */
  async untilEnd(shouldKill: () => boolean): Promise<JobStatus> {
    const { job, daemon, failures, settings, signal } = this.#parts;
    const policy = {
      retryTimeoutMs: settings['retry.timeout.seconds'] * 1000,
      worthRetrying: (error: unknown, elapsedMs: number) =>
        !hasCode(error, 'CLIENT_ENDED', 'NOT_FOUND') && !(signal?.aborted && elapsedMs > 0),
    };
    for (let killed = false; !this.#status.end; ) {
      await retry(policy, async (tries) => {
        if (!killed && shouldKill()) killed = await job.kill().then(() => true);
        await this.#look(tries > 0);
      });
      if (!this.#status.end) await this.changed.wait(this.#pollMs());
    }
    if (this.#status.end !== 'succeeded' || !daemon.live?.informed || daemon.live.failures > 0) {
      // Whoever has interrupted a job is not waiting to hear why its attempts failed.
      await withDeadline(LAST_DIAGNOSES_MS, signal, () => failures.check()).catch(() => {});
    }
    return this.#status;
  }

  /** Quick while the job is young, so that a short job is not kept waiting, and never quicker than it is worth. */
  #pollMs(): number {
    return Math.min(1000, Math.max(100, (performance.now() - this.#startedAt) / 40));
  }

  async #look(mustAsk: boolean): Promise<void> {
    const { job, daemon } = this.#parts;
    const now = performance.now();
    const live = daemon.live?.informed ? daemon.live : undefined;
    const pollMs = daemon.live?.ended ? 0 : live ? SAFETY_POLL_MS : this.#pollMs() - 5;
    if (mustAsk || now - this.#polledAt >= pollMs) {
      this.#polledAt = now;
      this.#status = await job.status();
    }
    if (live ? live.failures > this.#failuresSeen : now - this.#failuresCheckedAt > FAILURE_POLL_MS) {
      this.#failuresSeen = live?.failures ?? 0;
      this.#failuresCheckedAt = now;
      void this.#parts.failures.check();
    }
    const map = Math.max(this.#status.map, live?.map ?? 0);
    const reduce = Math.max(this.#status.reduce, live?.reduce ?? 0);
    this.#showProgress(map, reduce);
    if (!this.#status.end) this.#parts.onStatus?.(this.#status);
    const due = map === 0 ? 'map' : map === 1 && reduce === 0 && this.#parts.reducers > 0 ? 'reduce' : undefined;
    if (due && !this.#status.end && now - this.#startedAt > this.#nextWaitNoticeMs) {
      this.#nextWaitNoticeMs = 3 * (now - this.#startedAt);
      const message = describeWait(await job.queue(), due);
      if (message) this.#parts.emit({ type: 'waiting', message });
    }
  }

  #showProgress(map: number, hadoopReduce: number): void {
    const succeeded = this.#status.end === 'succeeded';
    // Hadoop counts every task of a failed job as complete.
    if (this.#status.end && !succeeded) return;
    const progress = succeeded
      ? { map: 1, shuffle: 1, reduce: 1 }
      : shownProgress(map, hadoopReduce, this.#parts.watch?.progress);
    const shown = Object.values(progress)
      .map((fraction) => Math.round(fraction * 100))
      .join();
    if (shown !== this.#shown) this.#parts.emit({ type: 'progress', ...progress });
    this.#shown = shown;
  }
}
