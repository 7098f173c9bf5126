import { counted, formatDuration, formatZonedTime } from '../base/format.ts';
import { type JobView, titleOf, UNMEASURED } from '../history/views.ts';
import { commandFactsOf, diagnosisOf, elapsedOf, factsOf, keysCaveat, shownKeys } from './facts.ts';
import { html } from './markup.ts';
import { jobPanels } from './panels/job.ts';

const BAR_WIDTH = 30;
const CELL_WIDTH = 40;

/** Paths and class names differ at their end. */
function cell(text: string): string {
  return text.length > CELL_WIDTH ? `…${text.slice(1 - CELL_WIDTH)}` : text;
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line}`.trimEnd())] : [];
}

function phaseLines(view: JobView): string[] {
  const whole = Math.max(1, elapsedOf(view));
  const width = Math.max(...view.analysis.phases.map(({ name }) => name.length));
  return view.analysis.phases.map(({ name, ms }) => {
    if (name === UNMEASURED) return name;
    const share = `${Math.round((100 * ms) / whole)}%`;
    const bar = '#'.repeat(Math.round((BAR_WIDTH * ms) / whole));
    return `${name.padEnd(width)} ${formatDuration(ms).padStart(11)} ${share.padStart(4)}  ${bar}`;
  });
}

function counterLines({ counters = {} }: JobView['record']): string[] {
  return Object.entries(counters).flatMap(([group, values]) => [
    group,
    ...Object.entries(values).map(([name, value]) => `  ${name}=${value}`),
  ]);
}

/** The job's id, state and name, then its headline figures. */
export function headlines(view: JobView): string[] {
  const { job, state } = view.record;
  const name = titleOf(view.record);
  const facts = [...factsOf(view), ...commandFactsOf(view.record)].map(
    ([label, value]) => `  ${label.padEnd(9)} ${value.replace(/\s/g, ' ')}`,
  );
  return [`${job} ${state}${name && `: ${name.replace(/\s/g, ' ')}`}`, ...facts];
}

export function textReport(view: JobView, takenAt: number): string {
  const { record, analysis } = view;
  const keys = shownKeys(record).map(
    ({ key, reducer, records }) =>
      `${JSON.stringify(key)}: ${counted(records, 'record')}${reducer === undefined ? '' : `, reducer ${reducer}`}`,
  );
  const idle = record.state === 'succeeded' ? ['Nothing stands out.'] : [];
  return [
    ...headlines(view),
    ...section('Diagnosis', diagnosisOf(record)?.split('\n') ?? []),
    ...section('Where the time went', phaseLines(view)),
    ...section('Heaviest keys', keys.concat((keys.length > 0 && keysCaveat(record)) || [])),
    ...section('Counters', counterLines(record)),
    ...section('What to change', analysis.advice.length > 0 ? analysis.advice.map((line) => `- ${line}`) : idle),
    '',
    `As of ${formatZonedTime(takenAt)}.`,
  ].join('\n');
}

/** The rows of a table, with a column for each job. What only some of them have is a dash in the others. */
export function sideBySide(views: JobView[]): string[][] {
  const rowsOf = (figures: (view: JobView) => string[][]): string[][] => {
    const columns = views.map((view) => new Map(figures(view) as [string, string][]));
    const labels = new Set(columns.flatMap((column) => [...column.keys()]));
    return [...labels].map((label) => [`  ${label}`, ...columns.map((column) => cell(column.get(label) ?? '-'))]);
  };
  const part = (title: string, rows: string[][]): string[][] => {
    const blank = views.map(() => '');
    return rows.length > 0 ? [['', ...blank], [title, ...blank], ...rows] : [];
  };
  const groups = new Set(views.flatMap(({ record }) => Object.keys(record.counters ?? {})));
  const phasesOf = ({ analysis }: JobView): string[][] =>
    analysis.phases.flatMap(({ name, ms }) => (name === UNMEASURED ? [] : [[name, formatDuration(ms)]]));
  const countersOf =
    (group: string) =>
    ({ record }: JobView): string[][] =>
      Object.entries(record.counters?.[group] ?? {}).map(([name, value]) => [name, String(value)]);
  return [
    ['', ...views.map(({ record }) => record.job)],
    ...rowsOf((view) => [
      ['Name', titleOf(view.record)],
      ['State', view.record.state],
      ...factsOf(view),
      ...commandFactsOf(view.record),
    ]),
    ...part('Where the time went', rowsOf(phasesOf)),
    ...[...groups].flatMap((group) => part(group.trim(), rowsOf(countersOf(group)))),
  ];
}

/** One file that loads nothing and runs nothing. `stylesheet` is the dashboard's own, and is not escaped. */
export function htmlReport(view: JobView, stylesheet: string, takenAt: number): string {
  const sections = Object.entries(jobPanels(view)).map(([id, panel]) => html`<section id="${id}">${panel}</section>`);
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="content-security-policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
${html`<title>${view.record.job} · mrbridge</title>`}
<style>${stylesheet}</style>
</head>
<body>${html`<main class="panels report">${sections}<p class="note">As of ${formatZonedTime(takenAt)}.</p></main>`}</body>
</html>
`;
}
