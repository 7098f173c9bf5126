import type { AttemptState, JobState } from '../hadoop/master.ts';
import type { HeavyKey } from '../records/group-tally.ts';
import type { Receipt, Reduced, Shuffle, Tag } from '../shuffle/messages.ts';

export interface JobFacts {
  job: string;
  name: string;
  user: string;
  maps: number;
  reducers: number;
  /** The path that its shuffle takes; absent for a job that mrbridge did not submit. */
  shuffle?: string;
}

/** A tag as the journal keeps it. `columns` are its bytes by reducer, folded into at most HEAT_COLUMNS groups. */
export type TagNote = Omit<Tag, 'indexes' | 'epoch' | 'digest' | 'split'> & { columns: number[] };

/** The persistent messages: what the journal holds of a job, in the order in which the daemon handled it. */
export type JournalEntry =
  | { type: 'job'; at: number; facts: JobFacts }
  | { type: 'run'; at: number; run: Shuffle }
  | { type: 'attempt'; at: number; attempt: string; host: string; state: AttemptState }
  | TagNote
  | { type: 'acknowledged'; at: number; map: number; attempt: string; sequence: number }
  | Receipt
  | Reduced
  | { type: 'diagnosis'; at: number; text: string }
  | { type: 'ended'; at: number; state: Exclude<JobState, 'running'> }
  | { type: 'cleaned'; at: number };

export const HEAT_COLUMNS = 64;

export interface AttemptRecord {
  attempt: string;
  host: string;
  state: AttemptState;
  startedAt: number;
  /** When a reducer had all of its input. */
  fetchedAt?: number;
  endedAt?: number;
}

export interface TagRecord extends TagNote {
  acknowledgedAt?: number;
  /** Its place in the order in which the JobTracker took tags from its buffer. */
  sequence?: number;
}

export interface ReducerRecord extends Pick<Receipt, 'records' | 'recordBytes' | 'spilledBytes'> {
  heaviest: HeavyKey[];
}

/** Everything that is known of one job: the sum of its journal entries. */
export interface JobRecord extends JobFacts {
  state: JobState;
  startedAt: number;
  endedAt?: number;
  cleaned: boolean;
  run?: Shuffle;
  diagnosis?: string;
  attempts: Record<string, AttemptRecord>;
  /** By map. */
  tags: Record<number, TagRecord>;
  /** By reducer. */
  receipts: Record<number, ReducerRecord>;
}

export function emptyRecord(job: string, startedAt: number): JobRecord {
  const facts = { job, name: '', user: '', maps: 0, reducers: 0 };
  return { ...facts, state: 'running', startedAt, cleaned: false, attempts: {}, tags: {}, receipts: {} };
}

function attemptOf(record: JobRecord, attempt: string, host: string, startedAt: number): AttemptRecord {
  record.attempts[attempt] ??= { attempt, host, state: 'running', startedAt };
  return record.attempts[attempt];
}

/** Without relays the agents' own messages are all that tells of an attempt, so they count as its end. */
function finish(attempt: AttemptRecord, at: number): void {
  if (attempt.state === 'running') Object.assign(attempt, { state: 'succeeded', endedAt: at });
}

export function applyEntry(record: JobRecord, entry: JournalEntry): void {
  switch (entry.type) {
    case 'job':
      Object.assign(record, entry.facts);
      break;
    case 'run':
      record.run = entry.run;
      break;
    case 'attempt': {
      const attempt = attemptOf(record, entry.attempt, entry.host, entry.at);
      if (entry.state !== 'running') Object.assign(attempt, { state: entry.state, endedAt: entry.at });
      break;
    }
    case 'tag':
      record.tags[entry.map] = { ...entry };
      finish(attemptOf(record, entry.attempt, entry.host, entry.startedAt), entry.at);
      break;
    case 'acknowledged':
      Object.assign(record.tags[entry.map] ?? {}, { acknowledgedAt: entry.at, sequence: entry.sequence });
      break;
    case 'receipt': {
      const { records, recordBytes, spilledBytes } = entry;
      record.receipts[entry.reducer] = { records, recordBytes, spilledBytes, heaviest: [] };
      attemptOf(record, entry.attempt, entry.host, entry.startedAt).fetchedAt = entry.at;
      break;
    }
    case 'reduced':
      Object.assign(record.receipts[entry.reducer] ?? {}, { heaviest: entry.heaviest });
      finish(attemptOf(record, entry.attempt, entry.host, entry.startedAt), entry.at);
      break;
    case 'diagnosis':
      record.diagnosis = entry.text;
      break;
    case 'ended':
      Object.assign(record, { state: entry.state, endedAt: entry.at });
      for (const attempt of Object.values(record.attempts)) {
        if (attempt.state === 'running') Object.assign(attempt, { state: 'killed', endedAt: entry.at });
      }
      break;
    case 'cleaned':
      record.cleaned = true;
      break;
  }
}

/** What the daemon streams to a client that follows a job. */
export interface LiveStatus {
  /** Whether the scheduler plugin is reporting. If not, the client asks the master itself. */
  informed: boolean;
  ended: boolean;
  map: number;
  reduce: number;
  failures: number;
}

/** The same for people: `reduce` starts where the shuffle ends. */
export interface ShownStatus extends LiveStatus {
  /** A daemon of an earlier release leaves it out. */
  shuffle?: number;
}
