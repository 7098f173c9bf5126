import { existsSync, readFileSync } from 'node:fs';
import { InputError, LineError } from '../streaming/errors.ts';
import { linesOf } from '../streaming/lines.ts';
import { cellsOf, columnOf, idOf, type Separator, separatorOf } from './table.ts';

/** The side file's name in the task's working directory. */
export const NAMES_FILE = 'artists.dat';

interface Header {
  separator: Separator;
  width: number;
  id: number;
  name: number;
}

export function loadArtistNames(file: string): Map<number, string> {
  if (!existsSync(file)) {
    throw new InputError(`There is no ${file} in the working directory. Ship it with -files <path>#${file}.`);
  }
  try {
    const names = parseArtistNames(linesOf(readFileSync(file), 'utf8'));
    if (names.size > 0) return names;
  } catch (error) {
    throw error instanceof LineError ? error.locate({ file, start: 0 }) : error;
  }
  throw new InputError(`${file} names no artists. It needs a header with the columns id and name, and rows below it.`);
}

/** Names by artist id. Lines above the header are a title. */
export function parseArtistNames(lines: string[]): Map<number, string> {
  const names = new Map<number, string>();
  let header: Header | undefined;

  for (const [index, line] of lines.entries()) {
    const fault = (problemAndFix: string) => new LineError(line, index + 1, problemAndFix);
    const cells = cellsOf(line, header?.separator);
    if (cells.length === 0) continue;

    const id = header && idOf(cells[header.id]);
    if (header === undefined || id === undefined) {
      const found = headerOf(line);
      if (header && !found) throw fault('expected a whole-number id. Correct or delete the line.');
      header = found;
      continue;
    }
    // Even an empty extra cell is suspect: a bare comma in a name pushes an empty pictureURL off the end.
    if (cells.length > header.width) {
      throw fault('more cells than the header. Put quotes around a name that holds the separator, or drop the extras.');
    }
    // A tab, possible inside quotes, would shift the output's columns.
    const name = cells[header.name]?.replaceAll('\t', ' ');
    if (!name) throw fault(`artist ${id} has no name. Add one or delete the line.`);
    const earlier = names.get(id) ?? name;
    if (earlier !== name) throw fault(`artist ${id} is already named "${earlier}". Keep one of the two rows.`);
    names.set(id, name);
  }
  return names;
}

function headerOf(line: string): Header | undefined {
  const separator = separatorOf(line);
  const cells = cellsOf(line, separator);
  const id = columnOf(cells, 'id', 'artistid');
  const name = columnOf(cells, 'name', 'artistname');
  return id >= 0 && name >= 0 ? { separator, width: cells.length, id, name } : undefined;
}
