import type { JobSummary } from './views.ts';

export const JOB_STATES = ['running', 'succeeded', 'failed', 'killed', 'unknown'] as const;

export const MAX_PAGE = 1000;

export interface JobFilter {
  state?: string;
  user?: string;
  /** A part of its name or, if it has none, of its programs, in any letter case. */
  name?: string;
  /** Words that are each a part of its id, name, programs or user. */
  text?: string;
}

export interface JobQuery extends JobFilter {
  limit: number;
  /** The `older` of the page before. */
  before?: string;
}

/** The answer to GET /api/v1/jobs. */
export interface JobPage {
  /** The newest first. */
  jobs: JobSummary[];
  /** How many match, on all pages. */
  total: number;
  older?: string;
}

export function matches(summary: Partial<JobSummary>, { state, user, name, text }: JobFilter): boolean {
  const has = (part: string, ...fields: (string | undefined)[]): boolean =>
    fields.some((field) => field?.toLowerCase().includes(part.toLowerCase()));
  return (
    (!state || summary.state === state) &&
    (!user || summary.user === user) &&
    (!name || has(name, summary.name, summary.title)) &&
    (!text || text.split(/\s+/).every((word) => has(word, summary.job, summary.name, summary.title, summary.user)))
  );
}

/** These sort as the jobs do, the oldest first. */
export function placeOf({ startedAt, job }: Pick<JobSummary, 'startedAt' | 'job'>): string {
  return `${String(startedAt).padStart(15, '0')}-${job}`;
}

/** Makes one page of jobs that come in any order, and never holds much more than that page. */
export class Pager {
  readonly #query: JobQuery;
  #held: [place: string, summary: JobSummary][] = [];
  #total = 0;
  #left = 0;

  constructor(query: JobQuery) {
    this.#query = query;
  }

  add(summary: JobSummary): void {
    const { before, limit } = this.#query;
    if (!matches(summary, this.#query)) return;
    this.#total++;
    const place = placeOf(summary);
    if (before && place >= before) return;
    this.#left++;
    if (this.#held.push([place, summary]) >= 2 * limit + 100) this.#trim();
  }

  page(): JobPage {
    this.#trim();
    const older = this.#left > this.#held.length ? this.#held.at(-1)?.[0] : undefined;
    return { jobs: this.#held.map(([, summary]) => summary), total: this.#total, older };
  }

  #trim(): void {
    this.#held = this.#held.sort(([a], [b]) => (a < b ? 1 : -1)).slice(0, this.#query.limit);
  }
}
