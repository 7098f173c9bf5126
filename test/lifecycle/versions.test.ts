import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import test from 'ava';
import { getText } from '../../bridge/base/http.ts';
import { LOSSES } from '../chaos/losses.ts';
import { hasChromium, openDashboard, reads } from '../harness/browser.ts';
import { makeCertificate, STORE_PASSWORD } from '../harness/certificate.ts';
import { Driver } from '../harness/driver.ts';
import { EXPECTED_PARTS, startGatedJob } from '../harness/gated-job.ts';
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
import { eventually, leftovers, runJob, startJob } from '../harness/jobs.ts';
import { isExposed, listenersOf } from '../harness/listeners.ts';
import { confFolders, markFinal } from '../harness/site.ts';

async function failureIsExplained(t, driver: Driver) {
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
async function failsWhileClientIsFrozen(t, driver: Driver) {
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

/** Starts HDFS with HTTPS beside HTTP. Returns what sends a job's traffic that way. */
async function upWithHttps(driver: Driver, version: string) {
  await makeCertificate(driver.home);
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const address = `127.0.0.1:${server.address().port}`;
  await once(server.close(), 'close');
  const properties = {
    'dfs.http.policy': 'HTTP_AND_HTTPS',
    'dfs.namenode.https-address': address,
    'dfs.datanode.https.address': '127.0.0.1:0',
    'dfs.https.server.keystore.resource': 'hdfs-site.xml',
    'hadoop.ssl.server.conf': 'hdfs-site.xml',
    'ssl.server.keystore.location': join(driver.home, 'store.p12'),
    'ssl.server.keystore.password': STORE_PASSWORD,
    // As a site that allows no anonymous web calls.
    'hadoop.http.authentication.simple.anonymous.allowed': false,
  };
  await driver.up(
    '--hadoop',
    version,
    ...Object.entries(properties).flatMap(([name, value]) => ['--set', `${name}=${value}`]),
  );
  return { MRBRIDGE_HDFS_URL: `https://${address}/webhdfs/v1`, NODE_EXTRA_CA_CERTS: join(driver.home, 'ca.pem') };
}

async function startJobThatLosesAFile(driver: Driver, env) {
  const fault = LOSSES.find(({ name }) => name === 'lose-file');
  const job = await startGatedJob(driver, 'map', {
    env,
    properties: { 'mrbridge.shuffle': 'pull', ...fault.properties },
  });
  await job.reachGate(180_000);
  await fault.strike({ driver, job });
  return job;
}

/** Without the check, the reducers would take Hadoop's own empty shuffle for their input. */
async function fallsBackFromAFinalShuffle(t, driver: Driver) {
  const own = {
    'mapreduce.job.reduce.shuffle.consumer.plugin.class': 'org.apache.hadoop.mapreduce.task.reduce.Shuffle',
  };
  markFinal(t, driver, /nodemanager/, own);
  // As on a real site, containers read their worker's site files.
  const properties = { 'mapreduce.application.classpath': confFolders(driver, /nodemanager/)[0] };
  const { parts, log } = await runJob(driver, { properties, args: ['-mapper', 'cat', '-reducer', 'cat'] });
  t.deepEqual(parts, ['x\t\n'], log);
  t.regex(log, /Shuffle: stock \(the site sets mapreduce.job.reduce.shuffle.consumer.plugin.class/);
}

/** Releases differ on which split that line belongs to. */
async function readsALineAtASplitsEndOnce(t, driver: Driver) {
  const job = {
    input: ['a\nb\nc\nd\n'],
    properties: { 'mapred.map.tasks': 2 },
    args: ['-mapper', 'cat', '-reducer', 'cat'],
  };
  const { parts, log, counter } = await runJob(driver, job);
  t.deepEqual([parts, counter('Launched map tasks')], [['a\t\nb\t\nc\t\nd\t\n'], 2], log);
}

async function leavesOnlySmallJobsToUberMode(t, driver: Driver) {
  const uber = { 'mapreduce.job.ubertask.enable': true, 'mapreduce.job.ubertask.maxbytes': 2 };
  const streaming = (input) =>
    runJob(driver, { input: [input], properties: uber, args: ['-mapper', 'cat', '-reducer', 'cat'] });
  const wordcount = [await examplesJar('3.3.5'), 'wordcount', ...defined(uber), await writeInput(driver, 'x\n')];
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

async function attachFindsTheSame(t, driver: Driver) {
  const { 'hadoop.conf': conf, 'kafka.brokers': brokers, 'hadoop.version': version, 'hdfs.url': url } = driver.settings;
  const second = new Driver(join(driver.home, 'attached'));
  await second.must(['attach', '--conf', conf, '--kafka', brokers.join()]);
  t.like(second.settings, { 'hadoop.version': version, 'hdfs.url': url });
}

/** Left open, the page goes on to show the first job. */
async function opensOnAnEmptyCluster(t, driver: Driver) {
  const { page } = await openDashboard(t, driver);
  await reads(t, page, '#absent', /No jobs yet/);
  await reads(t, page, '#status', /All is well/);
  await reads(t, page, '#parts', /This is YARN, which needs no relays/);
  return page;
}

for (const version of ['0.20.205.0', '2.10.2', '3.3.5']) {
  test.serial(
    `Hadoop ${version} runs a push job, a pull job that loses a file, and each job's end is told truly`,
    (t) =>
      Driver.inScratchHome('version', async (driver) => {
        const isNewest = version === '3.3.5';
        const env = await (isNewest ? upWithHttps(driver, version) : driver.up('--hadoop', version));
        const run = async (mode: string) => {
          const job = await (mode === 'pull'
            ? startJobThatLosesAFile(driver, env)
            : startGatedJob(driver, 'reduce', { properties: { 'mrbridge.shuffle': mode } }));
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
        };
        const page = isNewest && hasChromium && (await opensOnAnEmptyCluster(t, driver));
        // The first job makes the shared directory, which is to go through HTTPS too.
        for (const mode of ['pull', 'push']) await run(mode);
        if (page) await reads(t, page, '#facts', /succeeded.*4 maps, 2 reducers.*pull.*120,000/s);
        await Promise.all([
          readsALineAtASplitsEndOnce(t, driver),
          failureIsExplained(t, driver),
          isNewest && failsWhileClientIsFrozen(t, driver),
        ]);
        await visitsMatchStock(t, driver, { combine: true });
        if (isNewest) await leavesOnlySmallJobsToUberMode(t, driver);
        if (isNewest) await fallsBackFromAFinalShuffle(t, driver);
        await attachFindsTheSame(t, driver);
        t.deepEqual(await leftovers(driver), []);
      }),
  );
}

test.serial("Hadoop 3.3.5's own examples give stock's files and record counters", (t) =>
  Driver.inScratchHome('examples', async (driver) => {
    await driver.up('--hadoop', '3.3.5');
    for (const check of Object.values(examples('3.3.5'))) await check(t, driver);
    await keyTypesMatchStock(t, driver, ['IntWritable', 'String']);
    t.deepEqual(await leftovers(driver), []);
  }),
);
