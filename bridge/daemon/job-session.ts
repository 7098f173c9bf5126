import type { SecretKey } from '../base/encryption.ts';
import { messageOf } from '../base/errors.ts';
import { sum } from '../base/units.ts';
import { backOff, Notifier, pause } from '../base/waiting.ts';
import type { JobDescription } from '../diagnosis/description.ts';
import type { AttemptId } from '../hadoop/ids.ts';
import type { AttemptState, JobState, Master } from '../hadoop/master.ts';
import { furthest, NO_PROGRESS } from '../hadoop/progress.ts';
import {
  applyEntry,
  HEAT_COLUMNS,
  type JobFacts,
  type JobRecord,
  type JournalEntry,
  type LiveStatus,
  lastSignOfLife,
  type ShownStatus,
  taskCount,
} from '../history/job-record.ts';
import type { Journal, JournalWriter } from '../history/journal.ts';
import { shownProgress } from '../history/progress.ts';
import { placedKeys } from '../history/skew.ts';
import { shuffleProgressOf } from '../history/views.ts';
import type { Connect, MessageLog } from '../kafka/log.ts';
import { reducerSizes } from '../shuffle/commit/balance.ts';
import { CommitLog } from '../shuffle/commit/commit-log.ts';
import { bucketSizes, isLoss } from '../shuffle/commit/indexes.ts';
import type { Cleaner } from '../shuffle/lifetime/cleaner.ts';
import type { ShuffleStorage } from '../shuffle/lifetime/storage.ts';
import type { Shuffle, ShuffleMessage, Submitted, Tag } from '../shuffle/messages.ts';
import { JobWatch, type WatchContext } from './job-watch.ts';
import type { Metrics } from './metrics.ts';
import type { PluginLink } from './plugin-link.ts';
import type { JobNews } from './plugin-protocol.ts';
import { TaskSessions } from './task-sessions.ts';

export interface SessionContext extends WatchContext {
  connect: Connect;
  storage: ShuffleStorage;
  cleaner: Cleaner;
  journal: Journal;
  master: Master;
  plugin: Pick<PluginLink, 'news' | 'offerTag'>;
  metrics: Metrics;
  /** When a job has ended, by Hadoop. */
  endOf(job: string): Promise<number | undefined>;
}

const KAFKA_RETRY_TIMEOUT_MS = 5000;
/** A job that was seen running so lately has ended just now. */
const WATCHED_MS = 5000;
const UNREADABLE = 'skipped records in a commit log that are foreign, damaged or from a later release';

/** Bytes by partition, summed over so many even ranges. */
function inRanges(sizes: number[], count: number): number[] {
  const ranges = new Array<number>(count).fill(0);
  for (const [i, size] of sizes.entries()) ranges[Math.floor((i * count) / sizes.length)] += size;
  return ranges;
}

/** The daemon's session for one job: it follows the commit log, feeds the JobTracker, journals, and cleans up. */
export class JobSession {
  readonly record: JobRecord;
  readonly tasks = new TaskSessions();
  /** Notified at each change that a client may want to see. */
  readonly changed = new Notifier();
  readonly watch: JobWatch;
  readonly #context: SessionContext;
  readonly #journal: JournalWriter;
  #news: JobNews | undefined;
  #reading: AbortController | undefined;
  #ending: Promise<void> | undefined;
  #failingSince: number | undefined;
  #closed = false;
  #seenRunningAt = Number.NEGATIVE_INFINITY;
  /** Apart from the record, so that it is never stored, and nothing is written with it. */
  #key: SecretKey | undefined;

  constructor(context: SessionContext, record: JobRecord, journal: JournalWriter) {
    this.#context = context;
    this.record = record;
    this.#journal = journal;
    this.watch = new JobWatch(context, this);
    this.followLog();
  }

  get tagsQueued(): number {
    return Object.values(this.record.tags).filter((tag) => tag.acknowledgedAt === undefined).length;
  }

  get storedBytes(): number {
    return sum(Object.values(this.record.tags).map(({ pushedBytes, pulledBytes }) => pushedBytes + pulledBytes));
  }

  live(): LiveStatus {
    const { maps, state } = this.record;
    const reducers = taskCount(this.record, false);
    return {
      informed: this.#context.plugin.news !== undefined && this.#news !== undefined,
      ended: state !== 'running',
      ...furthest(this.#news ?? NO_PROGRESS, this.watch.progress, this.tasks.progress(maps, reducers)),
      failures: this.#news?.failures ?? 0,
      countersAsked: this.watch.countersAsked,
    };
  }

  /** With the figures that the job's client shows, in place of Hadoop's. */
  shown(): ShownStatus {
    const { informed, ended, failures, ...hadoops } = this.live();
    return { informed, ended, failures, ...shownProgress(hadoops, shuffleProgressOf(this.record)) };
  }

  /** Records a persistent message. A full disk costs the journal its entry, never the job its course. */
  note(entry: JournalEntry): void {
    if (this.#closed) return;
    this.#context.metrics.observe(entry, this.record);
    applyEntry(this.record, entry);
    try {
      this.#journal.append(entry);
    } catch (error) {
      this.#context.log.error(
        { job: this.record.job, reason: messageOf(error) },
        'cannot write the journal; free some disk space',
      );
    }
    this.changed.notify();
  }

  describe(facts: JobFacts): void {
    const changed = Object.entries(facts).some(([name, value]) => this.record[name as keyof JobFacts] !== value);
    if (changed) this.note({ type: 'job', at: this.#context.clock.now(), facts });
  }

  seenRunning(): void {
    this.#seenRunningAt = this.#context.clock.monotonic();
  }

  onJobNews(news: JobNews): void {
    this.#news = news;
    this.#describeBy(news);
    this.changed.notify();
  }

  onTaskStatus(id: AttemptId, attempt: string, host: string, state: AttemptState, progress: number): void {
    // Set-up and clean-up tasks are numbered after the real ones.
    const count = taskCount(this.record, id.isMap);
    if (this.record.state !== 'running' || (this.record.user !== '' && id.number >= count)) return;
    if (this.tasks.update(id, attempt, state, progress)) {
      this.#context.metrics.count('general');
      this.note({ type: 'attempt', at: this.#context.clock.now(), attempt, host, state });
    }
    this.changed.notify();
  }

  attachShuffle(shuffle: Shuffle): void {
    if (this.record.run) return;
    this.note({ type: 'run', at: this.#context.clock.now(), run: shuffle });
    if (this.#news) this.#describeBy(this.#news);
    this.followLog();
  }

  /** The fingerprints of its secrets stay in memory. A client that registers again after a restart brings them back. */
  noteDescription(description: JobDescription): void {
    const at = this.#context.clock.now();
    if (!this.record.description)
      this.note({ type: 'description', at, description: { ...description, secrets: undefined } });
    this.record.description &&= { ...this.record.description, secrets: description.secrets };
  }

  /** With the job's key the commit log gives its heavy keys too, and not only outlines. */
  unlock(key: SecretKey): void {
    if (this.#key) return;
    this.#key = key;
    if (!this.#ending) this.followLog();
  }

  /** Starts over from the top of the log. What is already recorded is skipped; tags still owed to the JobTracker are not. */
  followLog(): void {
    const { run: shuffle, state } = this.record;
    const { clock } = this.#context;
    if (!shuffle || state !== 'running') return;
    this.#withLog(shuffle, async (log, kafka, signal) => {
      while (!signal.aborted) {
        const messages = await log.next(10_000);
        this.#failingSince = undefined;
        for (const message of messages) await this.#take(message, shuffle, log, kafka);
      }
    }).catch(async () => {
      // Even a topic that has gone may come back, since tasks make it again.
      this.#failingSince ??= clock.monotonic();
      await pause(backOff(clock.monotonic() - this.#failingSince, 500, 15_000), undefined, clock);
      if (!this.#closed) this.followLog();
    });
  }

  /** Reads what is left in the log, has the shuffle removed, and records both. Safe to repeat. */
  end(state: Exclude<JobState, 'running'>): Promise<void> {
    this.#ending ??= this.#end(state).catch((error) => {
      this.#ending = undefined;
      throw error;
    });
    return this.#ending;
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#reading?.abort();
    this.#journal.close();
    this.changed.notify();
  }

  /** The JobTracker counts tasks. Only the job's client and its shuffle know of more partitions than that. */
  #describeBy({ job, name, user, maps, reducers: tasks }: JobNews): void {
    const { run, reducers, reduceTasks } = this.record;
    const partitions = run?.reducers ?? reducers;
    const isGrouped = reduceTasks !== undefined || (run !== undefined && tasks > 0 && tasks < partitions);
    const reducing = isGrouped ? { reducers: partitions, reduceTasks: tasks } : { reducers: tasks };
    this.describe({ job, name, user, maps, ...reducing });
  }

  /** For a job that no client has registered. */
  #takeGroups(submitted: Submitted, shuffle: Shuffle): void {
    const { job, name, user, maps, splits = submitted.splits, reduceTasks = submitted.reduceTasks } = this.record;
    const reducers = reduceTasks ? shuffle.reducers : this.record.reducers;
    if (submitted.job === job) this.describe({ job, name, user, maps, reducers, splits, reduceTasks });
  }

  async #end(state: Exclude<JobState, 'running'>): Promise<void> {
    const { run: shuffle } = this.record;
    if (this.record.state === 'running') {
      const { clock, endOf } = this.#context;
      const now = clock.now();
      const wasWatched = clock.monotonic() - this.#seenRunningAt < WATCHED_MS;
      if (shuffle) {
        await this.#withLog(shuffle, async (log, kafka) => {
          for await (const message of log.backlog()) await this.#take(message, shuffle, log, kafka);
          if (log.skipped > 0) this.#context.log.warn({ job: this.record.job, records: log.skipped }, UNREADABLE);
        }).catch(() => {});
      }
      const hadoops = wasWatched ? now : await endOf(this.record.job).catch(() => undefined);
      this.note({ type: 'ended', at: Math.min(now, Math.max(hadoops ?? 0, lastSignOfLife(this.record))), state });
    }
    if (!shuffle || (await this.#context.cleaner.clean(shuffle)))
      this.note({ type: 'cleaned', at: this.#context.clock.now() });
  }

  /** One reader at a time: a new one stops the last, whose errors then no longer matter. */
  async #withLog(
    shuffle: Shuffle,
    read: (log: CommitLog, kafka: MessageLog, signal: AbortSignal) => Promise<void>,
  ): Promise<void> {
    this.#reading?.abort();
    this.#reading = new AbortController();
    const { signal } = this.#reading;
    const kafka = this.#context.connect(KAFKA_RETRY_TIMEOUT_MS);
    signal.addEventListener('abort', () => kafka.close());
    try {
      await read(new CommitLog(kafka, { ...shuffle, key: this.#key }, this.#context.clock), kafka, signal);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      kafka.close();
    }
  }

  async #take(message: ShuffleMessage, shuffle: Shuffle, log: CommitLog, kafka: MessageLog): Promise<void> {
    const attempt = 'attempt' in message ? this.record.attempts[message.attempt] : undefined;
    if (message.type === 'tag') {
      const known = this.record.tags[message.map];
      const isNew = known?.attempt !== message.attempt;
      const { at, map, heavy, strayKey } = message;
      if (!isNew && ((heavy && !known.heavy) || (strayKey !== undefined && known.strayKey === undefined)))
        this.note({ type: 'keys', at, map, strayKey, heavy: placedKeys(message, shuffle, log.state.bucketOwners) });
      if (!isNew && (known.acknowledgedAt !== undefined || !this.#context.plugin.news)) return;
      if (log.state.winners.get(message.map) === message) await this.#takeTag(message, isNew, shuffle, log, kafka);
    } else if (message.type === 'assigned') {
      for (const tag of log.state.tags()) await this.#takeTag(tag, true, shuffle, log, kafka);
    } else if (message.type === 'submitted') this.#takeGroups(message, shuffle);
    else if (message.type === 'receipt' && !attempt?.partitions?.[message.reducer]) this.note(message);
    else if (message.type === 'reduced') {
      const addsKeys = message.heaviest.length > 0 && this.record.receipts[message.reducer]?.heaviest.length === 0;
      if (attempt?.partitions?.[message.reducer] !== 'fed' || addsKeys) this.note(message);
    }
  }

  async #takeTag(tag: Tag, record: boolean, shuffle: Shuffle, log: CommitLog, kafka: MessageLog): Promise<void> {
    const buckets = await bucketSizes(kafka, shuffle, tag, 1, this.#context.clock).catch((error) => {
      // A reducer will revoke it.
      if (!isLoss(error)) throw error;
    });
    if (!buckets) return;
    const sizes = reducerSizes(buckets, shuffle, log.state.bucketOwners);
    if (record) {
      const { indexes: _indexes, epoch: _epoch, digest: _digest, split: _split, ...kept } = tag;
      this.#context.metrics.count('general');
      const columns = inRanges(sizes, Math.min(sizes.length, HEAT_COLUMNS));
      this.note({ ...kept, columns, heavy: placedKeys(tag, shuffle, log.state.bucketOwners) });
    }
    // Each task starts on a range of its own, whatever it takes from the others later.
    const byTask = inRanges(sizes, Math.min(sizes.length, this.record.reduceTasks || Infinity));
    await this.#context.plugin.offerTag(this.record.job, tag.map, tag.attempt, byTask);
  }
}
