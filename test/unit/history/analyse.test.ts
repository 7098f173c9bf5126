import test from 'ava';
import { sum } from '../../../bridge/base/units.ts';
import { analyse } from '../../../bridge/history/analysis.ts';
import { attemptId, entriesOf, mishap, recordOf, type Shape, START } from '../dashboard/records.ts';

test('a healthy job has its phases, its totals and no advice', (t) => {
  const { phases, ...rest } = analyse(recordOf(entriesOf()), 0);
  t.deepEqual(
    phases.map(({ ms }) => ms),
    [1000, 4000, 500, 2000, 200],
  );
  t.deepEqual(rest, { records: 2000, pushedBytes: 4096, pulledBytes: 1024, skew: 1, advice: [] });
});

test('a job without attempts has only waited', (t) => {
  const { phases, skew } = analyse(recordOf([]), START + 700);
  t.deepEqual(
    phases.map(({ ms }) => ms),
    [700, 0, 0, 0, 0],
  );
  t.is(skew, undefined);
});

test("the phases add up to the whole when a worker's clock is wrong", (t) => {
  for (const offset of [-60_000, 60_000]) {
    const record = recordOf(entriesOf());
    Object.assign(record.attempts[attemptId('m', 0)], { startedAt: START + offset, endedAt: START + offset + 1 });
    const times = analyse(record, 0).phases.map(({ ms }) => ms);
    t.true(times.every((ms) => ms >= 0));
    t.is(sum(times), 7700);
  }
});

const ADVICE: [string, Shape, RegExp][] = [
  ['a long wait', { waitMs: 15_000 }, /waited 15.0 s for its first task/],
  ['many short maps', { maps: 40, mapMs: 800 }, /40 maps take 800 ms each/],
  ['one slow reducer', { reducers: 1, reduceMs: 30_000 }, /Raise -numReduceTasks/],
  ['a heavy key', { reducers: 4, skew: 20 }, /reducer 0 got 20,000 of 23,000 records.*"words"/],
];
for (const [name, shape, advice] of ADVICE) {
  test(`advises on ${name}, and on nothing else`, (t) => {
    const given = analyse(recordOf(entriesOf(shape)), 0).advice;
    t.is(given.length, 1);
    t.regex(given[0], advice);
  });
}

test('advises on failures, stragglers, spills and stray keys', (t) => {
  const record = recordOf([...mishap(attemptId('m', 1, 1), 'failed'), ...entriesOf()]);
  record.attempts[attemptId('m', 0)].endedAt = START + 61_000;
  record.receipts[0].spilledBytes = 2048;
  record.tags[0].strayKey = 'x';
  const advice = analyse(record, 0).advice.join('\n');
  t.regex(advice, /^1 attempt failed.*job logs attempt_\d+_\d+_m_000001_1/);
  t.regex(advice, /slowest map took 1 min 0 s/);
  t.regex(advice, /spilled 2.0 KiB/);
  t.regex(advice, /combiner wrote the key "x"/);
});

test('a second wave of reducers does not count as shuffle', (t) => {
  const record = recordOf(entriesOf());
  Object.assign(record.attempts[attemptId('r', 1)], {
    startedAt: START + 7500,
    fetchedAt: START + 7600,
    endedAt: START + 7650,
  });
  t.like(analyse(record, 0).phases.slice(2), [{ ms: 500 }, { ms: 2150 }, { ms: 50 }]);
});

test('a reducer that has been given its input runs until Hadoop says otherwise', (t) => {
  const entries = entriesOf({ reducers: 1 }).filter(({ type }) => type !== 'attempt' && type !== 'ended');
  const stateAfter = (...more) => recordOf([...entries, ...more]).attempts[attemptId('r', 0)].state;
  const ended = (state: string) => ({ type: 'ended', at: START + 60_000, state });
  t.deepEqual(
    [stateAfter(), stateAfter(ended('succeeded')), stateAfter(ended('killed'))],
    ['running', 'succeeded', 'killed'],
  );
  t.like(analyse(recordOf(entries), START + 35_500).phases.slice(3), [{ ms: 30_000 }, { ms: 0 }]);
});

test('failed attempts are not taken for one slow reducer', (t) => {
  const record = recordOf([...mishap(attemptId('r', 0, 1), 'failed'), ...entriesOf({ reducers: 1, reduceMs: 30_000 })]);
  t.notRegex(analyse(record, 0).advice.join(), /numReduceTasks/);
});
