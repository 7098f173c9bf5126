import test from 'ava';
import { specToTry } from '../../../bridge/debug/try-spec.ts';
import { probableCause } from '../../../bridge/diagnosis/causes/attempt.ts';
import { describeJob, diagnosedJobOf } from '../../../bridge/diagnosis/description.ts';
import { Failures } from '../../../bridge/diagnosis/failures.ts';
import { CLASSIC } from '../../../bridge/hadoop/classic/family.ts';
import { parseArguments } from '../../../bridge/job/arguments.ts';
import { commandOf } from '../../../bridge/job/job-spec.ts';
import { serialisable } from '../../../bridge/job/outcome.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';

test('of the attempts that a JobTracker calls TIPFAILED, those that it killed have not failed', async (t) => {
  const told = {
    attempt_1_0001_r_000000_0: ['FAILED', ''],
    attempt_1_0001_r_000000_1: ['TIPFAILED', ''],
    attempt_1_0001_r_000001_0: ['TIPFAILED', ''],
    attempt_1_0001_r_000002_0: ['TIPFAILED', 'subprocess failed with code 143'],
    attempt_1_0001_r_000003_0: ['TIPFAILED', 'subprocess failed with code 1'],
  };
  const job = {
    newEvents: async () => Object.entries(told).map(([attempt, [status]]) => ({ attempt, status, ms: 0 })),
    reason: async () => 'LastFailedTask: task_1_0001_r_000000',
    detailsOf: async (attempt: string) => told[attempt][1],
    master: { readLog: async () => undefined },
  };
  const failures = new Failures(diagnosedJobOf(undefined, CLASSIC), job, false);
  await failures.check();
  t.deepEqual(
    failures.ends.map(({ state }) => state),
    ['failed', 'failed', 'killed', 'killed', 'failed'],
  );
  t.is(failures.diagnoses.size, 3);
});

test("a Python error is placed at the user's own line", (t) => {
  const stderr = [
    ...['Traceback (most recent call last):', '  File "/task/./red.py", line 4, in <module>', '    json.loads(line)'],
    ...[
      '  File "/usr/lib/python3.11/json/decoder.py", line 355, in raw_decode',
      'json.decoder.JSONDecodeError: Expecting value',
    ],
  ].join('\n');
  const { cause } = probableCause({
    spec: diagnosedJobOf(undefined, CLASSIC),
    role: 'Reducer',
    command: 'red.py',
    stderr,
    details: '',
  });
  t.regex(cause, /at red\.py, line 4: json\.decoder\.JSONDecodeError/);
});

test("a job's description leaves out secrets, and is enough to name its programs", (t) => {
  const args = [
    '-D',
    'fs.s3a.secret.key=hush',
    '-cmdenv',
    'DB_PASSWORD=hush',
    '-input',
    's3://id:hush@bucket/in',
    '-mapper',
    'm.py --token=hush a+b',
  ];
  const description = describeJob(specToTry(parseArguments(args), '/', profileOf('1.2.1')), undefined);
  t.notRegex(JSON.stringify(description), /hush/);
  t.is(commandOf(diagnosedJobOf(description, CLASSIC), 'map'), 'm.py --token=*** a+b');
});

test('a result can be turned into JSON, and loses no digit', (t) => {
  const result = serialisable({ counters: { own: { small: 7n, large: 2n ** 62n + 1n } } });
  for (const each of [result, { ...result }])
    t.is(JSON.stringify(each), '{"counters":{"own":{"small":7,"large":"4611686018427387905"}}}');
  t.is(result.counters.own.small, 7n);
});
