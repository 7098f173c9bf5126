import test from 'ava';
import { getText } from '../../bridge/base/http.ts';
import { detachedFailure, statusOf } from '../harness/detached-job.ts';
import { eventually, leftovers, sharedCluster, startJob } from '../harness/jobs.ts';
import { startSkewedJob } from '../harness/skewed-job.ts';

const driver = sharedCluster();
const { home } = driver;
process.env.MRBRIDGE_KEEP_FAILED_MINUTES = '0';
const { getJob, killJob, submitStreamingJob, waitForJob } = await import('mrbridge');

const listed = async (...flags: string[]) =>
  JSON.parse((await driver.must(['job', 'list', '--json', ...flags])).stdout).map(({ job }) => job);

async function metric(series: string) {
  const lines = (await getText(`http://${driver.settings['daemon.address']}/metrics`)).split('\n');
  return Number(lines.find((line) => line.startsWith(`mrbridge_${series} `)).split(' ')[1]);
}

test.afterEach.always(() => driver.up());

test.serial(
  '--json ends with one object, the record agrees with it, and the list and metrics find the job',
  async (t) => {
    const series = ['job_seconds_count{state="succeeded"}', 'shuffle_bytes_total{route="push"}'];
    const before = await Promise.all(series.map(metric));
    const job = await startJob(driver, {
      command: ['streaming', '--json'],
      input: ['a\nb\n'],
      properties: { 'mapred.job.name': 'Nightly totals', 'db.password': 'hunter2' },
      files: { 'map.sh': 'echo reporter:counter:Own,Huge,9007199254740993 >&2; exec cat\n' },
      args: ['-mapper', 'sh map.sh', '-reducer', 'cat'],
    });
    const { stdout, stderr } = await job.client;
    const result = JSON.parse(stdout);
    t.like(result, { job: job.id(), state: 'succeeded', exitCode: 0 }, stderr);
    t.like(result.counters, { Own: { Huge: '9007199254740993' }, 'Map-Reduce Framework': { 'Map input records': 2 } });
    const status = await statusOf(driver, job.id());
    t.deepEqual(status.counters, result.counters);
    t.like(
      status,
      { attempts: { running: 0, succeeded: 2, failed: 0 }, progress: { map: 1, shuffle: 1, reduce: 1 } },
      stderr,
    );
    t.true(status.output.endsWith(job.output) && status.command.includes('db.password=***'));
    t.deepEqual(
      await Promise.all([
        listed('--name', 'nightly', '--state', 'succeeded', '--user', status.user),
        listed('--name', 'nightly', '--state', 'failed'),
        listed('--name', 'nightly', '--user', 'somebody'),
      ]),
      [[job.id()], [], []],
    );
    const { analysis } = await driver.daemon(`/api/v1/jobs/${job.id()}`);
    t.deepEqual(await Promise.all(series.map(metric)), [before[0] + 1, before[1] + analysis.pushedBytes]);
    t.is((await driver.run(['job', 'wait', job.id()])).exitCode, 0);
  },
);

test.serial('a refusal and a job that nobody knows are told apart from a failure', async (t) => {
  const refused = await driver.run([
    'streaming',
    '--json',
    '-input',
    '/none',
    '-output',
    '/tests/none',
    '-mapper',
    'cat',
  ]);
  t.like(JSON.parse(refused.stdout), { state: 'refused', exitCode: refused.exitCode });
  t.regex(JSON.parse(refused.stdout).diagnosis.cause, /\/none/);
  t.like(await driver.run(['job', 'wait', 'job_2_0001']), { exitCode: 5, stdout: '' });
  await t.throwsAsync(getJob('job_2_0001', { home }), { code: 'NOT_FOUND' });
});

test.serial('a detached job is diagnosed from its first failure on', async (t) => {
  const before = await metric('failed_attempts_total{task="reduce"}');
  const { counters } = await detachedFailure(t, driver);
  t.is(counters['Map-Reduce Framework']['Map input records'], 10_000);
  t.is(await metric('failed_attempts_total{task="reduce"}'), before + 2);
});

test.serial('so it is with no daemon', async (t) => {
  await driver.must(['daemon', 'stop']);
  await detachedFailure(t, driver);
  t.deepEqual(await leftovers(driver), []);
});

test.serial('logs are followed, and a job whose client has died is killed, not failed', async (t) => {
  const job = await startSkewedJob(driver);
  await job.untilWaiting(2);
  job.client.kill('SIGKILL');
  const id = job.id();
  const [waiting, logs] = [driver.run(['job', 'wait', id]), driver.run(['job', 'logs', '-f', id])];
  let printed = '';
  logs.stdout.on('data', (text) => {
    printed += text;
  });
  await eventually('the reducers are heard', () => printed.includes('working on 8000'));
  t.true((await metric('held_bytes{state="running"}')) > 0);
  job.open(0);
  await job.untilWaiting(3);
  await eventually('what they write later is heard', () => printed.includes('MemoryError'));
  await driver.must(['job', 'kill', id]);
  const { exitCode, stderr } = await waiting;
  t.is(exitCode, 6);
  t.regex(stderr, /It was killed\.$/);
  t.is((await logs).exitCode, 0);
  t.is(printed.match(/MemoryError/g).length, 1);
  t.like(await statusOf(driver, id), { state: 'killed', attempts: { running: 0, failed: 1, killed: 1 } });
  t.deepEqual(await listed('--state', 'killed', '-n', '1'), [id]);
});

test.serial('a program submits, looks up, waits for and kills jobs by id', async (t) => {
  await driver.write('/tests/by-id/in/0', 'a\n');
  const submit = (name: string, mapper: string) =>
    submitStreamingJob(['-input', '/tests/by-id/in', '-output', `/tests/by-id/${name}`, '-mapper', mapper], { home });
  const [quick, slow] = await Promise.all([submit('quick', 'cat'), submit('slow', 'sleep 100')]);
  t.is(quick.state, 'detached');
  const result = await waitForJob(quick.job, { home });
  t.is(result.counters['Map-Reduce Framework']['Reduce output records'], 1n);
  t.like(JSON.parse(JSON.stringify(result)), {
    state: 'succeeded',
    counters: { 'Map-Reduce Framework': { 'Reduce output records': 1 } },
  });
  await t.throwsAsync(waitForJob(slow.job, { home, signal: AbortSignal.timeout(300) }), { any: true });
  t.like(await getJob(slow.job, { home }), { state: 'running', title: 'sleep 100' });
  t.deepEqual([await killJob(slow.job, { home }), await killJob(quick.job, { home })], ['killed', 'succeeded']);
  t.like(await waitForJob(slow.job, { home }), { state: 'killed', exitCode: 6, diagnosis: undefined });
});
