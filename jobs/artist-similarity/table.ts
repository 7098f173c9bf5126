/** In order of precedence: a file with semicolons may hold bare commas, and one with tabs may hold both. */
const SEPARATORS = ['\t', ';', ','] as const;
export type Separator = (typeof SEPARATORS)[number];

const QUOTED = '"(?:[^"]|"")*"';
const QUOTED_TEXT = new RegExp(QUOTED, 'g');

/** Quotes count only around a whole cell, because HetRec leaves names such as `"Weird Al" Yankovic` bare. */
const cellPattern = (separator: Separator) =>
  new RegExp(`${separator}(?: *(${QUOTED}) *(?=${separator}|$)|([^${separator}]*))`, 'g');
const CELL = { '\t': cellPattern('\t'), ';': cellPattern(';'), ',': cellPattern(',') };

/** A data frame writes 12 as 12.0. Longer fractions are refused: 12.000 may mean twelve thousand. */
const ID = /^\d{1,15}(?:\.0)?$/;

export function separatorOf(line: string): Separator {
  const bare = line.replace(QUOTED_TEXT, '');
  return SEPARATORS.find((separator) => bare.includes(separator)) ?? '\t';
}

/** Trimmed, unquoted cells. A row with nothing but separators has none. */
export function cellsOf(line: string, separator = separatorOf(line)): string[] {
  // The leading separator gives the first cell the same shape as the rest, even when it is empty.
  const matches = (separator + line.replace(/^\ufeff/, '')).matchAll(CELL[separator]);
  const cells = Array.from(matches, ([, quoted, bare]) => (quoted?.slice(1, -1).replaceAll('""', '"') ?? bare).trim());
  return cells.some((cell) => cell !== '') ? cells : [];
}

/** The index of the first cell that spells one of `names`, whatever its case, spaces and punctuation; else -1. */
export function columnOf(cells: string[], ...names: string[]): number {
  return cells.findIndex((cell) => names.includes(cell.toLowerCase().replace(/[^a-z0-9]/g, '')));
}

export function idOf(cell: string | undefined): number | undefined {
  return cell !== undefined && ID.test(cell) ? Number(cell) : undefined;
}
