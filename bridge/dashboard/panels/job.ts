import { formatCount, formatDuration } from '../../base/format.ts';
import { type JobView, titleOf, UNMEASURED } from '../../history/views.ts';
import { commandFactsOf, commandLineOf, diagnosisOf, elapsedOf, factsOf } from '../facts.ts';
import { html, type Markup } from '../markup.ts';
import { heatMapPanel } from './heat-map.ts';
import { badge, card, legend, note, percent, table } from './parts.ts';
import { skewPanel } from './skew.ts';
import { tagQueuePanel } from './tag-queue.ts';
import { timelinePanel } from './timeline.ts';

/** In the order of `Analysis.phases`. */
const PHASE_COLOURS = ['waiting', 'map', 'shuffle', 'reduce', 'commit'];

const NO_SKEW = "This job uses Hadoop's own shuffle, which does not report its keys or what each reducer gets.";

const ROUTES = 'Pushed map output went through Kafka. Pulled output was stored in HDFS, where reducers read it.';
const WITHHELD = `Its command, keys and counters are shown only to its owner and the operator. "mrbridge daemon status" prints your address for this page.`;

function definitions(facts: [string, string][], kind = ''): Markup {
  return html`<dl class="${kind}">${facts.map(([label, value]) => html`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>`;
}

function factsPanel(view: JobView): Markup {
  const { record } = view;
  const { job, state } = record;
  const title = titleOf(record);
  return html`<div class="card">
    <div class="title"><h2 id="job-title" tabindex="-1" title="${title}">${title || job}</h2>${badge(state)}<code>${job}</code></div>
    ${definitions(factsOf(view))}${record.description && definitions(commandFactsOf(record), 'command')}
    ${Object.keys(record.tags).length > 0 && note(ROUTES)}${view.withheld && note(WITHHELD)}
  </div>`;
}

function diagnosisPanel({ record }: JobView): Markup {
  const { state, job, failure } = record;
  const diagnosis = diagnosisOf(record);
  const aside =
    state === 'failed' || state === 'unknown' || (failure && !failure.attempt)
      ? ''
      : `of an attempt that failed; the job ${state === 'running' ? 'goes on' : `is ${state}`}`;
  if (diagnosis) return card('Diagnosis', html`<pre>${diagnosis}</pre>`, aside);
  if (state !== 'failed') return html``;
  return card('Diagnosis', note(`None has been found. Read the tasks' stderr with "mrbridge job logs ${job}".`));
}

/** Users' own come first. */
function countersPanel({ record }: JobView): Markup {
  const isHadoops = (group: string): number =>
    Number(/Counters ?$|^Map-Reduce Framework$|^Shuffle Errors$/.test(group));
  const groups = Object.entries(record.counters ?? {}).sort(([a], [b]) => isHadoops(a) - isHadoops(b));
  const tables = groups.map(([group, values]) =>
    table(
      [group, ''],
      Object.entries(values).map(([name, value]) => [name, formatCount(BigInt(value))]),
    ),
  );
  const command = commandLineOf(record);
  if (!command && tables.length === 0) return html``;
  return card('Command and counters', [
    command && html`<pre>${command}</pre>`,
    html`<div class="counters">${tables}</div>`,
  ]);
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
    skew: brokered ? skewPanel(view) : view.record.reducers > 1 ? card('Skew', note(NO_SKEW)) : html``,
    tags: brokered ? tagQueuePanel(view) : html``,
    counters: countersPanel(view),
  };
}
