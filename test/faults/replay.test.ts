import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import test from 'ava';
import { execa } from 'execa';
import { SavedJobs } from '../../bridge/rerun/saved-job.ts';
import { BROKEN_REDUCER, INPUT, MAPPER, runBrokenJob } from '../harness/broken-job.ts';
import { CLI, scratchFolder } from '../harness/driver.ts';
import { inTurn, lines, sharedCluster } from '../harness/jobs.ts';

const driver = sharedCluster();
const scenario = (title: string, work) => test(title, (t) => inTurn(() => work(t)));
const withBadLine = (at: number) => lines(300_000, (n) => `k${n} ${n + 1 === at ? '?' : 1}`);

test.after.always(async () => {
  for (const { job } of new SavedJobs(driver.home).kept()) await driver.must(['job', 'forget', job]);
});

for (const shuffle of ['auto', 'stock']) {
  scenario(`${shuffle}: a mapper's bad record is found in a later split, with its line in the file`, async (t) => {
    const properties = { 'mrbridge.shuffle': shuffle, 'mapred.map.tasks': 3 };
    const job = await runBrokenJob(driver, { input: [withBadLine(250_123)], properties });
    t.regex(job.log, /Split: bytes [1-9]\d+ to \d+\n {2}Records: \d+ in, \d+ out\n {2}Last key written: /);
    // Streaming reports the last line that it had read when its own write failed, which may be a pipeful earlier.
    t.regex(job.log, shuffle === 'stock' ? /Last key written: "k2[345]\d{4}"/ : /Last key written: "k250\d+"/);
    const attempt = /mrbridge job replay (\S+)/.exec(job.log)[1];
    const { stdout, stderr } = await job.run('job', 'replay', attempt);
    t.regex(stdout, /breaks the mapper \(hdfs:\S+\/000\.0, line 250123\):\nk250122 \?\n/, stderr);
    t.is(readFileSync(join(job.cwd, `${attempt}.txt`), 'utf8'), 'k250122 ?\n');
    job.edit('map.sh', MAPPER.replace('exit 3', 'next'));
    t.regex((await job.run('job', 'replay', job.id)).stdout, /^The failure does not repeat/);
  });
}

scenario("a combiner's bad record is found, with a script from HDFS and compressed input", async (t) => {
  const folder = `/tests/replay-${Date.now()}`;
  await driver.write(`${folder}/combine`, BROKEN_REDUCER);
  await driver.must(['fs', '-put', '-', `${folder}/in.gz`], { input: gzipSync(INPUT[2]) });
  const args = [
    '-input',
    `${folder}/in.gz`,
    '-combiner',
    'sh combine.sh',
    '-cacheFile',
    `${folder}/combine.0#combine.sh`,
  ];
  const job = await runBrokenJob(driver, { input: [], args });
  const { stdout, stderr } = await job.run('job', 'replay', job.id);
  t.regex(stdout, /breaks the combiner \(key "k7", .*\):\nk7\t-\n/, job.log + stderr);
});

scenario('a job that only the daemon knows is never run, and one whose client left is found in the logs', async (t) => {
  const job = await runBrokenJob(driver, { input: ['a 1\nb ?\n'] });
  const savedJobs = new SavedJobs(driver.home);
  savedJobs.save({ ...savedJobs.get(job.id), end: undefined });
  t.regex((await job.run('job', 'replay', job.id)).stdout, /line 2\):\nb \?\n/);
  rmSync(join(driver.home, 'saved-jobs', `${job.id}.json`));
  t.is((await job.run('job', 'status', job.id)).exitCode, 0);
  for (const command of ['replay', 'rerun', 'peek']) {
    const { exitCode, stderr } = await job.run('job', command, job.id);
    t.is(exitCode, 1);
    t.regex(stderr, /is not one of your own jobs/);
  }
});

scenario('the Python sample runs as it is written out', async (t) => {
  const folder = scratchFolder('examples');
  t.teardown(() => rmSync(folder, { recursive: true }));
  await driver.must(['examples', folder]);
  writeFileSync(join(folder, 'mrbridge'), `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n`, { mode: 0o755 });
  const env = { MRBRIDGE_HOME: driver.home, PATH: `${folder}:${process.env.PATH}` };
  const { stdout, stderr } = await execa('sh', [join(folder, 'visits', 'run.sh')], { env });
  t.is(stdout, '(unknown)\t1\nNorth\t4\nSouth\t1');
  t.notRegex(stderr, /WARN streaming/);
  t.regex((await driver.run(['examples', folder])).stderr, /exists already, so nothing was written/);
});
