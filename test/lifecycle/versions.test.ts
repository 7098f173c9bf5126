import test from 'ava';
import { getText } from '../../bridge/base/http.ts';
import { Driver } from '../harness/driver.ts';
import { EXPECTED_PARTS, startGatedJob } from '../harness/gated-job.ts';
import { eventually, leftovers, runJob, startJob } from '../harness/jobs.ts';

async function failureIsExplained(t, driver: Driver) {
  const { exitCode, log, id } = await runJob(driver, {
    files: { 'map.sh': 'cat >/dev/null; echo last words >&2; exit 3\n' },
    properties: { 'mapred.map.max.attempts': 1 },
    args: ['-mapper', 'sh map.sh', '-reducer', 'cat'],
  });
  t.is(exitCode, 1, log);
  t.regex(log, /exit status 3[\s\S]*End of stderr:\n {4}last words\n/);
  // A map of 0.20.205.0 does not log its split.
  t.is(/Input: hdfs:/.test(log), driver.settings['hadoop.version'] !== '0.20.205.0', log);
  t.regex((await driver.must(['job', 'logs', id])).stdout, /last words/);
}

/** Hadoop's own client then calls the job a success. */
async function failsWhileClientIsFrozen(t, driver: Driver) {
  const job = await startJob(driver, {
    properties: { 'mapreduce.map.maxattempts': 1 },
    args: ['-mapper', 'false', '-reducer', 'cat'],
  });
  await eventually('the job is submitted', job.id, 120_000);
  job.client.kill('SIGSTOP');
  const path = `/ws/v1/cluster/apps/${job.id().replace('job', 'application')}`;
  const gone = async () => {
    const { app } = JSON.parse(await getText(new URL(path, driver.settings['resourcemanager.url']), 10_000));
    return app.finalStatus === 'FAILED' && app.runningContainers <= 0;
  };
  await eventually('the ApplicationMaster has gone', gone, 240_000).finally(() => job.client.kill('SIGCONT'));
  const { exitCode, log, marked } = await job.finished();
  t.regex(log, /History Server is not configured/);
  t.deepEqual({ exitCode, marked }, { exitCode: 1, marked: false }, log);
  t.regex(log, /Probable cause: .*Task failed task_\d+_\d+_m_000000/);
}

for (const version of ['0.20.205.0', '3.3.5']) {
  test.serial(`Hadoop ${version} runs a push and a pull job, and each job's end is told truly`, (t) =>
    Driver.inScratchHome('version', async (driver) => {
      await driver.up('--hadoop', version);
      const run = async (mode: string) => {
        const job = await startGatedJob(driver, 'reduce', { properties: { 'mrbridge.shuffle': mode } });
        job.open();
        const { parts, log, id, counter } = await job.finished();
        t.deepEqual(parts, EXPECTED_PARTS, log);
        t.regex(log, new RegExp(`Shuffle: ${mode}`));
        t.is(counter('Reduce input records'), 120_000);
        const { record, analysis } = await driver.daemon(`/api/v1/jobs/${id}`);
        t.like(record, { state: 'succeeded', cleaned: true });
        t.is(analysis[mode === 'push' ? 'pulledBytes' : 'pushedBytes'], 0);
        t.is(analysis.records, 120_000);
      };
      await Promise.all(['push', 'pull'].map(run));
      await Promise.all([failureIsExplained(t, driver), version === '3.3.5' && failsWhileClientIsFrozen(t, driver)]);
      t.deepEqual(await leftovers(driver), []);
    }),
  );
}
