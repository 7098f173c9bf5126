import type { AttemptState } from '../hadoop/master.ts';
import type { JobRecord } from '../history/job-record.ts';
import { progressOf } from '../history/views.ts';
import type { Progress } from '../job/events.ts';
import type { Diagnosis, JsonCounters } from '../job/outcome.ts';
import type { Found } from './job-source.ts';

/** What `mrbridge job status --json` prints. Whatever is not known is left out. */
export interface JobStatus {
  job: string;
  /** `unknown` is a job that its master has lost. */
  state: 'running' | 'succeeded' | 'failed' | 'killed' | 'unknown';
  name?: string;
  /** Its name or, if it was given none, its programs. */
  title?: string;
  /** The id of the script or query that it is a step of. */
  workflow?: string;
  user?: string;
  /** In milliseconds since 1970. */
  startedAt?: number;
  endedAt?: number;
  keptUntil?: number;
  /** Its map tasks, and its partitions. */
  maps?: number;
  reducers?: number;
  /** Present where each map runs a group of splits, or each reduce task a range of partitions. */
  splits?: number;
  reduceTasks?: number;
  shuffle?: string;
  /** Streaming's arguments. */
  command?: string[];
  input?: string[];
  output?: string;
  progress?: Progress;
  /** How many are in each state. */
  attempts?: Record<'running' | 'succeeded' | 'failed' | 'killed', number>;
  counters?: JsonCounters;
  /** As text, and in its parts. */
  diagnosis?: string;
  failure?: Diagnosis;
}

export function countAttempts({ attempts }: JobRecord): Record<AttemptState, number> {
  const counts = { running: 0, succeeded: 0, failed: 0, killed: 0 };
  for (const { state } of Object.values(attempts)) counts[state]++;
  return counts;
}

export function statusOf({ summary, view }: Found, keptUntil: number | undefined): JobStatus {
  if (!view) return { ...summary, keptUntil };
  const { record } = view;
  const { description: { command, input, output } = {}, counters, diagnosis, failure } = record;
  // Of a job that only the master knows, the zeros are not counts.
  const facts =
    record.startedAt === 0
      ? { job: summary.job, state: summary.state, source: summary.source }
      : { ...summary, attempts: countAttempts(record) };
  return { ...facts, command, input, output, progress: progressOf(view), counters, diagnosis, failure, keptUntil };
}
