import type { NodeReport } from '../control/messages.ts';
import type { JobFacts, JobRecord, LiveStatus } from './job-record.ts';

export type JobSummary = JobFacts & Pick<JobRecord, 'state' | 'startedAt' | 'endedAt'> & { live?: LiveStatus };

export type MessageClass = 'temporary' | 'general' | 'persistent';

/** The daemon's gauges. */
export interface Readings {
  pluginConnected: boolean;
  jobSessions: number;
  taskSessions: number;
  tagsQueued: number;
  /** Messages in memory now. The persistent ones are on disk. */
  held: Record<'temporary' | 'general', number>;
  nodes: Pick<NodeReport, 'host' | 'load' | 'calls'>[];
}

/** The answer to GET /api/v1/overview. */
export interface Overview extends Readings {
  cluster: string;
  /** Whether the daemon can reach Kafka. */
  ready: boolean;
  /** Messages since the daemon started. */
  handled: Record<MessageClass, number>;
  master: Pick<NodeReport, 'host' | 'load'>;
  jobs: JobSummary[];
}

export interface Analysis {
  /** The job's time in order; the parts add up to the whole. */
  phases: { name: string; ms: number }[];
  records: number;
  pushedBytes: number;
  pulledBytes: number;
  /** The largest reducer's records over the mean; absent without receipts. */
  skew?: number;
  advice: string[];
}

/** The answer to GET /api/v1/jobs/:job, and the content of a report. */
export interface JobView {
  record: JobRecord;
  /** Only while the job runs. */
  live?: LiveStatus;
  analysis: Analysis;
}

export function summaryOf(record: JobRecord, live?: LiveStatus): JobSummary {
  const { job, name, user, maps, reducers, shuffle, state, startedAt, endedAt } = record;
  return { job, name, user, maps, reducers, shuffle, state, startedAt, endedAt, live };
}
