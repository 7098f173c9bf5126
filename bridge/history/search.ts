import type { JobSummary, SearchedSummary } from './views.ts';

export const JOB_STATES = ['running', 'succeeded', 'failed', 'killed', 'unknown'] as const;

export const MAX_PAGE = 1000;

export interface JobFilter {
  state?: string;
  user?: string;
  /** A part of its name or, if it has none, of its programs, in any letter case. */
  name?: string;
  /** A part of its workflow's id. */
  workflow?: string;
  /** Words that are each a part of its id, name, programs, workflow or user. */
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

export function matches(summary: Partial<SearchedSummary>, { state, user, name, workflow, text }: JobFilter): boolean {
  const has = (part: string, ...fields: (string | undefined)[]): boolean =>
    fields.some((field) => field?.toLowerCase().includes(part.toLowerCase()));
  return (
    (!state || summary.state === state) &&
    (!user || summary.user === user) &&
    (!name || has(name, summary.name, summary.title)) &&
    (!workflow || has(workflow, summary.workflow)) &&
    (!text ||
      text
        .split(/\s+/)
        .every((word) => has(word, summary.job, summary.name, summary.programs, summary.workflow, summary.user)))
  );
}

/** These sort as the jobs do, the oldest first. */
export function placeOf({ startedAt, job }: Pick<JobSummary, 'startedAt' | 'job'>): string {
  return `${String(startedAt).padStart(15, '0')}-${job}`;
}

/** Makes one page of jobs that come in any order, and never holds much more than that page. */
export function pageOf(summaries: Iterable<SearchedSummary>, query: JobQuery): JobPage {
  const { before, limit } = query;
  let held: [place: string, summary: SearchedSummary][] = [];
  let total = 0;
  let left = 0;
  const newest = (): typeof held => held.sort(([a], [b]) => (a < b ? 1 : -1)).slice(0, limit);
  for (const summary of summaries) {
    if (!matches(summary, query)) continue;
    total++;
    const place = placeOf(summary);
    if (before && place >= before) continue;
    left++;
    if (held.push([place, summary]) >= 2 * limit + 100) held = newest();
  }
  const page = newest();
  const older = left > page.length ? page.at(-1)?.[0] : undefined;
  return { jobs: page.map(([, { programs: _, ...summary }]) => summary), total, older };
}
