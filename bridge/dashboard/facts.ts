import { counted, formatCount, formatDuration, formatTime } from '../base/format.ts';
import { formatBytes, sum } from '../base/units.ts';
import type { JobRecord } from '../history/job-record.ts';
import type { JobView } from '../history/views.ts';
import type { HeavyKey } from '../records/group-tally.ts';

/** Taken from the analysis, since a browser's clock need not agree with the daemon's. */
export function elapsedOf({ analysis }: JobView): number {
  return sum(analysis.phases.map(({ ms }) => ms));
}

/** The headline figures, the same in the terminal and on the page. Those that a job does not have are left out. */
export function factsOf(view: JobView): [label: string, value: string][] {
  const { record, analysis } = view;
  const tagged = Object.keys(record.tags).length > 0;
  const facts: [string, string | false | undefined][] = [
    ['User', record.user],
    ['Started', formatTime(record.startedAt)],
    ['Time', formatDuration(elapsedOf(view))],
    ['Tasks', `${counted(record.maps, 'map')}, ${counted(record.reducers, 'reducer')}`],
    ['Shuffle', record.shuffle],
    ['Records', tagged && formatCount(analysis.records)],
    ['Pushed', tagged && formatBytes(analysis.pushedBytes)],
    ['Pulled', tagged && formatBytes(analysis.pulledBytes)],
  ];
  return facts.flatMap(([label, value]) => (value ? [[label, value]] : []));
}

export function heaviestKeys({ receipts }: JobRecord, most: number): (HeavyKey & { reducer: number })[] {
  return Object.entries(receipts)
    .flatMap(([reducer, { heaviest }]) => heaviest.map((key) => ({ ...key, reducer: Number(reducer) })))
    .sort((a, b) => b.records - a.records)
    .slice(0, most);
}
