import type { JobDescription } from '../diagnosis/description.ts';
import type { Hint } from '../diagnosis/inspector.ts';
import { taskOf } from '../hadoop/ids.ts';
import type { AttemptState, JobState } from '../hadoop/master.ts';
import type { HadoopProgress } from '../hadoop/progress.ts';
import type { Progress } from '../job/events.ts';
import type { Diagnosis, JsonCounters } from '../job/outcome.ts';
import type { HeavyKey } from '../records/keys/group-tally.ts';
import type { Receipt, Reduced, Shuffle, Tag } from '../shuffle/messages.ts';

export interface JobFacts {
  job: string;
  name: string;
  /** The id of the script or query that it is a step of. */
  workflow?: string;
  user: string;
  /** Its map tasks, and its partitions. */
  maps: number;
  reducers: number;
  /** Present where each map runs a group of splits, or each reduce task a range of partitions. */
  splits?: number;
  reduceTasks?: number;
  /** The path that its shuffle takes; absent for a job that mrbridge did not submit. */
  shuffle?: string;
}

/** A tag as the journal keeps it. `columns` are its bytes by reducer, folded into at most HEAT_COLUMNS groups. */
export type TagNote = Omit<Tag, 'indexes' | 'epoch' | 'digest' | 'split' | 'heavy'> & {
  columns: number[];
  heavy?: (HeavyKey & { reducer?: number })[];
};

/** The persistent messages: what the journal holds of a job, in the order in which the daemon handled it. */
export type JournalEntry =
  | { type: 'job'; at: number; facts: JobFacts }
  | { type: 'owner'; at: number; owner: string }
  | { type: 'run'; at: number; run: Shuffle }
  | { type: 'attempt'; at: number; attempt: string; host: string; state: AttemptState; startedAt?: number }
  | { type: 'description'; at: number; description: JobDescription }
  | { type: 'counters'; at: number; counters: JsonCounters }
  | TagNote
  /** Those of a tag that was first read without the job's key. */
  | ({ type: 'keys' } & Pick<TagNote, 'at' | 'map' | 'heavy' | 'strayKey'>)
  | { type: 'acknowledged'; at: number; map: number; attempt: string; sequence: number }
  | Receipt
  | Reduced
  | { type: 'diagnosis'; at: number; text: string; failure?: Diagnosis }
  | { type: 'ended'; at: number; state: Exclude<JobState, 'running'> }
  | { type: 'cleaned'; at: number };

export const HEAT_COLUMNS = 64;

export interface AttemptRecord {
  attempt: string;
  host: string;
  state: AttemptState;
  startedAt: number;
  /** When a reducer had all of its first partition. */
  fetchedAt?: number;
  /** When it had handed the last record of its latest partition to its program, which may go on for long. */
  fedAt?: number;
  /** How far it has come with each partition that it has fetched. */
  partitions?: Record<number, 'fetched' | 'fed'>;
  endedAt?: number;
  /** Its state follows from the job's end, and Hadoop may yet say otherwise. */
  endPresumed?: boolean;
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
  /** The public key of the user whose client registered it. */
  owner?: string;
  run?: Shuffle;
  description?: JobDescription;
  counters?: JsonCounters;
  /** From the first failed attempt on, unless the job goes on to succeed: as text, and in its parts. */
  diagnosis?: string;
  failure?: Diagnosis;
  attempts: Record<string, AttemptRecord>;
  /** By map. */
  tags: Record<number, TagRecord>;
  /** By partition. */
  receipts: Record<number, ReducerRecord>;
}

export function emptyRecord(job: string, startedAt: number): JobRecord {
  const facts = { job, name: '', user: '', maps: 0, reducers: 0 };
  return { ...facts, state: 'running', startedAt, cleaned: false, attempts: {}, tags: {}, receipts: {} };
}

/** As Hadoop counts them. */
export function taskCount({ maps, reducers, reduceTasks = reducers }: JobFacts, isMap: boolean): number {
  return isMap ? maps : reduceTasks;
}

/** When the job was last known to do something. */
export function lastSignOfLife({ startedAt, attempts }: JobRecord): number {
  return Object.values(attempts).reduce(
    (last, each) => Math.max(last, each.startedAt, each.fetchedAt ?? 0, each.fedAt ?? 0, each.endedAt ?? 0),
    startedAt,
  );
}

function attemptOf(record: JobRecord, attempt: string, host: string, startedAt: number): AttemptRecord {
  record.attempts[attempt] ??= { attempt, host, state: 'running', startedAt };
  return record.attempts[attempt];
}

/** Without relays a map's tag may be all that tells of its attempt, so it counts as its end. */
function finish(attempt: AttemptRecord, at: number): void {
  if (attempt.state === 'running') Object.assign(attempt, { state: 'succeeded', endedAt: at });
}

function advance(record: JobRecord, entry: Receipt | Reduced): void {
  const attempt = attemptOf(record, entry.attempt, entry.host, entry.startedAt);
  attempt.partitions ??= {};
  attempt.partitions[entry.reducer] = entry.type === 'receipt' ? 'fetched' : 'fed';
  if (entry.type === 'receipt') attempt.fetchedAt ??= entry.at;
  else attempt.fedAt = Math.max(attempt.fedAt ?? 0, entry.at);
}

/** Of attempts whose end Hadoop has not told, a successful job's last for each reducer succeeded, and the rest were killed. */
function end(record: JobRecord, state: JobState, at: number): void {
  Object.assign(record, { state, endedAt: at }, state === 'succeeded' && { diagnosis: undefined, failure: undefined });
  const attempts = Object.values(record.attempts);
  const done = new Set(
    attempts.filter((attempt) => attempt.state === 'succeeded').map(({ attempt }) => taskOf(attempt)),
  );
  const running = attempts.filter((each) => each.state === 'running');
  for (const attempt of running.sort((a, b) => (b.fedAt ?? 0) - (a.fedAt ?? 0))) {
    const won = state === 'succeeded' && !done.has(taskOf(attempt.attempt));
    if (won) done.add(taskOf(attempt.attempt));
    Object.assign(attempt, { state: won ? 'succeeded' : 'killed', endedAt: at, endPresumed: true });
  }
}

export function applyEntry(record: JobRecord, entry: JournalEntry): void {
  switch (entry.type) {
    case 'job':
      Object.assign(record, entry.facts);
      break;
    case 'owner':
      record.owner ??= entry.owner;
      break;
    case 'run':
      record.run = entry.run;
      break;
    case 'attempt': {
      const attempt = attemptOf(record, entry.attempt, entry.host, entry.startedAt ?? entry.at);
      if (entry.state !== 'running')
        Object.assign(attempt, { state: entry.state, endedAt: entry.at, endPresumed: undefined });
      break;
    }
    case 'tag': {
      // A balanced job notes its tags again once it knows their reducers, and the JobTracker takes each only once.
      const known = record.tags[entry.map];
      record.tags[entry.map] = { ...(known?.attempt === entry.attempt && known), ...entry };
      finish(attemptOf(record, entry.attempt, entry.host, entry.startedAt), entry.at);
      break;
    }
    case 'keys':
      Object.assign(record.tags[entry.map] ?? {}, { heavy: entry.heavy, strayKey: entry.strayKey });
      break;
    case 'acknowledged':
      Object.assign(record.tags[entry.map] ?? {}, { acknowledgedAt: entry.at, sequence: entry.sequence });
      break;
    case 'receipt': {
      const { records, recordBytes, spilledBytes } = entry;
      record.receipts[entry.reducer] = { records, recordBytes, spilledBytes, heaviest: [] };
      advance(record, entry);
      break;
    }
    case 'reduced':
      Object.assign(record.receipts[entry.reducer] ?? {}, { heaviest: entry.heaviest });
      advance(record, entry);
      break;
    case 'diagnosis':
      if (record.state !== 'succeeded')
        Object.assign(record, { diagnosis: entry.text, failure: entry.failure ?? record.failure });
      break;
    case 'description':
      record.description ??= entry.description;
      break;
    case 'counters':
      record.counters = entry.counters;
      break;
    case 'ended':
      end(record, entry.state, entry.at);
      break;
    case 'cleaned':
      record.cleaned = true;
      break;
  }
}

/** What the daemon streams to a client that follows a job. */
export interface LiveStatus extends Hint, HadoopProgress {
  /** It rises whenever somebody wants the job's counters, which its client then reports. */
  countersAsked?: number;
}

/** The same for people: `reduce` starts where the shuffle ends. */
export type ShownStatus = Hint & Progress;
