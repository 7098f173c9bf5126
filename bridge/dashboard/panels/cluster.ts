import { counted, formatCount, formatDuration, listed } from '../../base/format.ts';
import { formatBytes, sum } from '../../base/units.ts';
import { missingRelays, type Overview } from '../../history/views.ts';
import { html, type Markup } from '../markup.ts';
import { badge, card, meter, note, table } from './parts.ts';

/** What is missing, what that costs, and what to do. */
function* troublesOf(overview: Overview): Generator<string> {
  const { ready, hasControlPlane, pluginConnected, workers, silentRelays, silentWorkers, nodes } = overview;
  const { stoppedServices, hdfsAnswers } = overview;
  if (stoppedServices.length > 0)
    yield `Not running: ${stoppedServices.join(', ')}. Run "mrbridge cluster up" to restart what is down.`;
  if (hdfsAnswers === false) yield 'The NameNode does not answer. Start it, or check it with "mrbridge doctor".';
  if (!ready) yield 'The daemon cannot reach Kafka, so bridge jobs cannot move their data. Start the broker.';
  if (workers === undefined) yield 'The master has not answered. Check it with "mrbridge doctor".';
  if (workers === 0) yield 'No worker is connected to the master, so no task can run.';
  if (!hasControlPlane) return;
  if (!pluginConnected && workers !== undefined)
    yield 'The scheduler plugin is not connected. Jobs run, but the master is as busy as on stock Hadoop. "mrbridge doctor" says why.';
  // Relays report through Kafka.
  if (!ready) return;
  if (silentRelays.length > 0)
    yield `The relay on ${listed(silentRelays)} has stopped reporting. A worker is cut off while its relay is down: start it again.`;
  else if (missingRelays(overview) > 0)
    yield `${counted(missingRelays(overview), 'worker')} of ${workers} reported no relay. Such a worker calls the master itself, and its tasks are shown late.`;
  if (workers === undefined) return;
  if (silentWorkers.length > 0)
    yield `The TaskTracker on ${listed(silentWorkers)} has stopped calling its relay. Start it again.`;
  else if (nodes.length > workers)
    yield `${counted(nodes.length, 'relay')} report, but the master has ${counted(workers, 'worker')}. A TaskTracker is down: start it again.`;
}

function healthPanel(overview: Overview): Markup {
  const troubles = [...troublesOf(overview)];
  return html`${troubles.length > 0 && html`<ul class="card">${troubles.map((trouble) => html`<li>${trouble}</li>`)}</ul>`}`;
}

function statusLine(overview: Overview): Markup {
  const { cluster, workers, jobSessions } = overview;
  const troubles = [...troublesOf(overview)].length;
  return html`<code>${cluster}</code>
    ${troubles === 0 ? badge('succeeded', 'All is well') : badge('failed', counted(troubles, 'problem'))}
    <span>${workers !== undefined && `${counted(workers, 'worker')} · `}${counted(jobSessions, 'job')} running</span>`;
}

function partsPanel({
  ready,
  hdfsAnswers,
  workers,
  hasControlPlane,
  pluginConnected,
  nodes,
  heldBytes,
}: Overview): Markup {
  const control = [
    ['Relays, which answer for the master', `${formatCount(nodes.length)} reporting`],
    ['Scheduler plugin', pluginConnected ? 'connected' : 'not connected'],
  ];
  const rows = [
    ['Workers', workers === undefined ? 'not known' : formatCount(workers)],
    ['NameNode', hdfsAnswers === undefined ? 'not known' : hdfsAnswers ? 'answers' : 'unreachable'],
    ['Kafka', ready ? 'connected' : 'unreachable'],
    ...(hasControlPlane ? control : []),
    ['Map output of running jobs', formatBytes(heldBytes.running)],
    ['Map output kept for reruns', formatBytes(heldBytes.kept)],
  ];
  return card('Cluster', [
    table([], rows),
    !hasControlPlane && note('This is YARN, which needs no relays and no plugin.'),
  ]);
}

function callsPanel({ hasControlPlane, recentCalls: { ms, absorbed, brokered, direct } }: Overview): Markup {
  const title = "Workers' calls to the master";
  const total = sum([absorbed, brokered, direct]);
  if (!hasControlPlane) return html``;
  if (total === 0) return card(title, note('No relay has reported a call lately.'));
  const share = (count: number): string => `${Math.round((100 * count) / total)}%`;
  const routes = { 'Answered by a relay': absorbed, 'Passed on through Kafka': brokered, 'Passed on directly': direct };
  const rows = Object.entries(routes).map(([route, count]) => [
    route,
    meter('map', count, total),
    share(count),
    formatCount(count),
  ]);
  return card(
    title,
    [html`<p><b>${share(absorbed)}</b> were kept off the master.</p>`, table(['', '', 'Share', 'Calls'], rows)],
    `in the last ${formatDuration(1000 * Math.round(ms / 1000))}`,
  );
}

function loadPanel({ master, nodes }: Overview): Markup {
  const workers = nodes.toSorted((a, b) => a.host.localeCompare(b.host, 'en', { numeric: true }));
  const all = [{ ...master, host: `${master.host} (master)` }, ...workers];
  const most = Math.max(1, ...all.map(({ load }) => load[0]));
  const rows = all.map(({ host, load }) => [
    html`${host}`,
    meter('map', load[0], most),
    ...load.map((value) => value.toFixed(2)),
  ]);
  return card('Load averages', table(['Node', '', '1 min', '5 min', '15 min'], rows));
}

/** Everything about the cluster, by the id of the section that shows it. */
export function clusterPanels(overview: Overview): Record<string, Markup> {
  return {
    status: statusLine(overview),
    health: healthPanel(overview),
    parts: partsPanel(overview),
    calls: callsPanel(overview),
    load: loadPanel(overview),
  };
}
