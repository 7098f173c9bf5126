import { counted, formatCount } from '../../base/format.ts';
import { sum } from '../../base/units.ts';
import type { JobView } from '../../history/views.ts';
import { heaviestKeys } from '../facts.ts';
import { html, type Markup } from '../markup.ts';
import { axisEnds, card, fold, membersOf, nameGroup, note, percent, table } from './parts.ts';

const TITLE = 'Skew';
const MOST_BARS = 100;
const MOST_KEYS = 5;

export function skewPanel({ record, analysis }: JobView): Markup {
  if (analysis.skew === undefined) return card(TITLE, note('No reducer has reported any input.'));
  const reducers = Object.keys(record.receipts).reduce((most, n) => Math.max(most, Number(n) + 1), record.reducers);
  // A bar shows the largest of its group, so that folding never hides the one that matters.
  const bars = fold(reducers, MOST_BARS).map((group) => ({
    name: nameGroup('reducer', group),
    records: Math.max(0, ...membersOf(record.receipts, group).map(({ records }) => records)),
  }));
  const most = Math.max(...bars.map(({ records }) => records));
  const shares = Object.values(record.receipts).map(({ records }) => records);
  const mean = percent(most - sum(shares) / shares.length, most);
  const rects = bars.map(
    ({ name, records }, i) =>
      html`<rect class="reduce" x="${percent(i + 0.1, bars.length)}" y="${percent(most - records, most)}" width="${percent(0.8, bars.length)}" height="${percent(records, most)}"><title>${name}: ${counted(records, 'record')}</title></rect>`,
  );
  const keys = heaviestKeys(record, MOST_KEYS).map(({ key, reducer, records }) => [
    html`<code title="${key}">${JSON.stringify(key)}</code>`,
    reducer,
    formatCount(records),
  ]);
  return card(
    TITLE,
    [
      html`<svg class="bars" role="img" aria-label="Records by reducer">${rects}<line class="mean" x2="100%" y1="${mean}" y2="${mean}"/></svg>`,
      axisEnds('reducer 0', reducers > 1 ? `reducer ${reducers - 1}` : ''),
      keys.length > 0 && table(['Heaviest keys', 'Reducer', 'Records'], keys),
    ],
    `largest: ${analysis.skew.toFixed(1)} × the mean`,
  );
}
