import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { BridgeError, messageOf } from '../base/errors.ts';
import { getText } from '../base/http.ts';
import { knownToken } from '../config/daemon-token.ts';
import type { Settings } from '../config/schema.ts';
import type { JobState, Master } from '../hadoop/master.ts';
import { analyse } from '../history/analysis.ts';
import { Journal, type JournalFile, readEntries, readRecord } from '../history/journal.ts';
import { type JobSummary, type JobView, type Overview, summaryOf } from '../history/views.ts';

/** Who gave the job's state. */
export type Source = 'daemon' | 'journal' | 'master';

/** Of a job that the journal lacks, only the id and the state are known. */
export type Listed = Pick<JobSummary, 'job' | 'state'> & Partial<JobSummary> & { source: Source };

export interface Found {
  summary: Listed;
  view?: JobView;
}

export interface SourceParts {
  home: string;
  settings: Settings;
  /** Undefined while the daemon is away. */
  overview: Overview | undefined;
  master: Master;
  warn(line: string): void;
}

export function unknownJob(job: string): BridgeError {
  return new BridgeError('NOT_FOUND', `There is no ${job} on this cluster. See the jobs with "mrbridge job list".`);
}

/** Finds jobs at the daemon, or else in the journal, and asks the master what the journal cannot know. */
export class JobSource {
  readonly #parts: SourceParts;
  #masterFault: string | undefined;

  constructor(parts: SourceParts) {
    this.#parts = parts;
  }

  /** The newest first, after any running jobs that only the master knows. */
  async list(limit: number): Promise<Listed[]> {
    const { overview, master } = this.#parts;
    const jobs: Listed[] = (overview?.jobs ?? []).map((summary) => ({ ...summary, source: 'daemon' }));
    // The daemon lists only its latest jobs.
    const files = this.#files().filter(
      (file) => !jobs.some((job) => job.job === file.job && job.startedAt === file.startedAt),
    );
    for (const file of files.slice(0, Math.max(0, limit - jobs.length))) jobs.push((await this.#read(file)).summary);
    const running = (await this.#ask(() => master.unfinishedJobs())) ?? [];
    const unrecorded = running.filter((id) => !jobs.some(({ job }) => job === id));
    const strangers = unrecorded.map((job): Listed => ({ job, state: 'running', source: 'master' }));
    return [...strangers, ...jobs].slice(0, limit);
  }

  async find(job: string): Promise<Found> {
    const recorded = await this.recorded(job);
    if (recorded) return recorded;
    const state = await this.#stateOf(job);
    if (state === 'unknown') throw unknownJob(job);
    if (state) return { summary: { job, state, source: 'master' } };
    const next = 'Check the cluster with "mrbridge cluster status" or "mrbridge doctor".';
    throw new BridgeError('UNREACHABLE', `The journal has no ${job}, and the master cannot be asked. ${next}`);
  }

  /** Undefined for a job that no daemon has seen. */
  async recorded(job: string): Promise<Found | undefined> {
    const { home, overview, settings } = this.#parts;
    const headers = { authorization: `Bearer ${knownToken(home, settings)}` };
    const url = `http://${settings['daemon.address']}/api/v1/jobs/${job}`;
    // The daemon may have gone since it gave its overview.
    const text = overview && (await getText(url, { headers }).catch(() => undefined));
    if (text) {
      const view: JobView = JSON.parse(text);
      return { view, summary: { ...summaryOf(view.record, view.live), source: 'daemon' } };
    }
    const file = this.#files().find((candidate) => candidate.job === job);
    return file && this.#read(file);
  }

  #files(): JournalFile[] {
    const { home } = this.#parts;
    return existsSync(join(home, 'journal')) ? new Journal(home).files() : [];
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
      this.#parts.warn(`The master does not answer, so a job shown as running may have ended. ${this.#masterFault}`);
      return undefined;
    }
  }
}
