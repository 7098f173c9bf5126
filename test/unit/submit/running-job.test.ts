import test from 'ava';
import { BridgeError } from '../../../bridge/base/errors.ts';
import type { Notifier } from '../../../bridge/base/waiting.ts';
import { diagnosedJobOf } from '../../../bridge/diagnosis/description.ts';
import { lostJob } from '../../../bridge/diagnosis/follower.ts';
import { CLASSIC } from '../../../bridge/hadoop/classic/family.ts';
import { RunningJob } from '../../../bridge/submit/follow/running-job.ts';
import { ManualClock } from '../../harness/manual-clock.ts';

const JOB = 'job_1_0001';
const ATTEMPT = 'attempt_1_0001_m_000000_0';
const INFORMED = { informed: true, ended: false, map: 0.5, reduce: 0, reducing: 0, failures: 0 };

/** A client that follows a job. A test sets what `hadoop` has, and `tell`s what the daemon would. */
function following(live?: object, overrides = {}) {
  const clock = new ManualClock();
  const hadoop = { status: { map: 0.5, reduce: 0 }, reducers: [], reason: '', events: [], fault: undefined };
  const asked = { status: 0, events: 0, kill: 0 };
  const job = {
    id: JOB,
    master: { readLog: async () => undefined },
    status: async () => ++asked.status && (hadoop.fault ? Promise.reject(hadoop.fault) : hadoop.status),
    newEvents: async () => ++asked.events && hadoop.events.splice(0),
    detailsOf: async () => 'subprocess failed with code 1',
    reducers: async () => hadoop.reducers,
    reason: async () => hadoop.reason,
    async kill() {
      asked.kill++;
      hadoop.status = { map: 1, reduce: 1, end: 'killed' };
    },
    ...overrides,
  };
  let changed: Notifier;
  const daemon = {
    live,
    listen(notifier) {
      changed = notifier;
    },
    keepReporting() {},
  };
  const events = [];
  const interruption = new AbortController();
  const submission = {
    spec: diagnosedJobOf(undefined, CLASSIC),
    job,
    facts: { reducers: 1 },
    settings: { 'retry.timeout.seconds': 60 },
    signal: interruption.signal,
    emit: (event) => events.push(event),
  };
  const ending = new RunningJob(submission, daemon, undefined, clock).untilEnd();
  return {
    clock,
    hadoop,
    asked,
    interruption,
    ending,
    emitted: (type: string) => events.filter((event) => event.type === type),
    tell(news: object) {
      daemon.live = { ...daemon.live, ...news };
      changed.notify();
      return clock.advance();
    },
  };
}

test('with no daemon, the end of a short job is seen within a tenth of a second', async (t) => {
  const { clock, hadoop, ending, emitted } = following();
  await clock.advance(1000);
  hadoop.status = { map: 1, reduce: 1, end: 'succeeded' };
  await clock.advance(100);
  t.deepEqual(await Promise.race([ending, 'not yet']), { state: 'succeeded', diagnosis: undefined });
  t.deepEqual(
    emitted('progress').map(({ map }) => map),
    [0, 0.5, 1],
  );
});

test('with no daemon, a long job costs one question a second, and its events one in three or four', async (t) => {
  const { clock, asked } = following();
  await clock.advance(60_000);
  Object.assign(asked, { status: 0, events: 0 });
  await clock.advance(60_000);
  t.like(asked, { status: 60, events: 15 });
});

test('while the plugin reports, the master is asked twice a minute, and at once at the end', async (t) => {
  const { clock, hadoop, asked, ending, tell } = following(INFORMED);
  await clock.advance(65_000);
  t.like(asked, { status: 2, events: 0 });
  hadoop.status = { map: 1, reduce: 1, end: 'succeeded' };
  await tell({ ended: true });
  t.like(await Promise.race([ending, 'not yet']), { state: 'succeeded' });
  t.like(asked, { status: 3, events: 0 });
});

test("the daemon's word alone does not end a job", async (t) => {
  const { clock, ending, tell } = following(INFORMED);
  await clock.advance();
  await tell({ ended: true });
  await clock.advance(5000);
  t.is(await Promise.race([ending, 'not yet']), 'not yet');
});

test('a failure that the plugin counts is diagnosed once, and explains the end', async (t) => {
  const { clock, hadoop, asked, ending, emitted, tell } = following(INFORMED);
  await clock.advance();
  hadoop.events.push({ attempt: ATTEMPT, status: 'FAILED', ms: 1 });
  await tell({ failures: 1 });
  await clock.advance(10_000);
  t.like(emitted('attempt-failed'), [{ attempt: ATTEMPT }, undefined]);
  t.is(asked.events, 1);
  hadoop.status = { map: 1, reduce: 1, end: 'failed', reason: 'task_1_0001_m_000000' };
  await tell({ ended: true });
  t.like(await ending, { state: 'failed', diagnosis: { attempt: ATTEMPT } });
  t.is(emitted('progress').at(-1).map, 0.5, "a failed job's tasks all count as complete");
});

test('a kill does not wait for a diagnosis', async (t) => {
  let isDiagnosing = false;
  const newEvents = () => {
    isDiagnosing = true;
    return new Promise(() => {});
  };
  const { clock, asked, ending, interruption } = following({ ...INFORMED, failures: 1 }, { newEvents });
  await clock.advance();
  t.true(isDiagnosing);
  interruption.abort();
  await clock.advance();
  t.is(asked.kill, 1);
  t.deepEqual(await clock.run(ending, 31_000), { state: 'killed', diagnosis: undefined });
  t.is(asked.kill, 1);
});

test('a master that is away is waited for until the retry timeout', async (t) => {
  const { clock, hadoop, ending } = following();
  const fault = new BridgeError('UNREACHABLE', 'no answer in 20 s');
  const outcome = ending.catch((error) => lostJob(JOB, error));
  for (const [ms, each] of [
    [50_000, fault],
    [10_000, undefined],
    [55_000, fault],
  ]) {
    hadoop.fault = each;
    await clock.advance(ms);
    t.is(await Promise.race([outcome, 'not yet']), 'not yet');
  }
  t.like(await clock.run(outcome, 15_000), {
    exitCode: 5,
    diagnosis: { cause: 'Lost track of the job: no answer in 20 s' },
  });
});

test('a job that its master has forgotten is not asked about again', async (t) => {
  const { clock, hadoop, asked, ending } = following();
  hadoop.fault = new BridgeError('NOT_FOUND', 'Job appears to have been removed.');
  const { exitCode, diagnosis } = await clock.run(ending.catch((error) => lostJob(JOB, error)));
  t.deepEqual([exitCode, asked.status], [5, 1]);
  t.regex(diagnosis.cause, /The master has lost job_1_0001/);
});

test('a job that waits is told why, less and less often', async (t) => {
  const queue = async () => ({ ahead: 2, workers: 1, launchedMaps: 0, freeMapSlots: 0 });
  const { clock, emitted } = following(undefined, { queue, status: async () => ({ map: 0, reduce: 0 }) });
  await clock.advance(60_000);
  t.deepEqual(
    emitted('waiting').map(({ message }) => message),
    Array(3).fill('Waiting: number 3 in the queue, and no free slot for a map task.'),
  );
});

test('reducers that have finished count, while others have yet to start', async (t) => {
  const { clock, hadoop, emitted } = following();
  Object.assign(hadoop, { status: { map: 1, reduce: 0.5 }, reducers: [1, 1, 0, 0] });
  await clock.advance(1000);
  t.like(emitted('progress').at(-1), { map: 1, shuffle: 0.5, reduce: 0.5 });
});

test("a job that its queue holds back is given the scheduler's reason", async (t) => {
  const { clock, hadoop, emitted } = following();
  const held = "Application is added to the scheduler and is not yet activated. Queue's AM resource limit exceeded.";
  Object.assign(hadoop, { status: { map: 0, reduce: 0 }, reason: `[Sun Jan 03 14:00:00 +0000 2027] ${held}` });
  await clock.advance(5000);
  t.deepEqual(emitted('waiting'), [{ type: 'waiting', message: `Waiting: ${held}` }]);
});
