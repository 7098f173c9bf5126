// What every release must do. Each runs this first, on a cluster where the bridge has yet to run a job.

import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import type { Page } from 'playwright-core';
import { getText } from '../../bridge/base/http.ts';
import { packagePath } from '../../bridge/base/paths.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';
import { prepareToolkit, toolkitClient } from '../../bridge/toolchain/toolkit.ts';
import { LOSSES } from '../chaos/losses.ts';
import { inChromium, openDashboard, reads } from '../harness/browser.ts';
import { Driver } from '../harness/driver.ts';
import { EXPECTED_PARTS, type GatedJob, startGatedJob } from '../harness/gated-job.ts';
import { examplesJar } from '../harness/java-job.ts';
import {
  defined,
  examples,
  filesIn,
  keyTypesMatchStock,
  runJar,
  visitsMatchStock,
  writeInput,
} from '../harness/java-parity.ts';
import { eventually, inTurn, leftovers, runJob, sharedCluster, startJob } from '../harness/jobs.ts';
import { isExposed, listenersOf } from '../harness/listeners.ts';
import { throughHttps } from '../harness/shape.ts';
import { confFolders, markFinal } from '../harness/site.ts';

const driver = sharedCluster();
const version = driver.settings['hadoop.version'];
const isNewest = version === '3.3.5';

async function failureIsExplained(t) {
  const { exitCode, log, id } = await runJob(driver, {
    files: { 'map.sh': 'cat >/dev/null; echo last words >&2; exit 3\n' },
    properties: { 'mapred.map.max.attempts': 1 },
    args: ['-mapper', 'sh map.sh', '-reducer', 'cat'],
  });
  t.is(exitCode, 1, log);
  t.regex(log, /exit status 3[\s\S]*End of stderr:\n {4}last words\n/);
  t.regex(log, /Input: hdfs:.*\n {2}Split: bytes 0 to 2\n {2}Records: 1 in, 0 out/);
  t.regex((await driver.must(['job', 'replay', id])).stdout, /No one record is to blame/);
  t.regex((await driver.must(['job', 'logs', id])).stdout, /last words/);
}

/** Hadoop's own client then calls the job a success. */
async function failsWhileClientIsFrozen(t) {
  const job = await startJob(driver, {
    properties: { 'mapreduce.map.maxattempts': 1 },
    args: ['-mapper', 'false', '-reducer', 'cat'],
  });
  await eventually('the job is submitted', job.id, 120_000);
  job.client.kill('SIGSTOP');
  const path = `/ws/v1/cluster/apps/${job.id().replace('job', 'application')}?user.name=test`;
  const gone = async () => {
    const { app } = JSON.parse(
      await getText(new URL(path, driver.settings['resourcemanager.url']), { silenceMs: 10_000 }),
    );
    return app.finalStatus === 'FAILED' && app.runningContainers <= 0;
  };
  await eventually('the ApplicationMaster has gone', gone, 240_000).finally(() => job.client.kill('SIGCONT'));
  const { exitCode, log, marked } = await job.finished();
  t.regex(log, /History Server is not configured/);
  t.deepEqual({ exitCode, marked }, { exitCode: 1, marked: false }, log);
  t.regex(log, /Probable cause: Mapper "false" ended with exit status 1[\s\S]*Attempt: attempt_\d+_\d+_m_000000_0/);
}

async function startJobThatLosesAFile(env) {
  const fault = LOSSES.find(({ name }) => name === 'lose-file');
  const job = await startGatedJob(driver, 'map', {
    env,
    properties: { 'mrbridge.shuffle': 'pull', ...fault.properties },
  });
  await job.reachGate(180_000);
  await fault.strike({ driver, job });
  return job;
}

/** Without the check, the tasks would pass the adapter by, and run the identity. */
async function fallsBackFromAFinalFormat(t) {
  const own = { 'mapreduce.job.outputformat.class': 'org.apache.hadoop.mapreduce.lib.output.TextOutputFormat' };
  markFinal(t, driver, /nodemanager/, own);
  // As on a real site, containers read their worker's site files.
  const properties = { 'mapreduce.application.classpath': confFolders(driver, /nodemanager/)[0] };
  const { parts, log } = await runJob(driver, { properties, args: ['-mapper', 'cat', '-reducer', 'cat'] });
  t.deepEqual(parts, ['x\t\n'], log);
  t.regex(log, /Shuffle: stock \(the site sets mapreduce.job.outputformat.class/);
}

/** Releases differ on which split that line belongs to. */
async function readsALineAtASplitsEndOnce(t) {
  const job = {
    input: ['a\nb\nc\nd\n'],
    properties: { 'mapred.map.tasks': 2 },
    args: ['-mapper', 'cat', '-reducer', 'cat'],
  };
  const { parts, log, id } = await runJob(driver, job);
  // Its maps, not its attempts: 0.20 now and then fails to launch one, and tries again.
  const { record } = await driver.daemon(`/api/v1/jobs/${id}`);
  t.deepEqual([parts, record.maps], [['a\t\nb\t\nc\t\nd\t\n'], 2], log);
}

async function leavesOnlySmallJobsToUberMode(t) {
  const uber = { 'mapreduce.job.ubertask.enable': true, 'mapreduce.job.ubertask.maxbytes': 2 };
  const streaming = (input) =>
    runJob(driver, { input: [input], properties: uber, args: ['-mapper', 'cat', '-reducer', 'cat'] });
  const wordcount = [await examplesJar(version), 'wordcount', ...defined(uber), await writeInput(driver, 'x\n')];
  const [small, large, java] = await Promise.all([
    streaming('x\n'),
    streaming('xy\n'),
    runJar(driver, [...wordcount, '/tests/uber']),
  ]);
  for (const log of [small.log, java.stderr]) t.regex(log, /Shuffle: stock.*uber mode[\s\S]*NUM_UBER_SUBREDUCES=1/);
  t.notRegex(large.log, /Shuffle: stock|NUM_UBER/);
  const counted = (await filesIn(driver, '/tests/uber'))['part-r-00000'];
  t.deepEqual([small.parts, large.parts, counted], [['x\t\n'], ['xy\t\n'], 'x\t1\n']);
}

async function attachFindsTheSame(t) {
  const { 'hadoop.conf': conf, 'kafka.brokers': brokers, 'hdfs.url': url } = driver.settings;
  const second = new Driver(join(driver.home, 'attached'));
  await second.must(['attach', '--conf', conf, '--kafka', brokers.join()]);
  t.like(second.settings, { 'hadoop.version': version, 'hdfs.url': url });
}

async function leavesABackgroundJobRunning(t) {
  const gate = mkdtempSync(join(driver.home, 'gate-'));
  const job = await startJob(driver, {
    input: ['b\na\n'],
    files: { 'map.sh': `until [ -e ${gate}/open ]; do sleep 0.2; done; cat\n` },
    args: ['-background', '-mapper', 'sh map.sh', '-reducer', 'cat'],
  });
  const { exitCode, stderr } = await job.client;
  const [id] = /job_\d+_\d+/.exec(stderr) ?? [];
  const record = async () => (await driver.daemon(`/api/v1/jobs/${id}`))?.record;
  const whenLeft = await record().finally(() => writeFileSync(join(gate, 'open'), ''));
  t.is(exitCode, 0, stderr);
  t.regex(stderr, /Shuffle: auto[\s\S]*Job is running in background/);
  t.like(whenLeft, { state: 'running' });
  await driver.must(['job', 'wait', id]);
  t.like(await job.finished(), { parts: ['a\t\nb\t\n'], marked: true });
  await eventually('the daemon has cleaned up', async () => (await record()).cleaned);
}

async function endsRight(t, job: GatedJob, mode: string) {
  t.deepEqual(listenersOf(driver).filter(isExposed), []);
  job.open();
  const { parts, log, id, counter } = await job.finished();
  t.deepEqual(parts, EXPECTED_PARTS, log);
  t.regex(log, new RegExp(`Shuffle: ${mode}`));
  t.is(/The output of map 0 is lost/.test(log), mode === 'pull', log);
  t.notRegex(log, /Shuffle: stock/);
  t.is(counter('Reduce input records'), 120_000);
  const { record, analysis } = await driver.daemon(`/api/v1/jobs/${id}`);
  t.like(record, { state: 'succeeded', cleaned: true });
  t.is(analysis[mode === 'push' ? 'pulledBytes' : 'pushedBytes'], 0);
  t.is(analysis.records, 120_000);
}

async function oldNameWins(t) {
  const client = toolkitClient(await prepareToolkit(profileOf(version), () => {}), '.');
  const names = ['mapred.compress.map.output', 'true', 'mapreduce.map.output.compress'];
  const { program, args } = client(packagePath('test', 'fixtures', 'ResolveNames.java'), names);
  t.is((await execa(program, args.slice(args.indexOf('-cp')))).stdout, 'true');
}

let page: Page;

if (isNewest) {
  inChromium('the dashboard opens on an empty cluster', async (t) => {
    // The page outlives this test, and goes with the browser.
    ({ page } = await openDashboard({ teardown() {} }, driver));
    await reads(t, page, '#absent', /No jobs yet/);
    await reads(t, page, '#status', /All is well/);
    await reads(t, page, '#parts', /This is YARN, which needs no relays/);
  });
}

// The first job makes the shared directory, which is to go through HTTPS too.
test.serial('a pull job outlives the loss of a file', async (t) =>
  endsRight(t, await startJobThatLosesAFile(isNewest ? throughHttps(driver) : {}), 'pull'),
);

test.serial('a push job ends right', async (t) =>
  endsRight(t, await startGatedJob(driver, 'reduce', { properties: { 'mrbridge.shuffle': 'push' } }), 'push'),
);

if (isNewest) {
  inChromium('the page that was left open shows the first job', async (t) => {
    await reads(t, page, '#facts', /succeeded.*4 maps, 2 reducers.*pull.*120,000/s);
    await page.close();
  });
  test.serial("where the workers fix the bridge's way into a task, a job ends on stock", fallsBackFromAFinalFormat);
  test('a job that fails while its client is frozen is told as a failure', failsWhileClientIsFrozen);
  test("a property given by its old name wins over the new name's default, as it does in the tasks", oldNameWins);
  test('only small jobs are left to uber mode', leavesOnlySmallJobsToUberMode);
  test('a job goes on after -background has let its client go', (t) => inTurn(() => leavesABackgroundJobRunning(t)));
  for (const [name, check] of Object.entries(examples(version)))
    test(`Hadoop's ${name} gives stock's files and record counters`, (t) => check(t, driver));
  test('so do two types of key', (t) => keyTypesMatchStock(t, driver, ['IntWritable', 'String']));
}

test("a line at a split's end is read once", readsALineAtASplitsEndOnce);
test('a failure is explained, replayed and found in the logs', failureIsExplained);
test("a Java job with classes of its own gives stock's files", (t) => visitsMatchStock(t, driver, { combine: true }));
test('attach finds the same release and HDFS', attachFindsTheSame);

test.after('no job has left a topic or a folder', async (t) => {
  t.deepEqual(await leftovers(driver), []);
});
