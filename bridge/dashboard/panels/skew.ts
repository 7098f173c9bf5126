import { counted, formatCount } from '../../base/format.ts';
import { meanShare } from '../../history/analysis.ts';
import type { JobRecord } from '../../history/job-record.ts';
import type { JobView } from '../../history/views.ts';
import { keysCaveat, shownKeys } from '../facts.ts';
import { type Content, html, type Markup } from '../markup.ts';
import { axisEnds, card, fold, membersOf, nameGroup, note, percent, table } from './parts.ts';

const TITLE = 'Skew';
const MOST_BARS = 100;

function barsOf(record: JobRecord): Content {
  const reducers = Object.keys(record.receipts).reduce((most, n) => Math.max(most, Number(n) + 1), record.reducers);
  // A bar shows the largest of its group, so that folding never hides the one that matters.
  const bars = fold(reducers, MOST_BARS).map((group) => ({
    name: nameGroup('reducer', group),
    records: Math.max(0, ...membersOf(record.receipts, group).map(({ records }) => records)),
  }));
  const most = Math.max(...bars.map(({ records }) => records));
  const mean = percent(most - meanShare(record), most);
  const rects = bars.map(
    ({ name, records }, i) =>
      html`<rect class="reduce" x="${percent(i + 0.1, bars.length)}" y="${percent(most - records, most)}" width="${percent(0.8, bars.length)}" height="${percent(records, most)}"><title>${name}: ${counted(records, 'record')}</title></rect>`,
  );
  return [
    html`<svg class="bars" role="img" aria-label="Records by reducer">${rects}<line class="mean" x2="100%" y1="${mean}" y2="${mean}"/></svg>`,
    axisEnds('reducer 0', reducers > 1 ? `reducer ${reducers - 1}` : ''),
  ];
}

function whyNoBars({ state, receipts }: JobRecord): string {
  if (Object.keys(receipts).length > 0)
    return state === 'running' ? 'No reducer has got a record yet.' : 'No reducer got a record.';
  return state === 'running'
    ? 'No reducer has all of its input yet.'
    : 'The job ended before a reducer had all of its input.';
}

export function skewPanel({ record, analysis: { skew }, withheld }: JobView): Markup {
  const keys = shownKeys(record).map(({ key, reducer = '–', records }) => [
    html`<code>${JSON.stringify(key)}</code>`,
    reducer,
    formatCount(records),
  ]);
  const caveat = keysCaveat(record);
  const heading = record.description?.partitionsByFields ? 'Heaviest partition keys' : 'Heaviest keys';
  return card(
    TITLE,
    [
      skew === undefined ? note(whyNoBars(record)) : barsOf(record),
      keys.length > 0 && [table([heading, 'Reducer', 'Records'], keys), caveat && note(caveat)],
      withheld && note('Its keys are hidden from you.'),
    ],
    skew !== undefined && `largest: ${skew.toFixed(1)} × the mean`,
  );
}
