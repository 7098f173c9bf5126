import * as z from 'zod/mini';
import { flag, nested, number, text } from '../base/form.ts';

export interface CarriedCall {
  /** In base64, as are headers and replies. */
  call: string;
  /** With the relay's public key. */
  encrypted: { by: string; nonce: string };
}

/** A TaskTracker's call, on its way to the daemon. */
export interface Call extends CarriedCall {
  type: 'call';
  relay: string;
  sequence: number;
  /** The daemon that it is meant for, and that daemon's clock by its last beacon: a call that lingered is dropped. */
  daemonId: string;
  clock: number;
  header: string;
}

/** A heartbeat that went direct while Kafka could be used, for those who watch its tasks. */
export interface Exchange extends CarriedCall {
  type: 'exchange';
  header: string;
  reply: string;
}

/** What a relay has absorbed, for those who watch a job. It never reaches the JobTracker. */
export interface NodeReport {
  type: 'report';
  relay: string;
  host: string;
  load: number[];
  progress: Record<string, number>;
  /** Since the relay started. */
  calls: CallCounts;
}

export interface CallCounts {
  absorbed: number;
  brokered: number;
  direct: number;
}

export interface Reply {
  type: 'reply';
  relay: string;
  sequence: number;
  /** Absent if the daemon could not get one. */
  reply?: string;
}

/** What only the scheduler plugin knows. A relay forwards the next heartbeat when a number that concerns it changes. */
export const SchedulerNews = z.object({
  /** Changes when there may be a task for a tracker with a free slot. */
  workVersion: number,
  /** Changes when any tracker may be owed an action. */
  actionVersion: number,
  /** How many completion events each unfinished job has. */
  events: nested(z.record(text, number)),
  /** How long the JobTracker waits for a silent tracker. */
  expiryMs: number,
  /** How many trackers the cluster has. */
  trackers: number,
  /** Whether it is certain that nothing waits for a slot of that kind. */
  noMaps: flag,
  noReduces: flag,
});
export type SchedulerNews = z.output<typeof SchedulerNews>;

/** The gap between one tracker's messages at which all of them together make `perSecond`. */
export function gapMs(news: SchedulerNews | undefined, perSecond: number): number {
  return ((news?.trackers ?? 0) * 1000) / perSecond;
}

/** How often a JobTracker has its trackers call, by default. Relays read news, and ask for work, no more often. */
export const HEARTBEATS_PER_SECOND = 100;
/** What all relays together report to the daemon. */
export const REPORTS_PER_SECOND = 10;

/** The daemon's sign of life, sent every second and at each change. */
export interface Beacon {
  type: 'beacon';
  /** New at each start of the daemon. */
  daemonId: string;
  startedAt: number;
  clock: number;
  host: string;
  /** The public key for which calls are to be encrypted. */
  key: string;
  news?: SchedulerNews;
}

export const BEACON_MS = 1000;
/** After this long without a beacon, the daemon or Kafka counts as away. */
export const SILENCE_MS = 4000;
