import test from 'ava';
import { unparsed } from '../../../bridge/diagnosis/causes/job.ts';
import { whyItEnded } from '../../../bridge/diagnosis/job-failure.ts';
import { obstacleIn } from '../../../bridge/diagnosis/obstacles.ts';
import { CLASSIC } from '../../../bridge/hadoop/classic/family.ts';
import { describeObstacle } from '../../../bridge/job/obstacle.ts';
import { decide } from '../../../bridge/submit/plan/fallback.ts';

const agent = (error: string) => ({ code: 'AGENT_FAILED', error });

/** For a streaming job under auto, one under push, and a driver's under auto. */
const DECISIONS = [
  ['planning', { code: 'NO_KAFKA' }, 'stock fail stock'],
  ['planning', { code: 'NO_HDFS' }, 'stock fail stock'],
  ['planning', { code: 'PAST_LIMIT' }, 'stock fail stock'],
  ['planning', { code: 'TOLERATES_FAILURES' }, 'stock stock stock'],
  ['planning', { code: 'NO_ROOM' }, 'stock proceed stock'],
  ['running', undefined, 'proceed proceed proceed'],
  ['running', agent('AGENT_DIED'), 'proceed proceed proceed'],
  ['running', agent('MISSING_PREREQUISITE'), 'proceed proceed proceed'],
  ['running', agent('LIMIT_EXCEEDED'), 'stock fail proceed'],
  ['running', { code: 'OVERRIDDEN' }, 'stock stock proceed'],
  ['running', { code: 'KAFKA_AWAY' }, 'stock fail fail'],
  ['running', { code: 'PAST_LIMIT' }, 'stock fail proceed'],
  ['ended', undefined, 'fail fail fail'],
  ...['MISSING_PREREQUISITE', 'DISK_FULL', 'REFUSED', 'UNREACHABLE', 'BUG'].map((error) => [
    'ended',
    agent(error),
    'stock fail fail',
  ]),
  ['ended', { code: 'OVER_MEMORY' }, 'stock stock fail'],
  ['ended', { code: 'OUTPUT_LOST' }, 'stock stock fail'],
];

test('auto leaves to stock whatever the bridge is at fault for, and nothing that the job is', (t) => {
  for (const [phase, obstacle, expected] of DECISIONS) {
    const jobs = [{ shuffle: 'auto' }, { shuffle: 'push' }, { shuffle: 'auto', isDriver: true }];
    t.is(jobs.map((job) => decide(obstacle, { ...job, phase })).join(' '), expected, JSON.stringify([phase, obstacle]));
  }
});

test('a job with no reducers starts again only if the adapter is at fault, and never under a driver', (t) => {
  for (const [phase, obstacle, expected] of [
    ['running', { code: 'OVERRIDDEN' }, 'stock proceed'],
    ['ended', { code: 'UNLINKED' }, 'stock fail'],
    ['ended', agent('REFUSED'), 'stock fail'],
    ['running', { code: 'OVER_MEMORY' }, 'proceed proceed'],
    ['ended', { code: 'OVER_MEMORY' }, 'fail fail'],
    ['ended', { code: 'SHARED_ATTEMPTS' }, 'stock fail'],
    ['running', undefined, 'proceed proceed'],
    ['ended', undefined, 'fail fail'],
  ]) {
    const decisions = [false, true].map((isDriver) => decide(obstacle, { shuffle: 'none', isDriver, phase }));
    t.is(decisions.join(' '), expected, JSON.stringify([phase, obstacle]));
  }
});

test('a job on stock never starts again', (t) => {
  t.is(decide({ code: 'OVER_MEMORY' }, { shuffle: 'stock', isDriver: false, phase: 'ended' }), 'fail');
});

test("a task's failure is read by its code and fields, whatever its words", (t) => {
  const read = (text: string) => obstacleIn(`java.io.IOException: ${text}\n\tat a.B.c(B.java:1)`);
  t.deepEqual(read('mrbridge [OVERRIDDEN reducers=2] Any words. More.'), {
    code: 'OVERRIDDEN',
    detail: 'Any words',
    reducers: 2,
  });
  t.like(read('mrbridge [UNACCOUNTED reducers=0] None ran.'), { code: 'UNACCOUNTED', reducers: undefined });
  t.deepEqual(read('mrbridge [AGENT_DIED status=137] Gone.'), agent('AGENT_DIED'));
  t.deepEqual(read('mrbridge [DATA_LOST] Gone.'), { code: 'OUTPUT_LOST' });
  t.deepEqual(read("Container is running 14B beyond the 'PHYSICAL' memory limit."), { code: 'OVER_MEMORY' });
  t.deepEqual(read('subprocess failed with code 143'), { code: 'OVER_MEMORY' });
  t.is(read('PipeMapRed.waitOutputThreads(): subprocess failed with code 1'), undefined);
  t.notRegex(describeObstacle(read('mrbridge [LIMIT_EXCEEDED] It starts with "private".')), /private/);
});

test('the bridge is at fault if it cost the task that ended the job any attempt, and not for other tasks', (t) => {
  const ended = (...attempts) =>
    whyItEnded(
      { end: 'failed', reason: 'LastFailedTask: task_1_0001_m_000001' },
      attempts.map(([id, obstacle]) => ({ attempt: `attempt_1_0001_${id}`, details: id, obstacle })),
      unparsed(CLASSIC),
    );
  const died = agent('AGENT_DIED');
  t.like(ended(['m_000001_0', died], ['m_000001_1']), { details: 'm_000001_1', obstacle: died });
  t.is(ended(['m_000001_0'], ['m_000000_0', died]).obstacle, undefined);
});

test("it is at fault too if different members of a group used up their task's attempts", (t) => {
  const obstacleAfter = (members, obstacle = undefined) =>
    whyItEnded(
      { end: 'failed', reason: 'LastFailedTask: task_1_0001_m_000001' },
      members.map((number, tried) => ({
        attempt: `attempt_1_0001_m_000001_${tried}`,
        member: number === 1 ? undefined : `attempt_1_0001_m_00000${number}_${tried}`,
        obstacle,
      })),
      unparsed(CLASSIC),
    ).obstacle?.code;
  t.deepEqual([obstacleAfter([1, 1]), obstacleAfter([5, 5, 5])], [undefined, undefined]);
  t.deepEqual([obstacleAfter([1, 5]), obstacleAfter([5, 7, 7])], ['SHARED_ATTEMPTS', 'SHARED_ATTEMPTS']);
  t.is(obstacleAfter([5, 7], { code: 'OVER_MEMORY' }), 'SHARED_ATTEMPTS');
  t.is(obstacleAfter([5, 7], agent('DISK_FULL')), 'AGENT_FAILED');
});
