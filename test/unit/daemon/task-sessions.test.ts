import test from 'ava';
import fc from 'fast-check';
import { TaskSessions } from '../../../bridge/daemon/task-sessions.ts';
import { parseAttempt } from '../../../bridge/hadoop/ids.ts';
import { shownProgress } from '../../../bridge/history/progress.ts';

function report(tasks: TaskSessions, kind: string, task: number, tries: number, state, progress = 0) {
  const attempt = `attempt_1_0001_${kind}_${task}_${tries}`;
  return tasks.update(parseAttempt(attempt), attempt, state, progress);
}

test('progress follows the best attempt of each task, and falls back when none is left', (t) => {
  const tasks = new TaskSessions();
  report(tasks, 'm', 0, 0, 'running', 0.5);
  report(tasks, 'm', 0, 1, 'running', 0.25);
  report(tasks, 'm', 1, 0, 'succeeded');
  report(tasks, 'r', 0, 0, 'running', 0.25);
  t.deepEqual([tasks.progress(4, 1).map, tasks.progress(4, 1).reduce], [0.375, 0.25]);
  report(tasks, 'm', 0, 0, 'failed');
  t.is(tasks.progress(4, 1).map, 0.375);
  report(tasks, 'm', 0, 1, 'killed');
  t.is(tasks.progress(4, 1).map, 0.25);
  t.false(report(tasks, 'm', 0, 1, 'running', 0.9), 'a late heartbeat is no news');
  t.is(tasks.progress(4, 1).map, 0.25);
});

test('whatever attempts reported, progress is a fraction, and exactly 1 once every task has succeeded', (t) => {
  const reports = fc.array(
    fc.tuple(
      fc.nat(2),
      fc.nat(2),
      fc.constantFrom('running', 'running', 'succeeded', 'failed', 'killed'),
      fc.oneof(fc.double({ min: 0, max: 1 }), fc.double(), fc.constantFrom(Number.NaN, Infinity, -Infinity)),
    ),
    { size: 'medium' },
  );
  const property = fc.property(reports, (all) => {
    const tasks = new TaskSessions();
    for (const [task, tries, state, progress] of all) {
      report(tasks, 'm', task, tries, state, progress);
      if (!(tasks.progress(3, 1).map >= 0 && tasks.progress(3, 1).map <= 1)) return false;
    }
    for (const task of [0, 1, 2]) report(tasks, 'm', task, 3, 'succeeded');
    return tasks.progress(3, 1).map === 1 && tasks.progress(4, 1).reduce === 0;
  });
  t.notThrows(() => fc.assert(property, { seed: 20 }));
});

test("each reducer's shuffle is taken off its own figure", (t) => {
  const tasks = new TaskSessions();
  for (const reducer of [0, 1, 2, 3]) report(tasks, 'r', reducer, 0, 'succeeded');
  report(tasks, 'r', 4, 0, 'running', 0.25);
  t.like(shownProgress(tasks.progress(1, 8)), { shuffle: 4.375 / 8, reduce: 0.5 });
  for (const reducer of [4, 5, 6, 7]) report(tasks, 'r', reducer, 0, 'running', 1);
  t.is(shownProgress(tasks.progress(1, 8)).reduce, 0.99);
});
