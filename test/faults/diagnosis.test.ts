import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { eventually, lines, runJob, sharedCluster, startJob } from '../harness/jobs.ts';

const driver = sharedCluster();
const ONCE = { 'mapred.map.max.attempts': 1, 'mapred.reduce.max.attempts': 1 };

/** Failures whose evidence passes through the adapter or the agent. causes.test.ts has the other rules. */
function diagnosis(title: string, mapper: string, cause: RegExp, spec = {}) {
  test(title, async (t) => {
    const { exitCode, log, marked } = await runJob(driver, {
      ...spec,
      properties: { ...ONCE, ...spec.properties },
      args: ['-mapper', mapper, '-reducer', 'cat', ...(spec.args ?? [])],
    });
    t.deepEqual({ exitCode, marked }, { exitCode: 1, marked: false }, log);
    t.regex(log.slice(log.indexOf('Probable cause: ')), cause);
    t.regex(log, /\n {2}Host: 127\.0\.0\.\d\n[\s\S]*\nNext step: \w/);
    t.notRegex(log, /\tat (org|java)\./);
  });
}

test.before(() => driver.write('/tests/kept/file', 'kept'));

diagnosis(
  'a Python traceback',
  'python3 map.py',
  /Python error at map.py, line 2: ValueError: invalid literal[\s\S]*Command: python3 map.py[\s\S]*Input: hdfs:\S+\/in\/000[\s\S]*Traceback/,
  { files: { 'map.py': 'import sys\nint(sys.stdin.read())\n' } },
);
diagnosis('an early exit', 'head -n 1', /exited before it had read all of its input.*broken pipe/, {
  input: [lines(400_000, String)],
});
diagnosis('too many counters', 'sh count.sh', /too many counters/, {
  files: { 'count.sh': "seq 200 | sed 's/.*/reporter:counter:app,n&,1/' >&2; cat" },
});
diagnosis('a failing combiner', 'cat', /Combiner "sh -c 'cat; exit 7'" ended with exit status 7/, {
  args: ['-combiner', "sh -c 'cat; exit 7'"],
});
diagnosis('a record past the limit', 'cat', /record is larger than 1\.0 MiB[\s\S]*mrbridge\.record\.max\.mb/, {
  input: ['x'.repeat(1_200_000)],
  properties: { 'mrbridge.record.max.mb': 1, 'mrbridge.shuffle': 'push' },
});
diagnosis('a worker without Node', 'cat', /cannot run "no-node"[\s\S]*mrbridge\.node\.ship/, {
  properties: { 'mrbridge.node': 'no-node', 'mrbridge.shuffle': 'push' },
});

test('a failed job names the parts that it left, and job logs shows the stderr of its attempt', async (t) => {
  const reducer =
    'cat; [ $mapred_task_partition = 0 ] && exit; until [ -e "$done" ]; do sleep 0.2; done; echo gave up >&2; exit 1';
  const done = join(driver.home, 'tests', 'first-part-done');
  const job = await startJob(driver, {
    input: ['a\nb\n'],
    files: { 'r.sh': reducer },
    properties: { ...ONCE, done },
    args: ['-mapper', 'cat', '-reducer', 'sh r.sh', '-numReduceTasks', '2'],
  });
  await eventually('one part is committed', async () => (await driver.list(job.output)).has('part-00000'), 200_000);
  writeFileSync(done, '');
  const { log } = await job.finished();
  t.regex(log, /left 1 finished part in \S+ They are not a result/);
  const attempt = /Attempt: (\S+)/.exec(log)[1];
  t.regex((await driver.must(['job', 'logs', attempt])).stdout, /^gave up$/m);
});

test('a combiner that changes keys, and a key with far more than its share, are pointed out', async (t) => {
  const { exitCode, log } = await runJob(driver, {
    input: [lines(5000, (n) => (n % 10 ? 'hot' : `cold${n}`))],
    args: ['-mapper', 'cat', '-combiner', 'tr a-z A-Z', '-reducer', 'wc -l', '-numReduceTasks', '2'],
  });
  t.is(exitCode, 0);
  t.regex(log, /The combiner changed a key.*"COLD/);
  t.regex(log, /Skew: the key "HOT" has 4,500 of 5,000 records.*even after the combiner/);
});

test('a refused job gets its exit code and a next step, and leaves what was there', async (t) => {
  const attempt = (...args: string[]) => driver.run(['streaming', ...args, '-mapper', 'cat']);
  const exists = await attempt('-input', '/tests/kept', '-output', '/tests/kept');
  const missing = await attempt('-input', '/tests/absent', '-output', '/tests/unused');
  const misspelt = await attempt('-D', 'mrbridge.shufle=push', '-input', '/tests/kept', '-output', '/tests/unused');
  const huge = await attempt(
    '-D',
    'mrbridge.shuffle=push',
    '-input',
    '/tests/kept',
    '-output',
    '/tests/unused',
    '-numReduceTasks',
    '10001',
  );
  t.deepEqual(
    [exists, missing, misspelt, huge].map(({ exitCode }) => exitCode),
    [4, 5, 1, 1],
  );
  t.regex(exists.stderr, /already exists\nNext step: Choose another -output/);
  t.regex(missing.stderr, /Input path does not exist/);
  t.regex(misspelt.stderr, /Did you mean mrbridge\.shuffle\?/);
  t.regex(huge.stderr, /more reducers than the limit of 10000/);
  t.deepEqual([...(await driver.list('/tests/kept')).keys()], ['file.0']);
});
