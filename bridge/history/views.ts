import type { NodeReport } from '../control/messages.ts';
import type { JobFacts, JobRecord, LiveStatus } from './job-record.ts';

export type JobSummary = JobFacts & Pick<JobRecord, 'state' | 'startedAt' | 'endedAt'> & { live?: LiveStatus };

/** The answer to GET /api/v1/overview. */
export interface Overview {
  cluster: string;
  /** Whether the daemon can reach Kafka. */
  ready: boolean;
  pluginConnected: boolean;
  jobSessions: number;
  taskSessions: number;
  tagsQueued: number;
  /** Messages by class since the daemon started, and those that it holds in memory now. */
  handled: Record<'temporary' | 'general' | 'persistent', number>;
  held: Record<'temporary' | 'general', number>;
  master: Pick<NodeReport, 'host' | 'load'>;
  nodes: Pick<NodeReport, 'host' | 'load' | 'calls'>[];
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
