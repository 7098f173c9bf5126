import { LineError } from '../streaming/errors.ts';
import { NO_OUTPUT, type Split, type Stage } from '../streaming/stage.ts';
import { cellsOf, columnOf, idOf } from './table.ts';

interface Columns {
  user: number;
  artist: number;
}

/** What a split without the header has to assume. */
const HETREC_COLUMNS: Columns = { user: 0, artist: 1 };

const NOT_A_ROW =
  'expected a whole-number userID and artistID, separated by a tab, comma or semicolon. ' +
  'Correct or delete the line; if it is the header, name those two columns userID and artistID.';
const COLUMNS_MOVED =
  'userID and artistID are not the first two columns, and map tasks that read other splits cannot see this header. ' +
  'Move them to the front, or read one file in one task with -D mapred.min.split.size=<its size in bytes>.';

/** Rows of user_artists.dat → `artist <tab> user`. A row means "listens to"; its weight is not read. */
export function listeningMapper(split: Split): Stage {
  let columns = HETREC_COLUMNS;
  let mayBeTitle = split.start === 0;
  /** An unreadable line at the top of the file: a title if a header follows, and otherwise a fault. */
  let unexplained: LineError | undefined;

  function readHeader(header: Columns, line: string, lineNumber: number): void {
    const isMoved = header.user !== HETREC_COLUMNS.user || header.artist !== HETREC_COLUMNS.artist;
    if (isMoved && !split.isWholeInput) throw new LineError(line, lineNumber, COLUMNS_MOVED);
    columns = header;
    mayBeTitle = false;
    unexplained = undefined;
  }

  return {
    read(line, lineNumber) {
      const cells = cellsOf(line);
      if (cells.length === 0) return NO_OUTPUT;

      const user = idOf(cells[columns.user]);
      const artist = idOf(cells[columns.artist]);
      if (user !== undefined && artist !== undefined) {
        if (unexplained) throw unexplained;
        mayBeTitle = false;
        return [`${artist}\t${user}\n`];
      }

      const header = { user: columnOf(cells, 'userid'), artist: columnOf(cells, 'artistid') };
      if (header.user >= 0 && header.artist >= 0) readHeader(header, line, lineNumber);
      else if (mayBeTitle) unexplained ??= new LineError(line, lineNumber, NOT_A_ROW);
      else throw new LineError(line, lineNumber, NOT_A_ROW);
      return NO_OUTPUT;
    },
    finish() {
      if (unexplained) throw unexplained;
      return NO_OUTPUT;
    },
  };
}
