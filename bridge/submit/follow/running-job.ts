import { type Clock, systemClock } from '../../base/clock.ts';
import { hasCode } from '../../base/errors.ts';
import { Notifier } from '../../base/waiting.ts';
import type { JobRegistration } from '../../daemon-client/job-registration.ts';
import { statementsIn } from '../../diagnosis/causes/stack-trace.ts';
import { follow, type Sighting } from '../../diagnosis/follower.ts';
import { Inspector } from '../../diagnosis/inspector.ts';
import type { QueueState } from '../../diagnosis/remote-job.ts';
import { clientEnded } from '../../hadoop/client/link.ts';
import type { JobEnd } from '../../hadoop/master.ts';
import { furthest, type HadoopProgress } from '../../hadoop/progress.ts';
import { shownProgress } from '../../history/progress.ts';
import type { Diagnosis } from '../../job/outcome.ts';
import { keepTokens } from '../../shuffle/lifetime/job-token.ts';
import { announcementOf } from '../../shuffle/messages.ts';
import type { ShuffleWatch } from './shuffle-watch.ts';
import type { Submission } from './submission.ts';
import { claimFallback, verdictOn } from './verdict.ts';

export interface Ending {
  state: JobEnd;
  diagnosis: Diagnosis | undefined;
}

const FIRST_WAIT_NOTICE_MS = 4000;
/** What YARN's schedulers say of an application whose master they will not start yet. */
const HELD_BY_SCHEDULER = /Application is added to the scheduler and is not yet activated\..*/;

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

/** A job as its own client sees it: through Hadoop's client, the daemon and the commit log. */
export class RunningJob {
  readonly submission: Submission;
  readonly inspector: Inspector;
  readonly daemon: JobRegistration;
  /** Absent for a job on Hadoop's own shuffle. */
  readonly watch: ShuffleWatch | undefined;
  readonly #clock: Clock;
  readonly #changed = new Notifier();
  readonly #startedAt: number;
  #nextWaitNoticeMs = FIRST_WAIT_NOTICE_MS;
  #verdict: Diagnosis | undefined;
  #isKilled = false;

  constructor(submission: Submission, daemon: JobRegistration, watch: ShuffleWatch | undefined, clock = systemClock) {
    const { spec, job, shuffle, emit } = submission;
    const onDiagnosis = (attempt: string, { cause }: Diagnosis): void => {
      emit({ type: 'attempt-failed', attempt, cause });
      this.#changed.notify();
    };
    this.inspector = new Inspector(spec, job, shuffle?.keep !== undefined, onDiagnosis, clock);
    this.daemon = daemon;
    this.watch = watch;
    this.submission = submission;
    this.#clock = clock;
    this.#startedAt = clock.monotonic();
  }

  /** Throws if the master has forgotten the job, or is away for longer than the retry timeout. */
  async untilEnd(): Promise<Ending> {
    const { settings, signal, emit } = this.submission;
    const policy = {
      retryTimeoutMs: settings['retry.timeout.seconds'] * 1000,
      clock: this.#clock,
      worthRetrying: (error: unknown, elapsedMs: number) =>
        !hasCode(error, 'CLIENT_ENDED', 'NOT_FOUND') && !(signal?.aborted && elapsedMs > 0),
    };
    const stopListening = this.#listen();
    try {
      const { state } = await follow(this, policy, emit);
      const diagnosis = await this.inspector.explainEnd(this.daemon.live, this.#verdict, signal);
      const [killer] = statementsIn(this.inspector.status.reason ?? '');
      if (state === 'killed' && !diagnosis && !this.#isKilled && killer) emit({ type: 'notice', message: killer });
      return { state: this.#verdict && state !== 'succeeded' ? 'failed' : (state as JobEnd), diagnosis };
    } finally {
      stopListening();
    }
  }

  async look(isRetry: boolean): Promise<Sighting> {
    await this.#killIfDue();
    const { live } = this.daemon;
    await this.inspector.poll(live, isRetry);
    const { status } = this.inspector;
    if (status.end) return { state: status.end };
    const progress = live?.informed ? furthest(this.inspector.progress, live) : this.inspector.progress;
    await this.#explainWait(progress);
    return { state: 'running', progress: shownProgress(progress, this.watch?.progress) };
  }

  rest(): Promise<void> {
    return this.#changed.wait(this.inspector.pollMs, this.#clock);
  }

  /** To all that may have news before the next poll. Returns the way to stop. */
  #listen(): () => void {
    const { spec, facts, shuffle, storage, signal, emit } = this.submission;
    const listening = new AbortController();
    const wake = (): void => this.#changed.notify();
    signal?.addEventListener('abort', wake, { signal: listening.signal });
    if (!spec.otherCluster) {
      void this.daemon.listen(this.#changed, listening.signal);
      void this.daemon.keepReporting(this.inspector, this.#changed, listening.signal);
    }
    const warn = (message: string): void => emit({ type: 'warning', message });
    void this.watch?.follow(announcementOf(facts), wake, warn);
    const token = shuffle?.token;
    // The daemon renews it too, and tasks say so if it has run out.
    if (token) void keepTokens({ tokens: storage.kafka.tokens, needed: () => [token], onFault() {} }, listening.signal);
    return () => {
      listening.abort();
      this.watch?.close();
      wake();
    };
  }

  async #killIfDue(): Promise<void> {
    const { job, signal, hasLeft } = this.submission;
    if (this.#isKilled) return;
    if (hasLeft?.()) throw clientEnded();
    this.#verdict ??= this.watch && verdictOn(this.submission, this.watch, this.inspector.diagnoses);
    // Before the kill, so that whoever waits for the job by its id does not take that for its end.
    if (this.#verdict) claimFallback(this.submission, this.#verdict);
    if (!this.#verdict && !signal?.aborted) return;
    await job.kill();
    this.#isKilled = true;
  }

  async #explainWait({ map, reduce }: HadoopProgress): Promise<void> {
    const { job, facts, emit } = this.submission;
    const due = map === 0 ? 'map' : map === 1 && reduce === 0 && facts.reducers > 0 ? 'reduce' : undefined;
    const ageMs = this.#clock.monotonic() - this.#startedAt;
    if (!due || ageMs <= this.#nextWaitNoticeMs) return;
    this.#nextWaitNoticeMs = 3 * ageMs;
    const held = due === 'map' ? HELD_BY_SCHEDULER.exec(await job.reason())?.[0] : undefined;
    const message = held ? `Waiting: ${held}` : describeWait(await job.queue(), due);
    if (message) emit({ type: 'waiting', message });
  }
}
