import test from 'ava';
import { CommitState } from '../../../bridge/shuffle/commit/commit-state.ts';

const attempt = (map: number, n: number) => `attempt_1_0007_m_00000${map}_${n}`;
const tag = (map: number, n = 0, epoch = 0) => ({ type: 'tag', map, epoch, attempt: attempt(map, n) });

test("of a map's tags only the first counts", (t) => {
  const state = new CommitState();
  const messages = [tag(0, 1), tag(0, 1), tag(0, 0), tag(1)];
  t.deepEqual(
    messages.map((message) => state.apply(message)),
    [true, false, false, true],
  );
  t.deepEqual(
    [...state.winners],
    [
      [0, messages[0]],
      [1, messages[3]],
    ],
  );
});

test('a revocation ends one epoch, once', (t) => {
  const revoke = (epoch: number) => ({ type: 'revoke', map: 0, epoch });
  const state = new CommitState();
  const steps = [
    [tag(0), 0],
    [revoke(0), undefined],
    [tag(0), undefined],
    [tag(0, 1, 1), 1],
    [revoke(0), 1],
    [tag(0, 2, 2), 2],
    [revoke(2), undefined],
    [revoke(3), undefined],
    [tag(0, 3, 3), undefined],
    [tag(0, 1000, 4), 1000],
  ];
  for (const [message, winner] of steps) {
    state.apply(message);
    t.is(state.winners.get(0)?.attempt, winner === undefined ? undefined : attempt(0, winner), JSON.stringify(message));
  }
});

test('a tag names the job until the client does', (t) => {
  const state = new CommitState();
  state.apply(tag(0));
  t.deepEqual(state.submitted, { job: 'job_1_0007', name: '', maps: 0 });
  state.apply({ type: 'submitted', job: 'job_1_0007', name: 'count', maps: 2 });
  state.apply(tag(1));
  t.deepEqual(state.submitted, { job: 'job_1_0007', name: 'count', maps: 2 });
});
