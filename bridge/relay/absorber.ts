import { gapMs, HEARTBEATS_PER_SECOND, type SchedulerNews } from '../control/messages.ts';
import type { Heartbeat, HeartbeatReply, TaskStatus } from '../hadoop/ipc/tracker-protocol.ts';

export type Reason = 'unacknowledged' | 'changed' | 'sent-once' | 'woken' | 'keep-alive';

const IDLE_KEEP_ALIVE_MS = 30_000;
/** The JobTracker's own view of progress, and so speculation and the kill of a single task, wait for this. */
const BUSY_KEEP_ALIVE_MS = 10_000;
/** Keep-alives per expiry interval, so that a live tracker is never close to being given up. */
const BEATS_PER_EXPIRY = 4;
/** In a large cluster, keep-alives are spaced so that all of them together make this many. */
const KEEP_ALIVES_PER_SECOND = 25;
/** From this many trackers on, the JobTracker hears that a task has started only with a heartbeat that must go anyway. */
const LARGE_CLUSTER = 100;
/** How long a heartbeat that can wait does so for a task's set-up to end. */
const SET_UP_MS = 2000;

/** What the JobTracker last heard from the tracker, and said. */
interface Acknowledged {
  responseId: number;
  fingerprint: string;
  acceptNewTasks: boolean;
  launched: string[];
  news: SchedulerNews | undefined;
  at: number;
  intervalMs: number;
  /** Whether there was news, and nothing in it for this tracker. */
  wokenForNothing: boolean;
}

/** A TaskTracker reports a finished task until the JobTracker has heard it, and then no more. */
function stillReported({ state, phase }: TaskStatus): boolean {
  if (state.endsWith('_UNCLEAN')) return phase === 'CLEANUP';
  return state === 'RUNNING' || state === 'UNASSIGNED' || state === 'COMMIT_PENDING';
}

/**
 * A failing task enters CLEANUP just before it says why, and a TaskTracker loses whatever it is told while a heartbeat
 * is out. So that step alone is no change; the failure that follows is.
 */
function phaseOf({ state, phase, isMap }: TaskStatus): TaskStatus['phase'] {
  if (state !== 'RUNNING' || phase !== 'CLEANUP') return phase;
  return isMap ? 'MAP' : 'REDUCE';
}

function fingerprint({ status, acceptNewTasks }: Heartbeat, tasks: TaskStatus[]): string {
  const { name, mapSlots, reduceSlots, failures, healthy, healthReport } = status;
  const states = tasks.map((task) => [task.attempt, task.state, phaseOf(task)]);
  return JSON.stringify([name, mapSlots, reduceSlots, failures, healthy, healthReport, acceptNewTasks, states]);
}

/** The TaskTracker clears these once any reply has come, so an absorbed heartbeat would lose them. */
function sentOnce(task: TaskStatus): boolean {
  return task.diagnostics !== '' || task.failedFetches > 0 || (task.hasCounters && task.state === 'RUNNING');
}

/**
 * A TaskTracker drops what it learns of a task while a heartbeat is out, and a task that fails in set-up has no log to
 * say why. So while one is being set up, no heartbeat may be out for long.
 */
export function isSettingUp({ status }: Heartbeat): boolean {
  return status.tasks.some(({ state }) => state === 'UNASSIGNED');
}

export function reportsFailure({ status }: Heartbeat): boolean {
  return status.tasks.some(({ state }) => state.startsWith('FAILED'));
}

/** Whether all that it says will still be said, and be as much use, a little later. */
function canWait({ status }: Heartbeat): boolean {
  return status.tasks.every((task) => stillReported(task) && !sentOnce(task) && task.state !== 'COMMIT_PENDING');
}

function hasSlotForWork({ status, acceptNewTasks }: Heartbeat, news: SchedulerNews): boolean {
  const maps = status.tasks.filter(({ isMap }) => isMap).length;
  const reduces = status.tasks.length - maps;
  return (
    acceptNewTasks && ((!news.noMaps && maps < status.mapSlots) || (!news.noReduces && reduces < status.reduceSlots))
  );
}

/** Whether the JobTracker may have something for this tracker that it did not have `before`. */
function concerns(heartbeat: Heartbeat, news: SchedulerNews, before: SchedulerNews | undefined): boolean {
  return (
    news.actionVersion !== before?.actionVersion ||
    (news.workVersion !== before.workVersion && hasSlotForWork(heartbeat, news))
  );
}

/** Whether it says more than that the tasks just launched are running, in a cluster where that can wait. */
function hasChanged(heartbeat: Heartbeat, last: Acknowledged, news: SchedulerNews | undefined): boolean {
  const { tasks } = heartbeat.status;
  if (fingerprint(heartbeat, tasks) === last.fingerprint) return false;
  if (!news || (news.trackers ?? 0) < LARGE_CLUSTER || hasSlotForWork(heartbeat, news)) return true;
  const others = tasks.filter(({ attempt, state }) => state !== 'RUNNING' || !last.launched.includes(attempt));
  if (others.length === tasks.length) return true;
  return fingerprint({ ...heartbeat, acceptNewTasks: last.acceptNewTasks }, others) !== last.fingerprint;
}

/**
 * Decides which of one TaskTracker's heartbeats the JobTracker must hear. It only ever passes on a real heartbeat,
 * so a dead tracker falls silent at the JobTracker too.
 */
export class Absorber {
  #last: Acknowledged | undefined;
  #newsHeard: SchedulerNews | undefined;
  #settingUpSince: number | undefined;

  /** The interval that the JobTracker itself asks for. */
  get stockIntervalMs(): number {
    return this.#last?.intervalMs ?? 0;
  }

  /** Undefined if the heartbeat may be answered here. `news` is undefined when the plugin cannot be heard. */
  reasonToForward(heartbeat: Heartbeat, news: SchedulerNews | undefined, now: number): Reason | undefined {
    const last = this.#last;
    const { tasks } = heartbeat.status;
    if (!last || heartbeat.restarted || heartbeat.initialContact || heartbeat.responseId !== last.responseId) {
      return 'unacknowledged';
    }
    this.#settingUpSince = isSettingUp(heartbeat) ? (this.#settingUpSince ?? now) : undefined;
    const waited = now - (this.#settingUpSince ?? Number.NEGATIVE_INFINITY);
    if (news && waited < Math.min(SET_UP_MS, news.expiryMs / BEATS_PER_EXPIRY) && canWait(heartbeat)) return undefined;
    if (hasChanged(heartbeat, last, news)) return 'changed';
    if (tasks.some(sentOnce)) return 'sent-once';
    if (!news) return now - last.at >= last.intervalMs ? 'keep-alive' : undefined;
    const rested = !last.wokenForNothing || now - last.at >= gapMs(news, HEARTBEATS_PER_SECOND);
    if (rested && concerns(heartbeat, news, last.news)) return 'woken';
    const usual = tasks.length > 0 ? BUSY_KEEP_ALIVE_MS : IDLE_KEEP_ALIVE_MS;
    const keepAlive = Math.min(Math.max(usual, gapMs(news, KEEP_ALIVES_PER_SECOND)), news.expiryMs / BEATS_PER_EXPIRY);
    return now - last.at >= keepAlive ? 'keep-alive' : undefined;
  }

  /** Until a reply is in hand, nothing is known of what the JobTracker has heard. */
  forwarding(): void {
    this.#last = undefined;
  }

  /** `news` is what was known before the heartbeat left, so that a wake which crossed it is not missed. */
  acknowledge(heartbeat: Heartbeat, reply: HeartbeatReply, news: SchedulerNews | undefined, now: number): void {
    this.#last = {
      responseId: reply.responseId,
      fingerprint: fingerprint(heartbeat, heartbeat.status.tasks.filter(stillReported)),
      acceptNewTasks: heartbeat.acceptNewTasks,
      launched: reply.actions.flatMap((action) => (action.type === 'launch' ? action.attempt : [])),
      news,
      at: now,
      intervalMs: reply.interval,
      wokenForNothing:
        reply.actions.length === 0 && news !== undefined && concerns(heartbeat, news, this.#newsHeard ?? news),
    };
    this.#newsHeard = news;
  }
}
