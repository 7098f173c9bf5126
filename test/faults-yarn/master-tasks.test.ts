// Tasks that run in their job's ApplicationMaster.
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { fetchHistory } from '../harness/history.ts';
import { eventually, runJob, sharedCluster } from '../harness/jobs.ts';
import { processesLike } from '../harness/meter.ts';

const driver = sharedCluster();

/** Runs `first` in the first attempt. It then says which master's attempt, and whether in the master's container. */
const where = (first = ':') => `case $mapred_task_id in *_0) ${first} ;; esac
cat >/dev/null
case $CONTAINER_ID in *_000001) place=master ;; *) place=container ;; esac
echo "\${mapred_task_id##*_} $place"
`;

const run = (script: string, properties = {}) =>
  runJob(driver, {
    files: { 'where.sh': script },
    properties: { 'mapred.map.tasks.speculative.execution': false, ...properties },
    args: ['-mapper', 'sh where.sh', '-reducer', 'cat'],
  });

test("a small job's task runs in its master, unless the job says otherwise", async (t) => {
  const others = [{ 'mrbridge.master.input.mb': 0 }, { 'mapreduce.map.env': 'ONLY=maps' }];
  const jobs = await Promise.all([{}, ...others].map((properties) => run(where(), properties)));
  t.deepEqual(
    jobs.map(({ parts }) => parts.join()),
    ['0 master\t\n', '0 container\t\n', '0 container\t\n'],
    jobs[0].log,
  );
});

test('each attempt there has its own log, and a shipped Node', async (t) => {
  const say = `sh -c 'echo "words of $mapred_task_is_map" >&2; exec cat'`;
  const properties = { 'mrbridge.node': '/absent', 'mrbridge.node.ship': 'auto' };
  const job = await runJob(driver, { properties, args: ['-mapper', say, '-reducer', say] });
  t.deepEqual([job.parts, job.counter('Launched map tasks')], [['x\t\n'], 1], job.log);
  const { stdout, stderr } = await driver.run(['job', 'logs', job.id]);
  t.deepEqual(
    stdout.match(/(?<===> \w+)_[mr]_|words of \w+/g),
    ['_m_', 'words of true', '_r_', 'words of false'],
    stdout + stderr,
  );
});

test('one that fails there is diagnosed, and tried again in a container', async (t) => {
  const job = await run(where('exit 3'));
  t.deepEqual(job.parts, ['1 container\t\n'], job.log);
  t.regex(job.log, /status 3/);
});

test('one that hangs there is ended at its timeout, and diagnosed so', async (t) => {
  const pid = join(mkdtempSync(join(driver.home, 'marks-')), 'pid');
  const job = await run(where(`echo $$ >${pid}; exec sleep 270`), {
    // The retry's container must start within it too, on a machine that runs other clusters.
    'mapreduce.task.timeout': 45_000,
    'mapreduce.task.timeout.check-interval-ms': 500,
  });
  t.deepEqual(job.parts, ['1 container\t\n'], job.log);
  t.regex(job.log, /_m_000000_0, Status : FAILED\nMapper "sh where.sh" timed out: .* 45 seconds/);
  const events = readFileSync(await fetchHistory(driver, job.id, 'events'), 'latin1');
  t.deepEqual([events.includes('taskTimedOut: true'), events.includes('AGENT_DIED')], [true, false]);
  const sleeper = Number(readFileSync(pid, 'utf8'));
  await eventually('it has gone', () => !processesLike(/^sleep 270/).some((each) => each.pid === sleeper));
});

test('after one that takes its master down, the next master uses containers', async (t) => {
  const job = await run(where('kill -9 $PPID'));
  t.deepEqual(job.parts, ['1000 container\t\n'], job.log);
});
