import { getEventListeners } from 'node:events';
import test from 'ava';
import { backOff, mapLimited, pause, retry } from '../../../bridge/base/waiting.ts';
import { transientFaults } from '../../../bridge/kafka/faults.ts';
import { ManualClock } from '../../harness/manual-clock.ts';

test('a process that was suspended in a try, however late, tries again', async (t) => {
  for (const suspended of [0, 3]) {
    const clock = new ManualClock();
    const work = retry({ retryTimeoutMs: 75_000, clock }, async (tries) => {
      if (tries === suspended) clock.skip(90_000);
      if (tries <= suspended) throw new Error('no answer');
      return tries;
    });
    t.is(await clock.run(work), suspended + 1);
  }
});

test('retries end with the timeout, and grow rarer until then', async (t) => {
  const clock = new ManualClock();
  const times = [];
  const work = retry({ retryTimeoutMs: 75_000, clock }, async () => {
    throw new Error(`try ${times.push(clock.now())}`);
  });
  await t.throwsAsync(clock.run(work));
  const spent = times.at(-1) - times[0];
  t.true(spent >= 75_000 && spent < 83_000 && times.length < 70, `${times.length} tries in ${spent} ms`);
  t.true(new Set(Array.from({ length: 20 }, () => backOff(10_000))).size > 10, 'they do not fall together');
});

test("an unknown topic's grace starts with the first such answer", (t) => {
  const isTransient = transientFaults();
  const unknown = { type: 'UNKNOWN_TOPIC_OR_PARTITION' };
  const answers = [
    [new Error('refused'), 0],
    [unknown, 60_000],
    [unknown, 69_000],
    [unknown, 70_000],
  ];
  t.deepEqual(
    answers.map((answer) => isTransient(...answer)),
    [true, true, true, false],
  );
});

test('after one error no more work is started', async (t) => {
  const started = [];
  const work = async (n: number) => {
    started.push(n);
    if (n === 0) throw new Error('refused');
    await pause(1);
  };
  await t.throwsAsync(mapLimited([0, 1, 2, 3, 4], 2, work));
  await pause(20);
  t.deepEqual(started, [0, 1]);
});

test('a pause lasts its time, ends early on abort, and leaves no listener behind', async (t) => {
  const clock = new ManualClock();
  const controller = new AbortController();
  const start = clock.now();
  await clock.run(pause(1000, controller.signal, clock));
  t.is(clock.now() - start, 1000);
  t.deepEqual(getEventListeners(controller.signal, 'abort'), []);

  const cut = pause(1000, controller.signal, clock);
  controller.abort();
  await Promise.all([cut, pause(1000, controller.signal, clock)]);
  t.deepEqual(getEventListeners(controller.signal, 'abort'), []);
});
