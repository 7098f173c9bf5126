import { BridgeError, messageOf } from '../base/errors.ts';
import { JOB_ID, parseAttempt } from '../hadoop/ids.ts';
import type { AttemptState, JobState, Master } from '../hadoop/master.ts';
import { emptyRecord, type JobFacts } from '../history/job-record.ts';
import { type Journal, type JournalFile, JournalWriter, readRecord } from '../history/journal.ts';
import { SHUFFLE_ID, type Shuffle } from '../shuffle/messages.ts';
import { JobSession, type SessionContext } from './job-session.ts';
import type { JobNews } from './plugin-protocol.ts';

export const MAX_SESSIONS = 1000;

/** The open job sessions. */
export class Sessions {
  readonly #open = new Map<string, JobSession>();
  readonly #context: SessionContext;
  readonly #journal: Journal;
  readonly #master: Master;

  constructor(context: SessionContext, journal: Journal, master: Master) {
    this.#context = context;
    this.#journal = journal;
    this.#master = master;
  }

  all(): JobSession[] {
    return [...this.#open.values()];
  }

  get(job: string): JobSession | undefined {
    return this.#open.get(job);
  }

  /** Picks up the jobs that the journal shows as running, or as not yet cleaned up. */
  resume(): void {
    for (const file of this.#journal.files()) {
      try {
        if (!readRecord(file).cleaned && !this.#open.has(file.job)) this.#start(file, true);
      } catch (error) {
        this.#context.log.error({ file: file.path, reason: messageOf(error) }, 'skipped a journal file');
      }
    }
  }

  /** A client or a sweep says that this job exists. */
  register(facts: JobFacts, shuffle: Shuffle | undefined): JobSession {
    const session = this.#sessionFor(facts.job, shuffle?.id);
    session.describe(facts);
    if (shuffle) session.attachShuffle(shuffle);
    return session;
  }

  onJobNews(news: JobNews): void {
    if (news.state !== 'running' && !this.#open.has(news.job)) return;
    this.#inBackground(news.job, async () => {
      const session = this.#sessionFor(news.job, news.run || undefined);
      const firstNews = !session.live().informed;
      session.onJobNews(news);
      if (news.state !== 'running') await this.#end(session, news.state);
      else if (firstNews && !session.record.run && SHUFFLE_ID.test(news.run)) {
        const heading = await this.#context.storage.heading(news.run).catch(() => undefined);
        if (heading?.shuffle?.id === news.run) session.attachShuffle(heading.shuffle);
      }
    });
  }

  /** `launched` opens a session for a job that nobody has announced, as happens without the plugin. */
  onTaskStatus(attempt: string, host: string, state: AttemptState, progress: number, launched = false): void {
    const id = parseAttempt(attempt);
    if (!id || (!launched && !this.#open.has(id.job))) return;
    this.#inBackground(id.job, async () =>
      this.#sessionFor(id.job, undefined).onTaskStatus(id, attempt, host, state, progress),
    );
  }

  /** Asks the master about a job, and ends its session if the job is over. */
  async check(session: JobSession): Promise<void> {
    const { state, job } = session.record;
    const now = state === 'running' ? await this.#master.stateOf(job) : state;
    if (now !== 'running') await this.#end(session, now);
  }

  /** The plugin reports the ends of the jobs that it knows, so only the others need asking about. */
  async checkAll(): Promise<void> {
    for (const session of this.all()) {
      const { informed, ended } = session.live();
      const known = informed && this.#context.plugin.news?.events[session.record.job] !== undefined;
      if (ended || !known) await this.check(session).catch((error) => this.#logFailure(session.record.job, error));
    }
  }

  /** Adds a client's diagnosis to a job, whose session may have closed a moment ago. */
  noteDiagnosis(job: string, text: string): void {
    const entry = { type: 'diagnosis', at: this.#context.clock.now(), text } as const;
    const session = this.#open.get(job);
    const file = session ? undefined : this.#journal.find(job);
    session?.note(entry);
    if (!file) return;
    const writer = new JournalWriter(file);
    writer.append(entry);
    writer.close();
  }

  close(): void {
    for (const session of this.all()) session.close();
  }

  #sessionFor(job: string, shuffleId: string | undefined): JobSession {
    if (!JOB_ID.test(job)) throw new BridgeError('BAD_FORMAT', `"${job}" is not a job id.`);
    const open = this.#open.get(job);
    const sameJob = shuffleId === undefined || open?.record.run === undefined || open.record.run.id === shuffleId;
    if (open && sameJob) return open;
    // The JobTracker has restarted and given out the id again.
    if (open) this.#inBackground(job, () => this.#end(open, 'unknown'));
    if (this.#open.size >= MAX_SESSIONS) {
      throw new BridgeError(
        'LIMIT_EXCEEDED',
        `The daemon follows at most ${MAX_SESSIONS} jobs at once. Let some finish.`,
      );
    }
    return this.#start(this.#journal.fileFor(job, this.#context.clock.now()), false);
  }

  #start(file: JournalFile, resumed: boolean): JobSession {
    const record = resumed ? readRecord(file) : emptyRecord(file.job, file.startedAt);
    const session = new JobSession(this.#context, record, new JournalWriter(file));
    this.#open.set(file.job, session);
    this.#context.log.info({ job: file.job }, resumed ? 'picked up a job' : 'opened a session');
    return session;
  }

  async #end(session: JobSession, state: Exclude<JobState, 'running'>): Promise<void> {
    await session.end(state);
    session.close();
    if (this.#open.get(session.record.job) !== session) return;
    this.#open.delete(session.record.job);
    this.#context.log.info({ job: session.record.job, state: session.record.state }, 'closed a session');
  }

  #inBackground(job: string, work: () => Promise<void>): void {
    work().catch((error) => this.#logFailure(job, error));
  }

  #logFailure(job: string, error: unknown): void {
    this.#context.log.warn({ job, reason: messageOf(error) }, 'could not attend to a job');
  }
}
