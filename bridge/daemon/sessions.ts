import { BridgeError, messageOf } from '../base/errors.ts';
import { mapLimited } from '../base/waiting.ts';
import { JOB_ID, parseAttempt } from '../hadoop/ids.ts';
import type { AttemptState, JobState } from '../hadoop/master.ts';
import { emptyRecord, type JobFacts, type JobRecord, lastSignOfLife } from '../history/job-record.ts';
import { type JournalFile, JournalWriter, readRecord } from '../history/journal.ts';
import { isRefusal } from '../shuffle/lifetime/cleaner.ts';
import { SHUFFLE_ID, type Shuffle } from '../shuffle/messages.ts';
import { JobSession, type SessionContext } from './job-session.ts';
import type { JobNews } from './plugin-protocol.ts';

const MAX_SESSIONS = 1000;
const CHECKS_AT_ONCE = 8;
const MAX_CLOSED = 200;
const CLEANING_MS = 600_000;

type RecentJob = Pick<JobRecord, 'startedAt' | 'cleaned' | 'diagnosis' | 'owner'>;

/** The open job sessions. */
export class Sessions {
  readonly #open = new Map<string, JobSession>();
  /** The latest, whose clients may still have a word to say. */
  readonly #closed = new Map<string, RecentJob>();
  readonly #context: SessionContext;

  constructor(context: SessionContext) {
    this.#context = context;
  }

  all(): JobSession[] {
    return [...this.#open.values()];
  }

  get(job: string): JobSession | undefined {
    return this.#open.get(job);
  }

  /** Picks up the jobs that the journal shows as running, or as not yet cleaned up. */
  resume(files = this.#context.journal.files()): void {
    for (const file of files) {
      try {
        if (!readRecord(file).cleaned && !this.#open.has(file.job)) this.#start(file, true);
      } catch (error) {
        this.#context.log.error({ file: file.path, reason: messageOf(error) }, 'skipped a journal file');
      }
    }
  }

  /** A client or a sweep says that this job exists. */
  async register(facts: JobFacts, shuffle: Shuffle | undefined): Promise<JobSession> {
    await this.#supersede(facts.job, shuffle);
    // The daemon may have been away when the job began.
    const startedAt = this.get(facts.job)
      ? undefined
      : await this.#context.master.startOf(facts.job).catch(() => undefined);
    const session = this.#sessionFor(facts.job, startedAt);
    session.describe(facts);
    if (shuffle) session.attachShuffle(shuffle);
    return session;
  }

  onJobNews(news: JobNews): void {
    if (news.state !== 'running' && !this.#open.has(news.job)) return;
    this.#inBackground(news.job, async () => {
      const session = this.#sessionFor(news.job, news.startedAt);
      const firstNews = !session.live().informed;
      session.onJobNews(news);
      // Anybody can pose as the plugin, so an end is the master's to confirm.
      if (news.state !== 'running') await this.check(session);
      else if (firstNews && !session.record.run && SHUFFLE_ID.test(news.shuffleId)) {
        const logHeader = await this.#context.storage.logHeader(news.shuffleId).catch(() => undefined);
        if (logHeader?.shuffle?.id === news.shuffleId) session.attachShuffle(logHeader.shuffle);
      }
    });
  }

  /** `launched` opens a session for a job that nobody has announced, as happens without the plugin. */
  onTaskStatus(attempt: string, host: string, state: AttemptState, progress: number, launched = false): void {
    const id = parseAttempt(attempt);
    if (!id || (!launched && !this.#open.has(id.job))) return;
    this.#inBackground(id.job, async () => this.#sessionFor(id.job).onTaskStatus(id, attempt, host, state, progress));
  }

  /** Asks the master about a job, and ends its session if the job is over. */
  async check(session: JobSession): Promise<void> {
    const state = await this.#stateOf(session);
    if (state !== 'running') await this.#end(session, state);
  }

  /** Asks about each job that the plugin does not report as running. It does not wait for a clean-up, which may hang. */
  async checkAll(): Promise<void> {
    for (const { watch } of this.all()) watch.tick();
    const due: JobSession[] = [];
    for (const session of this.all()) {
      const { informed, ended } = session.live();
      const isReported = !ended && informed && this.#context.plugin.news?.events[session.record.job] !== undefined;
      if (isReported) session.seenRunning();
      else due.push(session);
    }
    await mapLimited(due, CHECKS_AT_ONCE, async (session) => {
      const { job } = session.record;
      const state = await this.#stateOf(session).catch((error) => this.#logFailure(job, error));
      if (state === 'running') session.seenRunning();
      else if (state) this.#inBackground(job, () => this.#end(session, state));
    });
  }

  /** One whose session is open, or has lately closed. */
  recent(job: string): RecentJob | undefined {
    return this.#open.get(job)?.record ?? this.#closed.get(job);
  }

  /** Adds a client's diagnosis to a job, whose session may have closed a moment ago. */
  noteDiagnosis(job: string, text: string): void {
    const entry = { type: 'diagnosis', at: this.#context.clock.now(), text } as const;
    const session = this.#open.get(job);
    const known = this.recent(job);
    if (!known || known.diagnosis === text) return;
    session?.note(entry);
    if (session) return;
    const writer = new JournalWriter(this.#context.journal.fileFor(job, known.startedAt));
    try {
      writer.append(entry);
    } finally {
      writer.close();
    }
  }

  close(): void {
    for (const session of this.all()) session.close();
  }

  async #stateOf({ record }: JobSession): Promise<JobState> {
    return record.state === 'running' ? this.#context.master.stateOf(record.job) : record.state;
  }

  /**
   * A restarted JobTracker can give an id out again. Only the new shuffle's own log can show that, and the old one's
   * data is left to the sweep.
   */
  async #supersede(job: string, shuffle: Shuffle | undefined): Promise<void> {
    const open = this.#open.get(job);
    const known = open?.record.run;
    if (!open || !known || !shuffle || known.id === shuffle.id) return;
    const { storage } = this.#context;
    const exists = !shuffle.ownsTopic || (await storage.idsInKafka()).includes(shuffle.id);
    const logHeader = exists ? await storage.logHeader(shuffle.id, shuffle.ownsTopic ? undefined : shuffle) : undefined;
    if (logHeader?.submitted?.job !== job) {
      throw new BridgeError('REFUSED', `${job} already has a shuffle, and the log of ${shuffle.id} does not name it.`);
    }
    const now = await storage.logHeader(known.id, known).catch(() => undefined);
    if (now?.submitted?.job === job && (now.shuffle?.openedAt ?? 0) > (logHeader.shuffle?.openedAt ?? 0))
      throw new BridgeError('REFUSED', `${job} already has a later shuffle than ${shuffle.id}.`);
    open.note({ type: 'ended', at: lastSignOfLife(open.record), state: 'unknown' });
    this.#close(open);
  }

  #sessionFor(job: string, startedAt = Number.POSITIVE_INFINITY): JobSession {
    if (!JOB_ID.test(job)) throw new BridgeError('BAD_FORMAT', `"${job}" is not a job id.`);
    const open = this.#open.get(job);
    if (open) return open;
    if (this.#open.size >= MAX_SESSIONS) {
      throw new BridgeError(
        'LIMIT_EXCEEDED',
        `The daemon follows at most ${MAX_SESSIONS} jobs at once. Let some finish.`,
      );
    }
    const { journal, clock } = this.#context;
    const session = this.#start(journal.fileFor(job, Math.min(startedAt, clock.now())), false);
    session.seenRunning();
    return session;
  }

  #start(file: JournalFile, resumed: boolean): JobSession {
    const record = resumed ? readRecord(file) : emptyRecord(file.job, file.startedAt);
    const session = new JobSession(this.#context, record, new JournalWriter(file));
    this.#open.set(file.job, session);
    this.#context.log.info({ job: file.job }, resumed ? 'picked up a job' : 'opened a session');
    return session;
  }

  async #end(session: JobSession, state: Exclude<JobState, 'running'>): Promise<void> {
    try {
      await session.end(state);
    } catch (error) {
      // From here on the sweep keeps trying.
      const endedMs = this.#context.clock.now() - (session.record.endedAt ?? 0);
      if (isRefusal(error) || endedMs > CLEANING_MS) this.#close(session);
      throw error;
    }
    // Whoever is waiting for the clean-up need not wait for that too.
    void session.watch.settle().then(() => this.#close(session));
  }

  #close(session: JobSession): void {
    session.close();
    if (this.#open.get(session.record.job) !== session) return;
    this.#open.delete(session.record.job);
    const { job, startedAt, cleaned, diagnosis, owner } = session.record;
    this.#closed.set(job, { startedAt, cleaned, diagnosis, owner });
    if (this.#closed.size > MAX_CLOSED) this.#closed.delete(this.#closed.keys().next().value as string);
    this.#context.log.info({ job: session.record.job, state: session.record.state }, 'closed a session');
  }

  #inBackground(job: string, work: () => Promise<void>): void {
    work().catch((error) => this.#logFailure(job, error));
  }

  #logFailure(job: string, error: unknown): void {
    this.#context.log.warn({ job, reason: messageOf(error) }, 'could not attend to a job');
  }
}
