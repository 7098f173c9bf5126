import type { AttemptId } from '../hadoop/ids.ts';
import type { AttemptState } from '../hadoop/master.ts';

interface TaskSession {
  isMap: boolean;
  progress: number;
  /** The last state of each of its attempts. */
  attempts: Map<string, AttemptState>;
}

/** One session for each task of a job. They hold general messages, which go when the job's session ends. */
export class TaskSessions {
  readonly #tasks = new Map<string, TaskSession>();

  get size(): number {
    return this.#tasks.size;
  }

  /** Returns whether the state is news. */
  update(id: AttemptId, attempt: string, state: AttemptState, progress: number): boolean {
    const task = this.#tasks.get(id.task) ?? { isMap: id.isMap, progress: 0, attempts: new Map() };
    this.#tasks.set(id.task, task);
    const before = task.attempts.get(attempt);
    // Reports and heartbeats may cross, and an attempt that has ended does not run again.
    if (before !== undefined && before !== 'running' && state === 'running') return false;
    task.attempts.set(attempt, state);
    if (state === 'succeeded') task.progress = 1;
    else if (state === 'running') task.progress = Math.max(task.progress, progress);
    else if (![...task.attempts.values()].some((other) => other === 'running' || other === 'succeeded'))
      task.progress = 0;
    return state !== before;
  }

  progress(isMap: boolean, taskCount: number): number {
    let total = 0;
    for (const task of this.#tasks.values()) if (task.isMap === isMap) total += task.progress;
    return taskCount > 0 ? total / taskCount : 0;
  }
}
