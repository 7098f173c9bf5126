import { formatDuration, formatProgress, formatTime } from '../../base/format.ts';
import { headlines } from '../../dashboard/report.ts';
import { byWorkflow, shortWorkflow } from '../../job/workflow.ts';
import type { Found, Listed } from '../../lookup/job-source.ts';
import { countAttempts } from '../../lookup/job-status.ts';
import { table } from './terminal.ts';

function progressOf({ state, live }: Listed): string {
  if (state !== 'running' || !live) return '';
  const stages = (['map', 'shuffle', 'reduce'] as const).filter((stage) => live[stage] !== undefined);
  return stages.map((stage) => `${stage} ${formatProgress(live[stage] ?? 0)}`).join(' ');
}

function tasksOf({ maps, reducers, splits, reduceTasks }: Listed): (string | number)[] {
  return [
    splits ? `${maps} for ${splits}` : (maps ?? '-'),
    reduceTasks ? `${reduceTasks} for ${reducers}` : (reducers ?? '-'),
  ];
}

export function listText(jobs: Listed[], now: number): string {
  const hasWorkflows = jobs.some(({ workflow }) => workflow);
  const rows = byWorkflow(jobs).map((summary) => {
    const { job, state, startedAt, shuffle = '-', user, name = '', title = name } = summary;
    const end = state === 'running' ? now : summary.endedAt;
    const started = startedAt ? formatTime(startedAt) : '-';
    const time = startedAt && end ? formatDuration(end - startedAt) : '-';
    return [
      job,
      `${state} ${progressOf(summary)}`.trim(),
      started,
      time,
      ...tasksOf(summary),
      shuffle,
      user || '-',
      ...(hasWorkflows ? [shortWorkflow(summary.workflow ?? '-')] : []),
      title,
    ];
  });
  return table([
    [
      'JOB',
      'STATE',
      'STARTED',
      'TIME',
      'MAPS',
      'REDUCERS',
      'SHUFFLE',
      'USER',
      ...(hasWorkflows ? ['WORKFLOW'] : []),
      'NAME',
    ],
    ...rows,
  ]);
}

export function statusText({ summary: { job, state }, view }: Found, keptUntil?: number): string {
  const lines: string[] = [];
  if (view?.record.startedAt) {
    const attempts = Object.entries(countAttempts(view.record)).flatMap(([state, n]) => (n > 0 ? `${n} ${state}` : []));
    lines.push(...headlines(view));
    if (attempts.length > 0) lines.push(`  Attempts  ${attempts.join(', ')}`);
  } else lines.push(`${job} ${state}`, "  The journal has no record of it; this is the master's word.");
  if (keptUntil) lines.push(`  Map output is kept until ${formatTime(keptUntil)}, for "mrbridge job rerun ${job}".`);
  if (view?.record.diagnosis) lines.push('', view.record.diagnosis);
  return lines.join('\n');
}
