import { counted, formatDuration } from '../../base/format.ts';
import { sum } from '../../base/units.ts';
import { parseAttempt } from '../../hadoop/ids.ts';
import type { AttemptRecord } from '../../history/job-record.ts';
import type { JobView } from '../../history/views.ts';
import { elapsedOf } from '../facts.ts';
import { html, type Markup } from '../markup.ts';
import { card, legend, note, percent } from './parts.ts';

interface Scale {
  start: number;
  length: number;
  laneHeight: number;
}

const HEIGHT = 360;
const THINNEST_LANE = 4;
const THICKEST_LANE = 18;
const MOST_TICKS = 8;
const SECONDS_PER_TICK = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600];

const isMap = ({ attempt }: AttemptRecord): boolean => parseAttempt(attempt)?.isMap ?? true;

/** Hadoop does not name its slots, so each attempt takes the first lane that is free when it starts. */
function lanesOf(attempts: AttemptRecord[]): AttemptRecord[][] {
  const lanes: AttemptRecord[][] = [];
  for (const attempt of attempts.toSorted((a, b) => a.startedAt - b.startedAt)) {
    const free = lanes.find((lane) => (lane.at(-1)?.endedAt ?? Infinity) <= attempt.startedAt);
    if (free) free.push(attempt);
    else lanes.push([attempt]);
  }
  return lanes;
}

function workersOf(attempts: AttemptRecord[]): { host: string; lanes: AttemptRecord[][] }[] {
  const hosts = [...new Set(attempts.map(({ host }) => host))];
  return hosts
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .map((host) => {
      const own = attempts.filter((attempt) => attempt.host === host);
      return { host, lanes: [...lanesOf(own.filter(isMap)), ...lanesOf(own.filter((attempt) => !isMap(attempt)))] };
    });
}

function ticksOf(length: number): { at: number; label: string }[] {
  const seconds = length / 1000;
  const step =
    SECONDS_PER_TICK.find((s) => seconds / s <= MOST_TICKS) ?? 86_400 * Math.ceil(seconds / 86_400 / MOST_TICKS);
  const [unit, size] = step >= 3600 ? ['h', 3600] : step >= 60 ? ['min', 60] : ['s', 1];
  // A label at the very end would be cut off.
  return Array.from({ length: Math.ceil((0.96 * seconds) / step) }, (_, i) => ({
    at: i * step * 1000,
    label: `${Number(((i * step) / size).toFixed(1))} ${unit}`,
  }));
}

function bar(attempt: AttemptRecord, lane: number, { start, length, laneHeight }: Scale, brokered: boolean): Markup {
  const { state, startedAt, fetchedAt, endedAt = start + length } = attempt;
  const rect = (colour: string, from: number, to: number): Markup => {
    const width = percent(Math.max(to - from, length / 500), length);
    return html`<rect class="${colour}" x="${percent(from - start, length)}" y="${lane * laneHeight}" width="${width}" height="${laneHeight - 1}"/>`;
  };
  const parts = (): Markup | Markup[] => {
    if (state === 'failed' || state === 'killed') return rect(state, startedAt, endedAt);
    if (isMap(attempt)) return rect('map', startedAt, endedAt);
    if (fetchedAt) return [rect('shuffle', startedAt, fetchedAt), rect('reduce', fetchedAt, endedAt)];
    // On Hadoop's own shuffle there is no receipt to say when the fetching ended.
    return rect(brokered && state === 'running' ? 'shuffle' : 'reduce', startedAt, endedAt);
  };
  return html`<g class="attempt"><title>${attempt.attempt}: ${state}, ${formatDuration(endedAt - startedAt)}</title>${parts()}</g>`;
}

export function timelinePanel(view: JobView): Markup {
  const attempts = Object.values(view.record.attempts);
  if (attempts.length === 0) return card('Timeline', note('No attempt has been reported.'));
  const workers = workersOf(attempts);
  const fitting = Math.floor(HEIGHT / sum(workers.map(({ lanes }) => lanes.length)));
  const laneHeight = Math.min(THICKEST_LANE, Math.max(THINNEST_LANE, fitting));
  const scale = { start: view.record.startedAt, length: elapsedOf(view), laneHeight };
  const ticks = ticksOf(scale.length).map(({ at, label }) => ({ x: percent(at, scale.length), label }));
  const grid = ticks.map(({ x }) => html`<line x1="${x}" x2="${x}" y2="100%"/>`);
  const rows = workers.map(({ host, lanes }) => {
    const bars = lanes.map((lane, i) => lane.map((attempt) => bar(attempt, i, scale, view.record.run !== undefined)));
    return html`<span title="${host}">${host}</span><svg height="${lanes.length * laneHeight}" role="img" aria-label="Attempts on ${host}">${grid}${bars}</svg>`;
  });
  const axis = ticks.map(({ x, label }) => html`<text x="${x}" y="12">${label}</text>`);
  return card(
    `Timeline of ${counted(attempts.length, 'attempt')}`,
    html`<div class="timeline">${rows}<span></span><svg height="16">${axis}</svg></div>`,
    legend(['map', 'shuffle', 'reduce', 'failed', 'killed'].map((kind) => [kind, kind])),
  );
}
