import { counted, formatCount, formatDuration, formatProgress } from '../../base/format.ts';
import { sum } from '../../base/units.ts';
import type { JobSummary, Overview } from '../../history/views.ts';
import { html, type Markup } from '../markup.ts';
import { badge, card, meter, note, table } from './parts.ts';

function statusLine({ cluster, ready, pluginConnected, jobSessions, taskSessions, tagsQueued }: Overview): Markup {
  return html`<code>${cluster}</code>
    ${ready ? badge('succeeded', 'Kafka connected') : badge('failed', 'Kafka unreachable')}
    ${pluginConnected ? badge('succeeded', 'plugin connected') : badge('unknown', 'no plugin')}
    <span>${counted(jobSessions, 'job session')} · ${counted(taskSessions, 'task session')} · ${counted(tagsQueued, 'tag')} queued</span>`;
}

function jobLink({ job, name, state, startedAt, endedAt, live, reducers }: JobSummary, selected?: string): Markup {
  const progress = (kind: 'map' | 'reduce'): Markup | false =>
    state === 'running' &&
    live !== undefined &&
    html`<span class="progress">${kind}${meter(kind, live[kind], 1)}<span>${formatProgress(live[kind])}</span></span>`;
  return html`<a id="link-${job}-${startedAt}" href="#${job}" aria-current="${String(job === selected)}">
    <span class="line"><b title="${name}">${name || 'unnamed'}</b>${badge(state)}</span>
    <span class="line"><code>${job}</code>${endedAt !== undefined && formatDuration(endedAt - startedAt)}</span>
    ${progress('map')}${reducers > 0 && progress('reduce')}
  </a>`;
}

function messagesPanel({ handled, held }: Overview): Markup {
  return card(
    'Messages',
    table(
      ['Class', 'Handled', 'In memory'],
      [
        ['temporary', formatCount(handled.temporary), formatCount(held.temporary)],
        ['general', formatCount(handled.general), formatCount(held.general)],
        ['persistent', formatCount(handled.persistent), 'on disk'],
      ],
    ),
    'since the daemon started',
  );
}

function callsPanel({ nodes }: Overview): Markup {
  if (nodes.length === 0) return card('TaskTracker calls', note('No relay is reporting.'));
  const routes = (['absorbed', 'brokered', 'direct'] as const).map((route) => ({
    route,
    count: sum(nodes.map(({ calls }) => calls[route])),
  }));
  const total = sum(routes.map(({ count }) => count));
  const rows = routes.map(({ route, count }) => [route, meter('map', count, total), formatCount(count)]);
  return card('TaskTracker calls', table(['Route', 'Share', 'Calls'], rows), counted(nodes.length, 'relay'));
}

function loadPanel({ master, nodes }: Overview): Markup {
  const workers = nodes.toSorted((a, b) => a.host.localeCompare(b.host, 'en', { numeric: true }));
  const all = [{ ...master, host: `${master.host} (master)` }, ...workers];
  const most = Math.max(1, ...all.map(({ load }) => load[0]));
  const rows = all.map(({ host, load }) => [
    html`<span title="${host}">${host}</span>`,
    meter('map', load[0], most),
    ...load.map((value) => value.toFixed(2)),
  ]);
  return card('Load averages', table(['Node', '', '1 min', '5 min', '15 min'], rows));
}

/** Everything about the cluster, by the id of the section that shows it. */
export function clusterPanels(overview: Overview, selected?: string): Record<string, Markup> {
  return {
    status: statusLine(overview),
    jobs: html`${overview.jobs.map((summary) => jobLink(summary, selected))}`,
    messages: messagesPanel(overview),
    calls: callsPanel(overview),
    load: loadPanel(overview),
  };
}
