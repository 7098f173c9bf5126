import { crc32 } from 'node:zlib';
import { pause } from '../../bridge/base/waiting.ts';
import {
  decodeHeartbeatReply,
  type LaunchAction,
  type TaskStatus,
  type TrackerAction,
} from '../../bridge/hadoop/ipc/tracker-protocol.ts';
import { encodeHeartbeat } from '../../test/harness/heartbeat.ts';

export const SLOTS = 2;
export const SHORTEST_TASK_MS = 30_000;
export const LONGEST_TASK_MS = 60_000;
const OWN_TASK_MS = 1000;
/** A relay asks for ten heartbeats a second, which costs a worker little but is too much for a thousand in one process. */
const SHORTEST_INTERVAL_MS = 1000;

interface Task {
  launch: LaunchAction;
  startTime: number;
  endsAt: number;
}

function statusOf({ launch: { attempt, isMap }, startTime, endsAt }: Task, now: number): TaskStatus {
  const done = now >= endsAt;
  return {
    attempt,
    isMap,
    startTime,
    diagnostics: '',
    failedFetches: 0,
    phase: isMap ? 'MAP' : 'REDUCE',
    state: done ? 'SUCCEEDED' : 'RUNNING',
    hasCounters: done,
    finishTime: done ? endsAt : 0,
    progress: Math.min(1, (now - startTime) / (endsAt - startTime)),
  };
}

/** Speaks a TaskTracker's protocol, and lets each task that it is given succeed after a time that its name decides. */
export class SimulatedTracker {
  readonly #host: string;
  readonly #version: number;
  readonly #tasks = new Map<string, Task>();

  /** Its name is a loopback address, so the JobTracker has nothing to look up. Nothing connects to it. */
  constructor(number: number, protocolVersion: number) {
    this.#host = `127.1.${Math.floor(number / 250)}.${1 + (number % 250)}`;
    this.#version = protocolVersion;
  }

  async run(send: (call: Buffer) => Promise<Buffer>, signal: AbortSignal): Promise<void> {
    for (let responseId = -1, first = true; !signal.aborted; first = false) {
      const tasks = [...this.#tasks.values()].map((task) => statusOf(task, Date.now()));
      const status = {
        name: `tracker_${this.#host}`,
        host: this.#host,
        tasks,
        mapSlots: SLOTS,
        reduceSlots: SLOTS,
        failures: [],
        healthy: true,
        healthReport: '',
      };
      const acceptNewTasks = tasks.filter(({ state }) => state === 'RUNNING').length < 2 * SLOTS;
      const heartbeat = { status, restarted: first, initialContact: first, acceptNewTasks, responseId };
      const reply = decodeHeartbeatReply(await send(encodeHeartbeat(heartbeat, this.#version)));
      if (!reply) throw new Error(`the JobTracker refused a heartbeat of ${this.#host}`);
      responseId = reply.responseId;
      for (const { attempt, state } of tasks) if (state === 'SUCCEEDED') this.#tasks.delete(attempt);
      for (const action of reply.actions) this.#obey(action);
      // As in hadoop-conf, a finished task is reported at once.
      const ends = [...this.#tasks.values()].map(({ endsAt }) => endsAt - Date.now());
      await pause(Math.max(0, Math.min(Math.max(reply.interval, SHORTEST_INTERVAL_MS), ...ends)), signal);
    }
  }

  #obey(action: TrackerAction): void {
    if (action.type === 'reinit') throw new Error(`the JobTracker has lost track of ${this.#host}`);
    if (action.type !== 'launch') return;
    const share = crc32(action.attempt.replace(/^attempt_\d+_\d+/, '')) / 2 ** 32;
    const real = action.kind === 'map' || action.kind === 'reduce';
    const ms = real ? Math.round(SHORTEST_TASK_MS + share * (LONGEST_TASK_MS - SHORTEST_TASK_MS)) : OWN_TASK_MS;
    this.#tasks.set(action.attempt, { launch: action, startTime: Date.now(), endsAt: Date.now() + ms });
  }
}
