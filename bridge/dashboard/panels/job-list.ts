import { abridged, counted, formatDuration, formatProgress, formatTime } from '../../base/format.ts';
import type { JobPage } from '../../history/search.ts';
import type { JobSummary } from '../../history/views.ts';
import { byWorkflow, shortWorkflow } from '../../job/workflow.ts';
import { html, type Markup } from '../markup.ts';
import { badge, meter, note } from './parts.ts';

const LISTED_LENGTH = 100;

function jobLink(
  { job, title, workflow, user, state, startedAt, endedAt, live, reducers }: JobSummary,
  selected?: string,
): Markup {
  const stages =
    state === 'running' && live ? (['map', 'shuffle', 'reduce'] as const).slice(0, reducers > 0 ? 3 : 1) : [];
  const progress = stages.map(
    (stage) =>
      html`<span class="progress">${stage}${meter(stage, live?.[stage] ?? 0, 1)}<span>${formatProgress(live?.[stage] ?? 0)}</span></span>`,
  );
  return html`<a id="link-${job}-${startedAt}" href="#${job}" aria-current="${String(job === selected)}">
    <span class="line"><b>${abridged(title, LISTED_LENGTH) || 'unnamed'}</b>${badge(state)}</span>
    <span class="line"><code>${job}</code>${endedAt !== undefined && formatDuration(endedAt - startedAt)}</span>
    <span class="line"><span>${user}</span>${formatTime(startedAt)}</span>
    ${workflow && html`<span class="line">workflow<code>${shortWorkflow(workflow)}</code></span>`}
    ${progress}
  </a>`;
}

/** `passed` is how many jobs the pages before this one have. */
export function jobListPanels(
  { jobs, total }: JobPage,
  passed: number,
  isFiltered: boolean,
  selected?: string,
): Record<string, Markup> {
  const range = jobs.length < total ? `${passed + 1}–${passed + jobs.length} of ` : '';
  return {
    jobs:
      jobs.length > 0
        ? html`${byWorkflow(jobs).map((summary) => jobLink(summary, selected))}`
        : note(isFiltered ? 'No job matches.' : 'No jobs.'),
    range: html`${jobs.length > 0 && range + counted(total, 'job')}`,
  };
}
