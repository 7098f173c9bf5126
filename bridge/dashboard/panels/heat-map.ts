import { formatBytes, sum } from '../../base/units.ts';
import type { JobRecord } from '../../history/job-record.ts';
import { html, type Markup } from '../markup.ts';
import { axisEnds, card, fold, membersOf, nameGroup, note, percent } from './parts.ts';

const TITLE = 'Bytes from map to reducer';
const MOST_ROWS = 40;
/** Keeps a cell that got a little apart from one that got nothing. */
const FAINTEST = 0.08;

export function heatMapPanel(record: JobRecord): Markup {
  const tags = Object.values(record.tags);
  const width = tags[0]?.columns.length ?? 0;
  if (width === 0) return card(TITLE, note('No map has sent a tag.'));
  // A job's first tags can arrive before its facts.
  const maps = tags.reduce((most, { map }) => Math.max(most, map + 1), record.maps);
  const reducers = Math.max(record.reducers, width);
  const [rows, columns] = [fold(maps, MOST_ROWS), fold(reducers, width)];
  // Groups differ in size by one, so sums would draw stripes that are not in the data. Means do not.
  const cells = rows.flatMap((row, y) => {
    const members = membersOf(record.tags, row);
    if (members.length === 0) return [];
    return columns.map((column, x) => {
      const bytes = sum(members.map((tag) => tag.columns[x] ?? 0)) / members.length / (column.end - column.first);
      return { x, y, bytes, name: `${nameGroup('map', row)} to ${nameGroup('reducer', column)}` };
    });
  });
  const most = Math.max(...cells.map(({ bytes }) => bytes));
  const rects = cells.map(({ x, y, bytes, name }) => {
    const opacity = bytes > 0 ? FAINTEST + ((1 - FAINTEST) * bytes) / most : 0;
    return html`<rect x="${percent(x, width)}" y="${percent(y, rows.length)}" width="${percent(1, width)}" height="${percent(1, rows.length)}" fill-opacity="${opacity.toFixed(2)}"><title>${name}: ${formatBytes(bytes)}</title></rect>`;
  });
  const folded = rows.length < maps || width < reducers;
  return card(
    TITLE,
    html`<div class="heat">
      ${axisEnds('map 0', maps > 1 ? `map ${maps - 1}` : '')}<svg class="plot map" role="img" aria-label="${TITLE}">${rects}</svg>
      <span></span>${axisEnds('reducer 0', reducers > 1 ? `reducer ${reducers - 1}` : '')}
    </div>${note('Keys and values as reducers get them. Pushed and pulled bytes are as stored: with framing, and with repeats counted or compressed where that pays.')}`,
    html`${folded && 'means, '}0 <i class="ramp"></i> ${formatBytes(most)}`,
  );
}
