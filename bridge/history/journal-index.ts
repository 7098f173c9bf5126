import {
  appendFileSync,
  closeSync,
  existsSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { KIB } from '../base/units.ts';
import { PRIVATE_FILE } from '../config/home.ts';
import { type Journal, type JournalFile, readRecord } from './journal.ts';
import { placeOf } from './search.ts';
import { type OwnedSummary, ownedSummaryOf } from './views.ts';

type Row = [summary: OwnedSummary, cleaned: boolean];

const TEXTS = ['job', 'name', 'title', 'programs', 'user', 'state'];

/**
 * One line for each ended job of the journal, in a file beside it, so that a search reads that and holds none of it.
 * It is only a cache: what is missing or damaged is made again from the journal.
 */
export class JournalIndex {
  readonly #journal: Journal;
  readonly #path: string;
  /** Those that are not in the file: they have not ended, or the disk is full. */
  #unlisted: JournalFile[] = [];
  #folderChangedAt: number | undefined;

  constructor(journal: Journal) {
    this.#journal = journal;
    this.#path = `${journal.folder}-index-2`;
    rmSync(`${journal.folder}-index-1`, { force: true });
  }

  /** Every job, in no order, but those that are `open` and so are known better elsewhere. */
  *summaries(open: Set<string>): Generator<OwnedSummary> {
    const unended = this.#update(open);
    for (const [summary] of this.#rows()) if (!open.has(placeOf(summary))) yield summary;
    yield* unended;
  }

  /** The files of jobs that may still need a session. */
  unsettled(): JournalFile[] {
    this.#update(new Set());
    const files = [...this.#unlisted];
    for (const [{ job, startedAt }, cleaned] of this.#rows())
      if (!cleaned) files.push(this.#journal.fileFor(job, startedAt));
    return files;
  }

  /** Returns the summaries that it could not add. */
  #update(open: Set<string>): OwnedSummary[] {
    const { mtimeMs } = statSync(this.#journal.folder);
    if (mtimeMs !== this.#folderChangedAt || !existsSync(this.#path)) this.#compare();
    // A time that is this fresh may be given to a later change too.
    this.#folderChangedAt = Date.now() - mtimeMs > 50 ? mtimeMs : undefined;
    const left: OwnedSummary[] = [];
    this.#unlisted = this.#unlisted.filter((file) => {
      if (open.has(placeOf(file))) return true;
      let row: Row | undefined;
      try {
        const record = readRecord(file);
        row = [ownedSummaryOf(record), record.cleaned];
        if (record.state !== 'running')
          return void appendFileSync(this.#path, `\n${JSON.stringify(row)}`, { mode: PRIVATE_FILE });
      } catch {
        // The daemon's log names a file that cannot be read at each start, and the job's own route says what is wrong.
      }
      if (row) left.push(row[0]);
      return true;
    });
    return left;
  }

  /** Finds the files that have come, and drops the rows of those that have gone. */
  #compare(): void {
    const files = new Map(this.#journal.files().map((file) => [placeOf(file), file]));
    const stale = new Set<string>();
    for (const [summary] of this.#rows()) if (!files.delete(placeOf(summary))) stale.add(placeOf(summary));
    this.#unlisted = [...files.values()];
    if (stale.size === 0) return;
    const temporary = `${this.#path}.tmp`;
    const descriptor = openSync(temporary, 'w', PRIVATE_FILE);
    try {
      for (const row of this.#rows())
        if (!stale.has(placeOf(row[0]))) writeFileSync(descriptor, `\n${JSON.stringify(row)}`);
      renameSync(temporary, this.#path);
    } finally {
      closeSync(descriptor);
      rmSync(temporary, { force: true });
    }
  }

  *#rows(): Generator<Row> {
    if (!existsSync(this.#path)) return;
    const descriptor = openSync(this.#path, 'r');
    const [block, decoder] = [Buffer.alloc(64 * KIB), new StringDecoder()];
    try {
      for (let rest = '', count = 1; count > 0; ) {
        count = readSync(descriptor, block);
        const lines = (rest + decoder.write(block.subarray(0, count))).split('\n');
        rest = count > 0 ? (lines.pop() as string) : '';
        for (const line of lines) yield* parsed(line);
      }
    } finally {
      closeSync(descriptor);
    }
  }
}

function parsed(line: string): Row[] {
  try {
    const row = line === '' ? undefined : JSON.parse(line);
    const [summary] = row ?? [];
    const isWhole = typeof summary?.startedAt === 'number' && TEXTS.every((name) => typeof summary[name] === 'string');
    return isWhole ? [row] : [];
  } catch {
    return []; // A torn write.
  }
}
