import { formatDuration, formatProgress, formatTime } from '../../base/format.ts';
import { headlines } from '../../dashboard/report.ts';
import type { Found, Listed } from '../../lookup/job-source.ts';
import { countAttempts } from '../../lookup/job-status.ts';
import { table } from './terminal.ts';

function progressOf({ state, live }: Listed): string {
  if (state !== 'running' || !live) return '';
  const stages = (['map', 'shuffle', 'reduce'] as const).filter((stage) => live[stage] !== undefined);
  return stages.map((stage) => `${stage} ${formatProgress(live[stage] ?? 0)}`).join(' ');
}

export function listText(jobs: Listed[], now: number): string {
  const rows = jobs.map((summary) => {
    const { job, state, startedAt, maps = '-', reducers = '-', shuffle = '-', user, name = '', title = name } = summary;
    const end = state === 'running' ? now : summary.endedAt;
    const started = startedAt ? formatTime(startedAt) : '-';
    const time = startedAt && end ? formatDuration(end - startedAt) : '-';
    return [job, `${state} ${progressOf(summary)}`.trim(), started, time, maps, reducers, shuffle, user || '-', title];
  });
  return table([['JOB', 'STATE', 'STARTED', 'TIME', 'MAPS', 'REDUCERS', 'SHUFFLE', 'USER', 'NAME'], ...rows]);
}

export function statusText({ summary, view }: Found, keptUntil?: number): string {
  const kept = keptUntil
    ? [`  Map output is kept until ${formatTime(keptUntil)}, for "mrbridge job rerun ${summary.job}".`]
    : [];
  const diagnosis = view?.record.diagnosis ? ['', view.record.diagnosis] : [];
  if (!view?.record.startedAt)
    return [
      `${summary.job} ${summary.state}`,
      "  The journal has no record of it; this is the master's word.",
      ...kept,
      ...diagnosis,
    ].join('\n');
  const attempts = Object.entries(countAttempts(view.record)).flatMap(([state, n]) => (n > 0 ? `${n} ${state}` : []));
  return [
    ...headlines(view),
    ...(attempts.length > 0 ? [`  Attempts  ${attempts.join(', ')}`] : []),
    ...kept,
    ...diagnosis,
  ].join('\n');
}
