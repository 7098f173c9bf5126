import {
  closeSync,
  fdatasync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { BridgeError } from '../base/errors.ts';
import { PRIVATE_FILE, PRIVATE_FOLDER } from '../config/home.ts';
import { applyEntry, emptyRecord, type JobRecord, type JournalEntry } from './job-record.ts';

/*
 * One file for each job, named for the time of its first entry and its id, since ids repeat:
 *
 *   mrbridge-journal 3
 *   <CRC-32 of the JSON, in eight hex digits> <one entry as JSON>
 *
 * A line counts only if it is whole and matches its checksum, so a torn write costs that entry and no other.
 */
const FORMAT = 3;
const HEADING = `mrbridge-journal ${FORMAT}\n`;
/** A later format only adds kinds of entry and fields, so a job that runs across an upgrade goes on in its file. */
const READABLE = /^mrbridge-journal [123]\n/;
const FILE_NAME = /^(\d+)-(job_\d+_\d+)\.log$/;
const DAY_MS = 86_400_000;

export interface JournalFile {
  path: string;
  job: string;
  startedAt: number;
}

function checksum(json: string): string {
  return crc32(json).toString(16).padStart(8, '0');
}

function isIntact(line: string): boolean {
  const json = line.slice(9);
  return json !== '' && line.slice(0, 8) === checksum(json);
}

/** A file with no whole line was torn in its heading, and counts as empty. */
function checkFormat(path: string, content: Buffer): void {
  if (!content.includes('\n') || READABLE.test(content.toString('utf8', 0, HEADING.length))) return;
  const next = 'Upgrade mrbridge, or move the file.';
  throw new BridgeError('UNSUPPORTED', `${path} is not a journal of format 1 to ${FORMAT}. ${next}`);
}

export function readEntries({ path }: JournalFile): JournalEntry[] {
  const content = readFileSync(path);
  checkFormat(path, content);
  const lines = content.toString().split('\n').slice(1, -1);
  return lines.filter(isIntact).map((line) => JSON.parse(line.slice(9)));
}

export function readRecord(file: JournalFile): JobRecord {
  const record = emptyRecord(file.job, file.startedAt);
  for (const entry of readEntries(file)) applyEntry(record, entry);
  return record;
}

/** Appends to one job's file. An entry is with the kernel when `append` returns, so it survives `kill -9`. */
export class JournalWriter {
  readonly #descriptor: number;
  #torn = false;

  constructor({ path }: JournalFile) {
    this.#descriptor = openSync(path, 'a+', PRIVATE_FILE);
    try {
      const content = readFileSync(this.#descriptor);
      checkFormat(path, content);
      const whole = content.lastIndexOf('\n') + 1;
      ftruncateSync(this.#descriptor, whole);
      if (whole === 0) writeFileSync(this.#descriptor, HEADING);
    } catch (error) {
      closeSync(this.#descriptor);
      throw error;
    }
  }

  append(entry: JournalEntry): void {
    const json = JSON.stringify(entry);
    // A full disk can leave half a line, which must not swallow the next.
    const line = `${this.#torn ? '\n' : ''}${checksum(json)} ${json}\n`;
    this.#torn = true;
    writeFileSync(this.#descriptor, line);
    this.#torn = false;
  }

  /** An ended job is also flushed to the disk. */
  close(): void {
    fdatasync(this.#descriptor, () => closeSync(this.#descriptor));
  }
}

/** The persistent messages of every job, under the daemon's home. */
export class Journal {
  readonly folder: string;

  constructor(home: string) {
    this.folder = join(home, 'journal');
    mkdirSync(this.folder, { recursive: true, mode: PRIVATE_FOLDER });
  }

  /** The newest first. */
  files(): JournalFile[] {
    return readdirSync(this.folder)
      .flatMap((name) => {
        const match = FILE_NAME.exec(name);
        return match ? [{ path: join(this.folder, name), startedAt: Number(match[1]), job: match[2] }] : [];
      })
      .sort((a, b) => b.startedAt - a.startedAt);
  }

  find(job: string): JournalFile | undefined {
    return this.files().find((file) => file.job === job);
  }

  fileFor(job: string, startedAt: number): JournalFile {
    return { path: join(this.folder, `${startedAt}-${job}.log`), job, startedAt };
  }

  /** Removes the jobs that nothing has been written about for so many days, unless they are still open. */
  expire(days: number, isOpen: (job: string) => boolean): void {
    for (const { path, job } of this.files()) {
      if (!isOpen(job) && Date.now() - statSync(path).mtimeMs > days * DAY_MS) rmSync(path);
    }
  }
}
