import { formatDuration } from '../../base/format.ts';
import type { JobView } from '../../history/views.ts';
import { UNMEASURED } from '../../history/views.ts';
import { elapsedOf, factsOf } from '../facts.ts';
import { html, type Markup } from '../markup.ts';
import { heatMapPanel } from './heat-map.ts';
import { badge, card, legend, note, percent } from './parts.ts';
import { skewPanel } from './skew.ts';
import { tagQueuePanel } from './tag-queue.ts';
import { timelinePanel } from './timeline.ts';

/** In the order of `Analysis.phases`. */
const PHASE_COLOURS = ['waiting', 'map', 'shuffle', 'reduce', 'commit'];

function factsPanel(view: JobView): Markup {
  const { job, name, state } = view.record;
  return html`<div class="card">
    <div class="title"><h2 title="${name}">${name || job}</h2>${badge(state)}<code>${job}</code></div>
    <dl>${factsOf(view).map(([label, value]) => html`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>
  </div>`;
}

function diagnosisPanel({ record }: JobView): Markup {
  if (record.diagnosis) return card('Diagnosis', html`<pre>${record.diagnosis}</pre>`);
  if (record.state !== 'failed') return html``;
  return card('Diagnosis', note(`No client left one. Read the tasks' stderr with "mrbridge job logs ${record.job}".`));
}

function timePanel(view: JobView): Markup {
  const { phases, advice } = view.analysis;
  const whole = elapsedOf(view);
  let reached = 0;
  const rects = phases.map(({ ms }, i) => {
    reached += ms;
    return html`<rect class="${PHASE_COLOURS[i]}" x="${percent(reached - ms, whole)}" width="${percent(ms, whole)}" height="100%"/>`;
  });
  return card('Where the time went', [
    html`<svg class="phases" aria-hidden="true">${rects}</svg>`,
    legend(
      phases.map(({ name, ms }, i) => [PHASE_COLOURS[i], name === UNMEASURED ? name : `${name} ${formatDuration(ms)}`]),
    ),
    advice.length > 0 && html`<ul class="advice">${advice.map((line) => html`<li>${line}</li>`)}</ul>`,
  ]);
}

/** Everything about one job, by the id of the section that shows it. The page and the report file share this. */
export function jobPanels(view: JobView): Record<string, Markup> {
  const { run, tags } = view.record;
  // Only a job that shuffles through the broker has tags and receipts.
  const brokered = run !== undefined || Object.keys(tags).length > 0;
  return {
    facts: factsPanel(view),
    diagnosis: diagnosisPanel(view),
    time: timePanel(view),
    timeline: timelinePanel(view),
    heat: brokered ? heatMapPanel(view.record) : html``,
    skew: brokered ? skewPanel(view) : html``,
    tags: brokered ? tagQueuePanel(view) : html``,
  };
}
