import {
  applyEntry,
  emptyRecord,
  HEAT_COLUMNS,
  type JobRecord,
  type JournalEntry,
} from '../../../bridge/history/job-record.ts';

export const JOB = 'job_202501311405_0007';
export const START = Date.UTC(2025, 0, 31, 14, 5);
export const HOSTILE = `"'></title></svg></pre><img src=x onerror=alert(1)><script>alert(2)</script>&amp;`;

export interface Shape {
  job?: string;
  /** Stands for the job's name, its user, its heaviest key and the workers' names. */
  text?: string;
  maps?: number;
  reducers?: number;
  workers?: number;
  waitMs?: number;
  mapMs?: number;
  reduceMs?: number;
  /** How many times the others' records reducer 0 gets. */
  skew?: number;
}

export function attemptId(kind: 'm' | 'r', task: number, retry = 0, job = JOB): string {
  return `${job.replace('job', 'attempt')}_${kind}_${String(task).padStart(6, '0')}_${retry}`;
}

/** A job that succeeds: maps in waves on two slots a worker, 500 ms of shuffle, the reducers, 200 ms to commit. */
export function entriesOf(shape: Shape = {}): JournalEntry[] {
  const { job = JOB, text = 'words', maps = 4, reducers = 2, workers = 2 } = shape;
  const { waitMs = 1000, mapMs = 4000, reduceMs = 2000, skew = 1 } = shape;
  const slots = 2 * workers;
  const first = START + waitMs;
  const fetchedAt = first + Math.ceil(maps / slots) * mapMs + 500;
  const share = (reducer: number): number => (reducer === 0 ? 1000 * skew : 1000);
  const facts = { job, name: text, user: text, maps, reducers, shuffle: 'auto' };
  const entries: JournalEntry[] = [{ type: 'job', at: START, facts }];
  for (let map = 0; map < maps; map++) {
    const attempt = attemptId('m', map, 0, job);
    const startedAt = first + Math.floor(map / slots) * mapMs;
    const report = { attempt, host: `${text}-${map % workers}`, startedAt, at: startedAt + mapMs };
    const columns = Array.from({ length: Math.min(reducers, HEAT_COLUMNS) }, (_, column) => share(column));
    entries.push({ type: 'tag', ...report, map, records: 500, pushedBytes: 1024, pulledBytes: 256, columns });
    entries.push({ type: 'acknowledged', at: report.at + 20, map, attempt, sequence: map });
  }
  for (let reducer = 0; reducer < reducers; reducer++) {
    const report = { attempt: attemptId('r', reducer, 0, job), host: `${text}-${reducer % workers}`, startedAt: first };
    const records = share(reducer);
    const heaviest = [{ key: text, records: records - 900 }];
    entries.push({
      type: 'receipt',
      ...report,
      at: fetchedAt,
      reducer,
      records,
      recordBytes: records,
      spilledBytes: 0,
    });
    entries.push({ type: 'reduced', ...report, at: fetchedAt + reduceMs, reducer, heaviest });
    entries.push({ type: 'attempt', ...report, at: fetchedAt + reduceMs, state: 'succeeded' });
  }
  return [...entries, { type: 'ended', at: fetchedAt + reduceMs + 200, state: 'succeeded' }];
}

export function mishap(attempt: string, state: 'failed' | 'killed', host = 'words-0'): JournalEntry[] {
  return [
    { type: 'attempt', at: START + 1000, attempt, host, state: 'running' },
    { type: 'attempt', at: START + 3000, attempt, host, state },
  ];
}

export function recordOf(entries: JournalEntry[]): JobRecord {
  const record = emptyRecord(JOB, START);
  for (const entry of entries) applyEntry(record, entry);
  return record;
}
