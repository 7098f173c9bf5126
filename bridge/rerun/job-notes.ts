import { messageOf } from '../base/errors.ts';
import { storagePlaces } from '../config/connections.ts';
import type { Settings } from '../config/schema.ts';
import type { Cleaner } from '../shuffle/lifetime/cleaner.ts';
import { expired } from '../shuffle/lifetime/keeping.ts';
import type { SavedJob, SavedJobs } from './saved-job.ts';

/** Pruning looks at every saved job, so only one job in so many does it. */
const JOBS_PER_PRUNING = 16;
const OUTPUT_PROPERTY = /^mapred(uce)?\.output\.(fileoutputformat\.output)?dir$/;

/** The job that this one runs again, or takes the place of on stock. */
interface Lineage {
  rerunOf?: string;
  replaces?: string;
}

/** Keeps one running job's SavedJob up to date. A home that cannot be written costs the notes, never the job. */
export class JobNotes {
  readonly saved: SavedJob;
  /** Why the job could not be saved. */
  fault: string | undefined;
  readonly #all: SavedJobs | undefined;
  readonly #settings: Settings;

  /** Without `savedJobs`, nothing is written. */
  constructor(
    savedJobs: SavedJobs | undefined,
    saved: SavedJob,
    settings: Settings,
    { rerunOf, replaces }: Lineage = {},
  ) {
    this.#all = savedJobs;
    this.saved = saved;
    this.#settings = settings;
    this.#write((all) => {
      all.save(saved);
      if (replaces) all.noteReplacement(replaces, saved.job);
      const earlier = rerunOf && all.find(rerunOf);
      if (earlier) all.save({ ...earlier, reruns: [...(earlier.reruns ?? []), saved.job] });
    });
  }

  /** To be called once the shuffle has been cleaned up or kept. */
  end(end: NonNullable<SavedJob['end']>, cleaner: Cleaner): void {
    const { saved } = this;
    const kept = saved.shuffle && cleaner.kept.get(saved.shuffle.id);
    const isOver = end.state === 'succeeded' && end.failures.length === 0 && !kept;
    const conf = Object.entries(saved.conf).filter(([name]) => !isOver || OUTPUT_PROPERTY.test(name));
    this.#write((all) => {
      const { reruns } = all.find(saved.job) ?? saved;
      all.save({ ...saved, conf: Object.fromEntries(conf), stamps: kept && saved.stamps, reruns, end });
      if (kept) {
        const { shuffle, until, bytes } = kept;
        all.noteKept({ job: saved.job, shuffle, until, bytes, places: storagePlaces(this.#settings) });
      }
      if (Number(saved.job.split('_')[2]) % JOBS_PER_PRUNING === 0) all.prune(this.#settings['journal.days']);
    });
  }

  /** Frees what this user has kept for too long, or beyond the budget, since there may be no daemon to do it. */
  async freeDue(cleaner: Cleaner): Promise<void> {
    const here = (this.#all?.kept() ?? []).filter(({ places }) => places === storagePlaces(this.#settings));
    for (const { job, shuffle } of expired(here, Date.now()))
      if (await cleaner.forgetOwn(shuffle, job)) this.#all?.dropKept(job);
  }

  #write(write: (all: SavedJobs) => void): void {
    try {
      if (this.#all) write(this.#all);
    } catch (error) {
      this.fault = messageOf(error);
    }
  }
}
