import test from 'ava';
import { connectMaster } from '../../bridge/config/hadoop.ts';
import { eventually, leftovers, lines, runJob, sharedCluster, startJob } from '../harness/jobs.ts';
import { markFinal } from '../harness/site.ts';

const driver = sharedCluster();
const INPUT = lines(2000, (n) => `${n}\tv`);
const ONE_ATTEMPT = { 'mapred.map.max.attempts': 1, 'mapred.reduce.max.attempts': 1 };
const JOB = {
  input: [INPUT],
  properties: ONE_ATTEMPT,
  args: ['-mapper', 'cat', '-reducer', 'cat', '-numReduceTasks', '3'],
};
const sorted = (text: string) => text.split('\n').sort();

const UNDONE = {
  'the number of reducers, everywhere': [
    /./,
    { 'mapred.reduce.tasks': 2 },
    1,
    /the site sets mapred.reduce.tasks to 2/,
  ],
  'a class that the bridge swaps, on the workers': [
    /tasktracker/,
    { 'mapreduce.outputformat.class': 'org.apache.hadoop.mapreduce.lib.output.TextOutputFormat' },
    2,
    /the site sets mapreduce.outputformat.class/,
  ],
};
for (const [title, [where, properties, submissions, reason]] of Object.entries(UNDONE)) {
  test.serial(`where the site fixes ${title}, the job ends right on stock and says why`, async (t) => {
    markFinal(t, driver, where, properties);
    const { exitCode, marked, parts, log } = await runJob(driver, JOB);
    t.deepEqual([exitCode, marked, sorted(parts.join(''))], [0, true, sorted(INPUT)], log);
    t.regex(/Shuffle: stock .*/.exec(log)[0], reason);
    t.is(log.match(/Running job/g).length, submissions);
    t.deepEqual(await leftovers(driver), []);
  });
}

test.serial('where only the master fixes the number of reducers, a job with no client is not committed', async (t) => {
  markFinal(t, driver, /jobtracker/, { 'mapred.reduce.tasks': 2 });
  const job = await startJob(driver, JOB);
  await eventually('the job is submitted', job.id);
  job.client.kill('SIGSTOP');
  t.teardown(() => job.client.kill('SIGCONT'));
  const state = () => connectMaster(driver.settings).stateOf(job.id());
  await eventually('the job ends', async () => (await state()) !== 'running', 120_000);
  t.deepEqual([await state(), (await driver.list(job.output)).has('_SUCCESS')], ['failed', false]);
  job.client.kill('SIGCONT');
  const { exitCode, parts, log } = await job.finished();
  t.deepEqual([exitCode, sorted(parts.join(''))], [0, sorted(INPUT)], log);
  t.regex(log, /Shuffle: stock .*wrote for 3 reducers and Hadoop ran 2/);
});

test.serial('final compression, buffers and JVM options, and a proxy, leave the job on the bridge', async (t) => {
  markFinal(t, driver, /tasktracker/, {
    'mapred.compress.map.output': 'true',
    'io.sort.mb': 7,
    'mapred.child.java.opts': '-Xmx150m -XX:TieredStopAtLevel=1 -Dsite=own',
  });
  const show = `cat >/dev/null; echo $io_sort_mb $mapred_compress_map_output $(tr '\\0' '\\n' </proc/$PPID/cmdline | grep site=)`;
  const { parts, log } = await runJob(driver, {
    files: { 'show.sh': show },
    // In a directory of its own, so that it is the first job there.
    properties: {
      ...ONE_ATTEMPT,
      'mapreduce.admin.map.child.java.opts': '-XX:+UseG1GC',
      'mrbridge.hdfs.directory': '/tmp/proxied',
    },
    env: { http_proxy: 'http://127.0.0.1:0', HTTP_PROXY: 'http://127.0.0.1:0', no_proxy: '', NO_PROXY: '' },
    args: ['-mapper', 'sh show.sh', '-reducer', 'cat'],
  });
  t.deepEqual(parts, ['7 true -Dsite=own\t\n'], log);
  t.notRegex(log, /Shuffle: stock|stays until/);
});

test.serial(
  "a site's collector does not clash with the bridge's flags, and -jt of the same master is no other",
  async (t) => {
    const { parts, log } = await runJob(driver, {
      command: ['streaming', '-jt', driver.settings.jobtracker.replace('127.0.0.1', 'localhost')],
      properties: {
        ...ONE_ATTEMPT,
        'mapred.child.java.opts': '-Xmx200m',
        'mapreduce.admin.map.child.java.opts': '-XX:+UseG1GC',
      },
      args: ['-mapper', 'cat', '-reducer', 'cat'],
    });
    t.deepEqual(parts, ['x\t\n'], log);
    t.notRegex(log, /Shuffle: stock/);
  },
);
