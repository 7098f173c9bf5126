import type { Clock } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import type { Logger } from '../base/logger.ts';
import { Notifier, pause, withDeadline } from '../base/waiting.ts';
import type { Inspector, Report } from '../diagnosis/inspector.ts';
import { NO_PROGRESS } from '../hadoop/progress.ts';
import type { JobRecord, JournalEntry, LiveStatus } from '../history/job-record.ts';
import { entriesOfReport } from '../history/reports.ts';

export interface WatchContext {
  clock: Clock;
  log: Logger;
  inspectorFor(record: JobRecord): Pick<Inspector, 'look'>;
}

interface Watched {
  record: JobRecord;
  changed: Notifier;
  note(entry: JournalEntry): void;
  live(): LiveStatus;
}

/** A client reports at least twice in this time. */
const CLIENT_SILENCE_MS = 12_000;
const LOOK_MS = 1500;
const AFTER_FAULT_MS = 15_000;
const COUNTERS_FRESH_MS = 3000;
const COUNTERS_WAIT_MS = 4000;
const SETTLING_MS = 60_000;
/** A daemon that was away for longer does not ask about every job that ended meanwhile. */
const RECENT_MS = 3_600_000;

/**
 * Keeps a record's counters, attempts and diagnosis up to date. The job's client reports them while it lives. Without
 * one, the daemon asks Hadoop's client itself, and no more often than it must.
 */
export class JobWatch {
  /** Hadoop's own figures, as last reported. */
  progress = NO_PROGRESS;
  countersAsked = 0;
  readonly #context: WatchContext;
  readonly #session: Watched;
  readonly #told = new Notifier();
  #inspector: Pick<Inspector, 'look'> | undefined;
  #clientUntil = 0;
  #nextLookAt = 0;
  #countersAt = Number.NEGATIVE_INFINITY;
  #countersWanted = false;
  #failuresSeen = 0;
  #isFinal: boolean;
  #looking: Promise<void> | undefined;
  #settling: Promise<void> | undefined;

  constructor(context: WatchContext, session: Watched) {
    this.#context = context;
    this.#session = session;
    const { counters, endedAt = Number.POSITIVE_INFINITY } = session.record;
    this.#isFinal = counters !== undefined || context.clock.now() - endedAt > RECENT_MS;
  }

  set hasClient(has: boolean) {
    this.#clientUntil = has ? this.#context.clock.monotonic() + CLIENT_SILENCE_MS : 0;
  }

  get hasClient(): boolean {
    return this.#context.clock.monotonic() < this.#clientUntil;
  }

  take(report: Report): void {
    const { record } = this.#session;
    for (const entry of entriesOfReport(report, record, this.#context.clock.now())) this.#session.note(entry);
    this.progress = report.progress ?? this.progress;
    // Those of a running job are not worth a line in the journal.
    if (report.counters && !report.end && !this.#isFinal) record.counters = report.counters;
    if (report.counters) this.#countersWanted = false;
    this.#isFinal ||= report.end !== undefined;
    this.#told.notify();
  }

  /** To be called every few seconds. The plugin says when something has failed; with none, a job of ours is polled. */
  tick(): void {
    const { record } = this.#session;
    const { informed, ended, failures } = this.#session.live();
    const isDue = informed ? failures > this.#failuresSeen : (record.run ?? record.description) !== undefined;
    if (ended || this.hasClient || this.#context.clock.monotonic() < this.#nextLookAt) return;
    if (isDue || this.#countersWanted) void this.#look();
  }

  /** Resolves once the record is as new as a reader may expect: with recent counters, or with all of an ended job's. */
  async refresh(): Promise<void> {
    const { clock } = this.#context;
    if (this.#session.record.state !== 'running') return this.settle();
    if (clock.monotonic() - this.#countersAt < COUNTERS_FRESH_MS) return;
    this.#countersWanted = true;
    this.#countersAt = clock.monotonic() + COUNTERS_WAIT_MS;
    this.countersAsked++;
    this.#session.changed.notify();
    this.tick();
    for (let waits = 0; this.#countersWanted && waits < 4; waits++) await this.#told.wait(COUNTERS_WAIT_MS / 4);
    this.#countersAt = clock.monotonic();
  }

  /** For a job that has ended: resolves when its last report is in, or cannot be had. It never fails. */
  settle(): Promise<void> {
    const { clock } = this.#context;
    const settle = async (signal: AbortSignal): Promise<void> => {
      while (!this.#isFinal && this.hasClient && !signal.aborted)
        await Promise.race([this.#told.wait(250), pause(250, signal, clock)]);
      // A look that was under way may be from before the end, and Hadoop's client can hear of that after its master.
      for (let looks = 0; !this.#isFinal && looks < 3 && !signal.aborted; looks++) {
        if (looks > 1) await pause(LOOK_MS, signal, clock);
        await this.#look();
      }
    };
    this.#settling ??=
      this.#session.record.state === 'unknown'
        ? Promise.resolve()
        : withDeadline(SETTLING_MS, undefined, settle, clock).catch(() => {});
    return this.#settling;
  }

  #look(): Promise<void> {
    const { clock, log, inspectorFor } = this.#context;
    const { record } = this.#session;
    const look = async (): Promise<void> => {
      const { failures, informed } = this.#session.live();
      try {
        this.#inspector ??= inspectorFor(record);
        // Where nothing announces the end, the last counters that were seen may be all that can be had.
        this.take(await this.#inspector.look(this.#countersWanted || !informed));
        this.#failuresSeen = failures;
        this.#nextLookAt = clock.monotonic() + LOOK_MS;
      } catch (error) {
        this.#countersWanted = false;
        this.#nextLookAt = clock.monotonic() + AFTER_FAULT_MS;
        log.warn({ job: record.job, reason: messageOf(error) }, "could not ask Hadoop's client about a job");
      }
    };
    this.#looking ??= look().finally(() => {
      this.#looking = undefined;
    });
    return this.#looking;
  }
}
