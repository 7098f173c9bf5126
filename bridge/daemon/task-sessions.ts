import type { AttemptId } from '../hadoop/ids.ts';
import type { AttemptState } from '../hadoop/master.ts';

/** Progress is counted in whole steps, so that its sums stay exact. */
const STEPS = 1_000_000;

interface TaskSession {
  steps: number;
  /** The last state of each of its attempts. */
  attempts: Map<string, AttemptState>;
}

/** A figure that is no fraction would stay in the sum for good. */
function stepsOf(progress: number): number {
  return Math.round(Math.min(progress, 1) * STEPS) || 0;
}

/** One session for each task of a job. They hold general messages, which go when the job's session ends. */
export class TaskSessions {
  readonly #tasks = new Map<string, TaskSession>();
  readonly #steps = { maps: 0, reducers: 0 };

  get size(): number {
    return this.#tasks.size;
  }

  /** Returns whether the state is news. */
  update(id: AttemptId, attempt: string, state: AttemptState, progress: number): boolean {
    const task = this.#tasks.get(id.task) ?? { steps: 0, attempts: new Map() };
    this.#tasks.set(id.task, task);
    const before = task.attempts.get(attempt);
    // Reports and heartbeats may cross, and an attempt that has ended does not run again.
    if (before !== undefined && before !== 'running' && state === 'running') return false;
    task.attempts.set(attempt, state);
    const stepsBefore = task.steps;
    if (state === 'succeeded') task.steps = STEPS;
    else if (state === 'running') task.steps = Math.max(task.steps, stepsOf(progress));
    else if (![...task.attempts.values()].some((other) => other === 'running' || other === 'succeeded')) task.steps = 0;
    this.#steps[id.isMap ? 'maps' : 'reducers'] += task.steps - stepsBefore;
    return state !== before;
  }

  progress(isMap: boolean, taskCount: number): number {
    return taskCount > 0 ? this.#steps[isMap ? 'maps' : 'reducers'] / (STEPS * taskCount) : 0;
  }
}
