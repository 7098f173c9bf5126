import type { NodeReport } from '../control/messages.ts';
import type { JobFacts, JobRecord, ShownStatus } from './job-record.ts';

export type JobSummary = JobFacts & Pick<JobRecord, 'state' | 'startedAt' | 'endedAt'> & { live?: ShownStatus };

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

/** The name of the shuffle's phase in a job on Hadoop's own, where its time counts towards the reducers'. */
export const UNMEASURED = 'shuffle, not measured';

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
  live?: ShownStatus;
  analysis: Analysis;
}

export function summaryOf(record: JobRecord, live?: ShownStatus): JobSummary {
  const { job, name, user, maps, reducers, shuffle, state, startedAt, endedAt } = record;
  return { job, name, user, maps, reducers, shuffle, state, startedAt, endedAt, live };
}
