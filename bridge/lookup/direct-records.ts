import { messageOf } from '../base/errors.ts';
import { hadoopUser } from '../config/hadoop.ts';
import type { Settings } from '../config/schema.ts';
import { type Inspector, inspectById, type Report } from '../diagnosis/inspector.ts';
import type { JobState, Master } from '../hadoop/master.ts';
import { analyse } from '../history/analysis.ts';
import { applyEntry, emptyRecord, type JobRecord } from '../history/job-record.ts';
import { shownProgress } from '../history/progress.ts';
import { entriesOfReport } from '../history/reports.ts';
import type { JobView } from '../history/views.ts';
import { findSaved, type SavedJob } from '../rerun/saved-job.ts';

/** A command's way to one cluster. */
export interface ClusterAccess {
  home: string;
  settings: Settings;
  master: Master;
  say(line: string): void;
}

type Followed = { record: JobRecord; inspector: Inspector };

function recordOf({ job, facts, startedAt, description, shuffle }: SavedJob): JobRecord {
  return { ...emptyRecord(job, startedAt), ...facts, description, run: shuffle };
}

/** Adds a report to the record. When the job has `ended`, nobody may have noted the time. */
function viewWith(report: Report, record: JobRecord, ended?: Exclude<JobState, 'running'>, endedAt?: number): JobView {
  const now = Date.now();
  for (const entry of entriesOfReport(report, record, now)) applyEntry(record, entry);
  record.counters ??= report.counters;
  if (ended) applyEntry(record, { type: 'ended', at: endedAt ?? now, state: ended });
  record.endedAt = endedAt;
  const progress = report.progress && shownProgress(report.progress);
  const live = progress && { informed: false, ended: false, failures: 0, ...progress };
  return { record, live, analysis: analyse(record, now) };
}

/** Makes the record of a job that no daemon follows, from its client's notes and from Hadoop's own client. */
export class DirectRecords {
  readonly #access: ClusterAccess;
  #followed: Followed | undefined;

  constructor(access: ClusterAccess) {
    this.#access = access;
  }

  /** Undefined if it has nothing to add to what the `journal` has. `state` is absent while the master is away. */
  async complete(
    job: string,
    journal: JobView | undefined,
    state: JobState | undefined,
    counters: boolean,
  ): Promise<JobView | undefined> {
    const saved = findSaved(this.#access.home, job);
    const isKnown = state !== undefined && state !== 'unknown';
    if (journal?.record.counters || (!saved?.end && !isKnown)) return undefined;
    if (!saved && !(await this.#isOwn(job, journal))) return undefined;
    // The daemon's progress is all that a wait needs, and costs no JVM.
    if (journal?.withheld && state === 'running' && !counters) return undefined;
    const { record, inspector } = this.#follow(job, journal, saved);
    const { end } = saved ?? {};
    const report: Report = end
      ? { end: end.state, counters: end.counters, failure: end.failure }
      : await inspector.look(counters).catch((error) => {
          this.#access.say(`Hadoop's client cannot say more of ${job}. ${messageOf(error)}`);
          return {};
        });
    const ended = report.end ?? (state === 'running' ? undefined : state);
    const view = viewWith(report, record, ended, record.endedAt ?? end?.at);
    return ended && !record.endedAt && journal ? { ...view, analysis: journal.analysis } : view;
  }

  /** A wait asks again and again, and each report has only what is new. */
  #follow(job: string, journal: JobView | undefined, saved: SavedJob | undefined): Followed {
    if (this.#followed?.record.job === job) return this.#followed;
    const record = journal?.record ?? (saved ? recordOf(saved) : emptyRecord(job, 0));
    if (journal?.withheld) Object.assign(record, { description: saved?.description, diagnosis: undefined });
    const description = saved?.description ?? record.description;
    const { settings, master } = this.#access;
    this.#followed = { record, inspector: inspectById({ ...record, description }, settings, master) };
    return this.#followed;
  }

  /** A user whom the daemon does not know, as on another machine, is still the job's user to Hadoop. */
  async #isOwn(job: string, journal: JobView | undefined): Promise<boolean> {
    if (journal && !journal.withheld) return true;
    const user = journal?.record.user || (await this.#access.master.userOf(job).catch(() => undefined));
    // Where the master does not say, Hadoop's own access lists decide.
    return user === undefined || user === (await hadoopUser(this.#access.settings));
  }
}
