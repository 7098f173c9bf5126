import type { CallCounts, NodeReport } from '../control/messages.ts';
import { taskOf } from '../hadoop/ids.ts';
import type { Progress } from '../job/events.ts';
import { type JobFacts, type JobRecord, type ShownStatus, taskCount } from './job-record.ts';
import { shuffleProgress } from './progress.ts';

export type JobSummary = JobFacts &
  Pick<JobRecord, 'state' | 'startedAt' | 'endedAt'> & {
    /** Its name or, if it was given none, its programs. */
    title: string;
    live?: ShownStatus;
  };

/** With what a search looks at, and does not give back. */
export type SearchedSummary = JobSummary & { programs?: string };

/** As the daemon holds it, before it knows who asks. */
export type OwnedSummary = SearchedSummary & Pick<JobRecord, 'owner'>;

const MAX_TITLE_LENGTH = 200;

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
  /** Whether this Hadoop can have relays and the plugin at all. */
  hasControlPlane: boolean;
  /** By the master. Absent while it does not answer. */
  workers?: number;
  /** The workers whose relays have reported within the hour, and no longer do. */
  silentRelays: string[];
  /** Those whose relays report, but get no calls from their TaskTrackers. */
  silentWorkers: string[];
  /** All relays' calls in the last `ms`. */
  recentCalls: CallCounts & { ms: number };
  /** Map output in Kafka and HDFS. */
  heldBytes: Record<'running' | 'kept', number>;
}

export interface Health {
  /** Absent until it has been tried. */
  hdfsAnswers?: boolean;
  /** In a local cluster, as `cluster status` names them. */
  stoppedServices: string[];
}

/** The answer to GET /api/v1/overview. */
export interface Overview extends Readings, Health {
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
  /** Set if the record lacks what only the job's owner and the operator may see. */
  withheld?: true;
}

export function missingRelays({ hasControlPlane, workers = 0, nodes }: Readings): number {
  return hasControlPlane ? Math.max(0, workers - nodes.length) : 0;
}

function programsOf({ description }: JobRecord): string {
  const programs = [description?.mapper, description?.combiner, description?.reducer];
  return programs.filter((each) => each && each !== 'NONE').join(' → ');
}

/** Streaming names a job that has no name after its jar. */
export function titleOf(record: JobRecord): string {
  return (/^(streamjob-?\d+\.jar)?$/.test(record.name) && programsOf(record).slice(0, MAX_TITLE_LENGTH)) || record.name;
}

/** Undefined for a job on Hadoop's own shuffle. */
export function shuffleProgressOf({ run, tags, maps, receipts }: JobRecord): number | undefined {
  return run && shuffleProgress(Object.keys(tags).length, maps, Object.keys(receipts).length, run.reducers);
}

/** The three figures, for a job in any state. */
export function progressOf({ record, live }: JobView): Progress {
  if (record.state === 'succeeded') return { map: 1, shuffle: 1, reduce: 1 };
  if (live && !live.ended) return { map: live.map, shuffle: live.shuffle, reduce: live.reduce };
  const { maps, attempts } = record;
  const done = (kind: string, count: number): number => {
    const won = Object.values(attempts).filter(({ attempt, state }) => state === 'succeeded' && attempt.includes(kind));
    return Math.min(1, new Set(won.map(({ attempt }) => taskOf(attempt))).size / Math.max(1, count));
  };
  const reduce = done('_r_', taskCount(record, false));
  return { map: done('_m_', maps), shuffle: shuffleProgressOf(record) ?? reduce, reduce };
}

export function summaryOf(record: JobRecord, live?: ShownStatus): JobSummary {
  const { job, name, workflow, user, maps, reducers, splits, reduceTasks, shuffle, state, startedAt, endedAt } = record;
  const tasks = { maps, reducers, splits, reduceTasks };
  return { job, name, title: titleOf(record), workflow, user, ...tasks, shuffle, state, startedAt, endedAt, live };
}

export function ownedSummaryOf(record: JobRecord, live?: ShownStatus): OwnedSummary {
  return { ...summaryOf(record, live), programs: programsOf(record), owner: record.owner };
}
