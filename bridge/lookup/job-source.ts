import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { BridgeError, hasCode, messageOf } from '../base/errors.ts';
import { DaemonClient } from '../daemon-client/daemon-client.ts';
import type { JobState } from '../hadoop/master.ts';
import { analyse } from '../history/analysis.ts';
import { Journal, type JournalFile, readEntries, readRecord } from '../history/journal.ts';
import { type JobFilter, type JobPage, MAX_PAGE, matches } from '../history/search.ts';
import { type JobSummary, type JobView, summaryOf } from '../history/views.ts';
import type { ClusterAccess, DirectRecords } from './direct-records.ts';

/** Who gave the job's state. */
export type Source = 'daemon' | 'journal' | 'master';

/** Of a job that the journal lacks, only the id and the state are known. */
export type Listed = Pick<JobSummary, 'job' | 'state'> & Partial<JobSummary> & { source: Source };

export interface Found {
  summary: Listed;
  view?: JobView;
}

export interface SourceParts extends ClusterAccess {
  /** For a job that no daemon follows, or whose data the daemon keeps from this user. */
  direct?: Pick<DirectRecords, 'complete'>;
}

export function unknownJob(job: string): BridgeError {
  return new BridgeError('NOT_FOUND', `There is no ${job} on this cluster. See the jobs with "mrbridge job list".`);
}

/** Finds jobs at the daemon, or else in the journal, and asks the master what the journal cannot know. */
export class JobSource {
  readonly #parts: SourceParts;
  readonly #daemon: DaemonClient;
  #masterFault: string | undefined;

  constructor(parts: SourceParts) {
    this.#parts = parts;
    this.#daemon = new DaemonClient(parts.settings, parts.say);
  }

  /** The newest first, after any running jobs that only the master knows. */
  async list(limit: number, filter: JobFilter = {}): Promise<Listed[]> {
    const jobs = await this.#recordedJobs(limit, filter);
    const mayRun = matches({ job: '', state: 'running' }, filter);
    const running = (mayRun && (await this.#ask(() => this.#parts.master.unfinishedJobs()))) || [];
    const unlisted = running.filter((id) => !jobs.some(({ job }) => job === id));
    // One that runs may be recorded, and only be too old for this list.
    const recorded = unlisted.length > 0 ? await this.#recordedJobs(MAX_PAGE, { state: 'running' }) : [];
    const others = unlisted.map(
      (job): Listed => recorded.find((each) => each.job === job) ?? { job, state: 'running', source: 'master' },
    );
    return [...others, ...jobs].slice(0, limit);
  }

  /** With `counters`, a running job's are asked for afresh. An ended job's are always there. */
  async find(job: string, counters = true): Promise<Found> {
    const recorded = await this.recorded(job, counters);
    if (recorded?.summary.source === 'daemon' && !recorded.view?.withheld) return recorded;
    const state = recorded?.summary.state ?? (await this.#stateOf(job));
    const view = await this.#parts.direct?.complete(job, recorded?.view, state, counters);
    if (view)
      return { view, summary: { ...summaryOf(view.record, view.live), source: recorded?.summary.source ?? 'master' } };
    if (recorded) return recorded;
    if (state === 'unknown') throw unknownJob(job);
    if (state) return { summary: { job, state, source: 'master' } };
    const next = 'Check the cluster with "mrbridge cluster status" or "mrbridge doctor".';
    throw new BridgeError('UNREACHABLE', `The journal has no ${job}, and the master cannot be asked. ${next}`);
  }

  /** Undefined for a job that no daemon has seen. */
  async recorded(job: string, counters = false): Promise<Found | undefined> {
    const view = await this.#daemon.get<JobView>(`jobs/${job}`, { fresh: counters ? 'yes' : 'no' });
    if (view) return { view, summary: { ...summaryOf(view.record, view.live), source: 'daemon' } };
    const file = this.#files().find((candidate) => candidate.job === job);
    return file && this.#read(file);
  }

  /** For a caller that asks again and again. */
  forgetFault(): void {
    this.#masterFault = undefined;
  }

  async #recordedJobs(limit: number, { state, user, name, workflow }: JobFilter): Promise<Listed[]> {
    const filter = { state, user, name, workflow };
    const jobs: Listed[] = [];
    for (let before: string | undefined; ; ) {
      const size = Math.min(MAX_PAGE, limit - jobs.length);
      const page = await this.#daemon.get<JobPage>('jobs', { ...filter, before, limit: size });
      if (!page) break;
      for (const summary of page.jobs) jobs.push({ ...summary, source: 'daemon' });
      before = page.older;
      if (!before || jobs.length >= limit) return jobs;
    }
    // The daemon may have gone between two pages.
    const known = new Set(jobs.map(({ job, startedAt }) => `${job} ${startedAt}`));
    for (const file of this.#files()) {
      if (jobs.length >= limit) break;
      if (known.has(`${file.job} ${file.startedAt}`)) continue;
      const found = await this.#read(file).catch((error) =>
        this.#parts.say(`${file.job} is left out. ${messageOf(error)}`),
      );
      if (found && matches(found.summary, filter)) jobs.push(found.summary);
    }
    return jobs;
  }

  #files(): JournalFile[] {
    const { home } = this.#parts;
    try {
      return existsSync(join(home, 'journal')) ? new Journal(home).files() : [];
    } catch (error) {
      // In a shared home, the journal is the operator's.
      if (hasCode(error, 'EACCES')) return [];
      throw error;
    }
  }

  async #read(file: JournalFile): Promise<Found> {
    const record = readRecord(file);
    const state = record.state === 'running' ? await this.#stateOf(record.job) : undefined;
    record.state = state ?? record.state;
    // Nobody noted when such a job ended, so its account stops at the last entry.
    const cutShort = record.endedAt === undefined && state !== 'running';
    const now = cutShort ? readEntries(file).reduce((last, { at }) => Math.max(last, at), 0) : Date.now();
    return {
      view: { record, analysis: analyse(record, now) },
      summary: { ...summaryOf(record), source: state ? 'master' : 'journal' },
    };
  }

  #stateOf(job: string): Promise<JobState | undefined> {
    return this.#ask(() => this.#parts.master.stateOf(job));
  }

  /** A master that is away is waited for only once. */
  async #ask<T>(question: () => Promise<T>): Promise<T | undefined> {
    if (this.#masterFault !== undefined) return undefined;
    try {
      return await question();
    } catch (error) {
      this.#masterFault = messageOf(error);
      this.#parts.say(`The master does not answer, so a job shown as running may have ended. ${this.#masterFault}`);
      return undefined;
    }
  }
}
