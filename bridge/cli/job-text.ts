import { formatDuration, formatProgress, formatTime } from '../base/format.ts';
import { headlines } from '../dashboard/report.ts';
import type { AttemptState } from '../hadoop/master.ts';
import type { JobRecord } from '../history/job-record.ts';
import type { Found, Listed } from './job-source.ts';
import { table } from './terminal.ts';

function progressOf({ state, live }: Listed): string {
  if (state !== 'running' || !live) return '';
  const stages = (['map', 'shuffle', 'reduce'] as const).filter((stage) => live[stage] !== undefined);
  return stages.map((stage) => `${stage} ${formatProgress(live[stage] ?? 0)}`).join(' ');
}

export function countAttempts({ attempts }: JobRecord): Record<AttemptState, number> {
  const counts = { running: 0, succeeded: 0, failed: 0, killed: 0 };
  for (const { state } of Object.values(attempts)) counts[state]++;
  return counts;
}

export function listText(jobs: Listed[], now: number): string {
  const rows = jobs.map((summary) => {
    const { job, state, startedAt, maps = '-', reducers = '-', shuffle = '-', user, name = '' } = summary;
    const end = state === 'running' ? now : summary.endedAt;
    const started = startedAt ? formatTime(startedAt) : '-';
    const time = startedAt && end ? formatDuration(end - startedAt) : '-';
    return [job, `${state} ${progressOf(summary)}`.trim(), started, time, maps, reducers, shuffle, user || '-', name];
  });
  return table([['JOB', 'STATE', 'STARTED', 'TIME', 'MAPS', 'REDUCERS', 'SHUFFLE', 'USER', 'NAME'], ...rows]);
}

export function statusText({ summary, view }: Found, keptUntil?: number): string {
  const kept = keptUntil
    ? [`  Map output is kept until ${formatTime(keptUntil)}, for "mrbridge job rerun ${summary.job}".`]
    : [];
  if (!view)
    return [
      `${summary.job} ${summary.state}`,
      "  The journal has no record of it; this is the master's word.",
      ...kept,
    ].join('\n');
  const attempts = Object.entries(countAttempts(view.record)).flatMap(([state, n]) => (n > 0 ? `${n} ${state}` : []));
  const progress = progressOf(summary);
  return [
    ...headlines(view),
    ...(attempts.length > 0 ? [`  Attempts  ${attempts.join(', ')}`] : []),
    ...(progress ? [`  Progress  ${progress}`] : []),
    ...kept,
    ...(view.record.diagnosis ? ['', view.record.diagnosis] : []),
  ].join('\n');
}
