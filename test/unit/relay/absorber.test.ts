import test from 'ava';
import type { SchedulerNews } from '../../../bridge/control/messages.ts';
import type { Heartbeat, TaskStatus } from '../../../bridge/hadoop/ipc/tracker-protocol.ts';
import { Absorber } from '../../../bridge/relay/absorber.ts';

const NEWS: SchedulerNews = { workVersion: 1, actionVersion: 1, events: {}, expiryMs: 600_000 };
const REPLY = { responseId: 8, interval: 3000, actions: [] };

function task(changes: Partial<TaskStatus> = {}): TaskStatus {
  const quiet = { diagnostics: '', hasCounters: false, failedFetches: 0, startTime: 1, finishTime: 0 };
  return {
    attempt: 'attempt_1_0001_m_000000_0',
    isMap: true,
    progress: 0,
    state: 'RUNNING',
    phase: 'MAP',
    ...quiet,
    ...changes,
  };
}

function beat(status: Partial<Heartbeat['status']> = {}, changes: Partial<Heartbeat> = {}): Heartbeat {
  const tracker = {
    name: 'tracker_a',
    host: 'a',
    mapSlots: 2,
    reduceSlots: 1,
    failures: [0, 0],
    healthy: true,
    healthReport: '',
  };
  const flags = { restarted: false, initialContact: false, acceptNewTasks: true };
  return { status: { ...tracker, tasks: [], ...status }, ...flags, responseId: 8, ...changes };
}

const busy = (changes: Partial<TaskStatus> = {}): Heartbeat => beat({ tasks: [task(changes)] });

/** An absorber whose JobTracker answered this heartbeat at time 0. */
function after(heartbeat: Heartbeat, news = NEWS): Absorber {
  const absorber = new Absorber();
  absorber.acknowledge({ ...heartbeat, responseId: 7 }, REPLY, news, 0);
  return absorber;
}

const CASES: [string, heard: Heartbeat, next: Heartbeat, reason: string | undefined][] = [
  ['nothing new', beat(), beat(), undefined],
  ['only progress', busy(), busy({ progress: 0.7 }), undefined],
  ['a restart', beat(), beat({}, { restarted: true }), 'unacknowledged'],
  ['a first contact', beat(), beat({}, { initialContact: true }), 'unacknowledged'],
  ['a reply that was missed', beat(), beat({}, { responseId: 7 }), 'unacknowledged'],
  ['another name', beat(), beat({ name: 'tracker_b' }), 'changed'],
  ['other map slots', beat(), beat({ mapSlots: 3 }), 'changed'],
  ['other reduce slots', beat(), beat({ reduceSlots: 3 }), 'changed'],
  ['a failed disk', beat(), beat({ failures: [0, 1] }), 'changed'],
  ['ill health', beat(), beat({ healthy: false }), 'changed'],
  ['a health report', beat(), beat({ healthReport: 'slow disk' }), 'changed'],
  ['a slot come free', beat({}, { acceptNewTasks: false }), beat(), 'changed'],
  ['a new task', beat(), busy(), 'changed'],
  ['a task that is being set up', beat(), busy({ state: 'UNASSIGNED' }), undefined],
  [
    'a set-up beside an end',
    beat(),
    beat({ tasks: [task({ state: 'UNASSIGNED' }), task({ state: 'SUCCEEDED' })] }),
    'changed',
  ],
  [
    'a set-up beside a commit',
    beat(),
    beat({ tasks: [task({ state: 'UNASSIGNED' }), task({ state: 'COMMIT_PENDING' })] }),
    'changed',
  ],
  ['another attempt', busy(), busy({ attempt: 'attempt_1_0001_m_000000_1' }), 'changed'],
  ['a task that vanished', busy(), beat(), 'changed'],
  ['a finished task', busy(), busy({ state: 'SUCCEEDED' }), 'changed'],
  ['a new phase', busy({ phase: 'SHUFFLE' }), busy({ phase: 'REDUCE' }), 'changed'],
  ['a failing task that has yet to say why', busy(), busy({ phase: 'CLEANUP' }), undefined],
  ['a finished task left out once heard', busy({ state: 'SUCCEEDED' }), beat(), undefined],
  ['an unclean task left out once heard', busy({ state: 'FAILED_UNCLEAN' }), beat(), undefined],
  [
    'a clean-up still under way',
    busy({ state: 'KILLED_UNCLEAN', phase: 'CLEANUP' }),
    busy({ state: 'KILLED_UNCLEAN', phase: 'CLEANUP' }),
    undefined,
  ],
  [
    'a commit still pending',
    busy({ state: 'COMMIT_PENDING' }),
    busy({ state: 'COMMIT_PENDING', hasCounters: true }),
    undefined,
  ],
  ['diagnostics', busy(), busy({ diagnostics: 'exit 1' }), 'sent-once'],
  ['a failed fetch', busy(), busy({ failedFetches: 1 }), 'sent-once'],
  ['counters', busy(), busy({ hasCounters: true }), 'sent-once'],
];

for (const [what, heard, next, reason] of CASES) {
  test(`a heartbeat with ${what} is ${reason ? 'forwarded' : 'absorbed'}`, (t) => {
    t.is<unknown, unknown>(after(heard).reasonToForward(next, NEWS, 100), reason);
  });
}

test('nothing is absorbed before the first reply, or after a forward that got none', (t) => {
  t.is(new Absorber().reasonToForward(beat(), NEWS, 0), 'unacknowledged');
  const absorber = after(beat());
  absorber.forwarding();
  t.is(absorber.reasonToForward(beat(), NEWS, 1), 'unacknowledged');
});

test('new work wakes only a tracker with a free slot; news for all wakes any', (t) => {
  const full = beat({}, { acceptNewTasks: false });
  t.is(after(beat()).reasonToForward(beat(), { ...NEWS, workVersion: 2 }, 1), 'woken');
  t.is(after(full).reasonToForward(full, { ...NEWS, workVersion: 2 }, 1), undefined);
  t.is(after(full).reasonToForward(full, { ...NEWS, actionVersion: 2 }, 1), 'woken');
});

test('waiting maps do not wake a tracker that has only a reduce slot free', (t) => {
  const mapsFull = beat({ tasks: [task(), task({ attempt: 'attempt_1_0001_m_000001_0' })] });
  t.is(after(mapsFull).reasonToForward(mapsFull, { ...NEWS, workVersion: 2, noReduces: true }, 1), undefined);
  t.is(after(mapsFull).reasonToForward(mapsFull, { ...NEWS, workVersion: 2, noMaps: true }, 1), 'woken');
  t.is(after(busy()).reasonToForward(busy(), { ...NEWS, workVersion: 2, noReduces: true }, 1), 'woken');
});

test('in a large cluster, a wake that brought nothing delays the next', (t) => {
  const news = (actionVersion: number) => ({ ...NEWS, trackers: 1000, actionVersion });
  const wokenFor = (actions) => {
    const absorber = after(beat(), news(1));
    t.is(absorber.reasonToForward(beat(), news(2), 1), 'woken');
    absorber.acknowledge(beat(), { ...REPLY, actions }, news(2), 0);
    return absorber;
  };
  t.is(wokenFor([]).reasonToForward(beat(), news(3), 9999), undefined);
  t.is(wokenFor([]).reasonToForward(beat(), news(3), 10_000), 'woken');
  t.is(wokenFor([{ type: 'kill-job', job: 'job_1_0001' }]).reasonToForward(beat(), news(3), 1), 'woken');
});

test('a tracker that hears of work only when it has gone stays silent', (t) => {
  const news = { ...NEWS, trackers: 1000 };
  const gone = { ...news, workVersion: 3, noMaps: true, noReduces: true };
  t.is(after(beat(), news).reasonToForward(beat(), gone, 6000), undefined);
});

const LARGE = { ...NEWS, trackers: 1000, noMaps: true, noReduces: true };
for (const [what, next, news, reason, now = 100] of [
  ['runs', busy(), LARGE, undefined],
  ['runs in the last slot', { ...busy(), acceptNewTasks: false }, { ...LARGE, noMaps: false }, undefined],
  ['runs, when a keep-alive is due', busy(), LARGE, 'keep-alive', 40_000],
  ['runs in a small cluster', busy(), { ...LARGE, trackers: 99 }, 'changed'],
  ['runs without the plugin', busy(), undefined, 'changed'],
  ['runs beside a slot that a map waits for', busy(), { ...LARGE, noMaps: false }, 'changed'],
  ['runs on a failed disk', beat({ tasks: [task()], failures: [0, 1] }), LARGE, 'changed'],
  ['runs beside an unknown one', beat({ tasks: [task(), task({ attempt: 'other' })] }), LARGE, 'changed'],
  ['has something to say', busy({ diagnostics: 'exit 1' }), LARGE, 'sent-once'],
  ['has failed', busy({ state: 'FAILED' }), LARGE, 'changed'],
  ['has ended', busy({ state: 'SUCCEEDED' }), LARGE, 'changed'],
  ['is missing from a tracker that takes no more', beat({}, { acceptNewTasks: false }), LARGE, 'changed'],
]) {
  test(`a heartbeat whose new task ${what} is ${reason ? 'forwarded' : 'absorbed'}`, (t) => {
    const absorber = new Absorber();
    absorber.acknowledge(beat(), { ...REPLY, actions: [{ type: 'launch', attempt: task().attempt }] }, LARGE, 0);
    t.is(absorber.reasonToForward(next, news, now), reason);
  });
}

test('a wake that crosses a heartbeat forwards the next one, and no more', (t) => {
  const crossed = { ...NEWS, workVersion: 2 };
  const absorber = after(beat());
  absorber.forwarding();
  absorber.acknowledge(beat(), REPLY, NEWS, 10);
  t.is(absorber.reasonToForward(beat(), crossed, 11), 'woken');
  absorber.acknowledge(beat(), REPLY, crossed, 12);
  t.is(absorber.reasonToForward(beat(), crossed, 13), undefined);
});

test('a plugin that is heard again wakes the tracker', (t) => {
  const absorber = new Absorber();
  absorber.acknowledge(beat(), REPLY, undefined, 0);
  t.is(absorber.reasonToForward(beat(), NEWS, 1), 'woken');
});

for (const [who, heartbeat, news, dueMs] of [
  ['an idle tracker', beat(), NEWS, 30_000],
  ['a busy tracker', busy(), NEWS, 10_000],
  ['an idle tracker that expires in 60 s', beat(), { ...NEWS, expiryMs: 60_000 }, 15_000],
  ['a busy tracker that expires in 8 s', busy(), { ...NEWS, expiryMs: 8000 }, 2000],
  ['one of 1,000 trackers', busy(), { ...NEWS, trackers: 1000 }, 40_000],
  ['one of 10,000 trackers', busy(), { ...NEWS, trackers: 10_000 }, 150_000],
  ['a tracker without the plugin', beat(), undefined, 3000],
] as const) {
  test(`${who} is kept alive after ${dueMs} ms`, (t) => {
    const absorber = after(heartbeat, news);
    t.is(absorber.reasonToForward(heartbeat, news, dueMs - 1), undefined);
    t.is(absorber.reasonToForward(heartbeat, news, dueMs), 'keep-alive');
  });
}

test('a set-up that takes long holds heartbeats back for two seconds only', (t) => {
  const absorber = after(beat());
  const reasons = [100, 2099, 2100].map((now) => absorber.reasonToForward(busy({ state: 'UNASSIGNED' }), NEWS, now));
  t.deepEqual(reasons, [undefined, undefined, 'changed']);
});
