import { parseRow, type Row } from './row.ts';

const NEIGHBOURS_SHOWN = 3;

/** Lists the `artists` most-listened artists and their nearest few. `output` is the final parts, in any order. */
export function summarise(output: string, artists: number): string {
  const rows = output.split('\n').filter(Boolean).map(parseRow);
  const shown = rows.filter((row) => row.rank <= NEIGHBOURS_SHOWN).sort(byPopularity);
  const leaders = shown.filter((row) => row.rank === 1).slice(0, artists);
  const leaderIds = new Set(leaders.map((row) => row.id));
  return shown
    .filter((row) => leaderIds.has(row.id))
    .map(describe)
    .join('');
}

function byPopularity(a: Row, b: Row): number {
  return b.listeners - a.listeners || a.id - b.id || a.rank - b.rank;
}

function describe(row: Row): string {
  const heading = row.rank === 1 ? `${row.name} (${row.listeners} listener${row.listeners === 1 ? '' : 's'})\n` : '';
  return `${heading}  ${row.cosine.toFixed(3)}  ${row.neighbourName} (${row.coListeners} shared)\n`;
}
