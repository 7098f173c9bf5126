import type { AttemptId } from '../hadoop/ids.ts';
import type { AttemptState } from '../hadoop/master.ts';
import { type HadoopProgress, reducingOf } from '../hadoop/progress.ts';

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

const reducingSteps = (steps: number): number => stepsOf(reducingOf(steps / STEPS));

/** One session for each task of a job. They hold general messages, which go when the job's session ends. */
export class TaskSessions {
  readonly #tasks = new Map<string, TaskSession>();
  readonly #steps = { map: 0, reduce: 0, reducing: 0 };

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
    this.#steps[id.isMap ? 'map' : 'reduce'] += task.steps - stepsBefore;
    if (!id.isMap) this.#steps.reducing += reducingSteps(task.steps) - reducingSteps(stepsBefore);
    return state !== before;
  }

  progress(maps: number, reducers: number): HadoopProgress {
    const { map, reduce, reducing } = this.#steps;
    const mean = (steps: number, tasks: number): number => (tasks > 0 ? steps / (STEPS * tasks) : 0);
    return { map: mean(map, maps), reduce: mean(reduce, reducers), reducing: mean(reducing, reducers) };
  }
}
