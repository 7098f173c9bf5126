import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';
import { withRestartClaim } from '../../../bridge/rerun/restart-claim.ts';
import { SavedJobs } from '../../../bridge/rerun/saved-job.ts';
import { stampLocal } from '../../../bridge/rerun/stamps.ts';
import { takeOverUnattended } from '../../../bridge/submit/restart.ts';
import { scratchFolder } from '../../harness/driver.ts';

const JOB = 'job_1_0001';
const OBSTACLE = { code: 'KAFKA_AWAY' };

function folder(t) {
  const made = scratchFolder('restart');
  t.teardown(() => rmSync(made, { recursive: true }));
  return made;
}

test('a job is started again by one process at a time, and once', async (t) => {
  const home = folder(t);
  const jobs = new SavedJobs(home);
  const claim = () => jobs.claimRestart(JOB, OBSTACLE);
  t.deepEqual([claim(), claim()], [true, false]);
  jobs.releaseRestart(JOB);
  t.true(claim());

  const ended = execa('true');
  await ended;
  const file = join(home, 'saved-jobs', `${JOB}.restart`);
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), pid: ended.pid }));
  t.true(claim(), 'its claimant has died');

  jobs.noteReplacement(JOB, 'job_1_0002');
  jobs.releaseRestart(JOB);
  t.deepEqual([claim(), jobs.restartOf(JOB).replacement], [false, 'job_1_0002']);
});

test('a claim lasts as long as its work, and a rival in the same process does not release it', async (t) => {
  const home = folder(t);
  const tryOnce = () => withRestartClaim(home, async (claim) => claim(JOB, OBSTACLE));
  const failing = withRestartClaim(home, async (claim) => {
    t.deepEqual([claim(JOB, OBSTACLE), claim(JOB, OBSTACLE)], [true, true]);
    t.deepEqual([await tryOnce(), await tryOnce()], [false, false]);
    throw new Error('refused');
  });
  await t.throwsAsync(failing, { message: 'refused' });
  t.true(await tryOnce());
});

test('only the same job starts again, and only what it left is removed', async (t) => {
  const script = join(folder(t), 'map.sh');
  writeFileSync(script, 'cat');
  const conf = { 'mapred.output.dir': '/out' };
  const files = { 'map.sh': stampLocal(script, Date.now() + 1000) };
  const saved = { job: JOB, facts: { user: 'ada' }, conf, madeOutput: true, stamps: { files } };
  const discards = async (left, { user = 'ada', output = '/out' } = {}) => {
    const asked = [];
    const ask = async (what) => asked.push(what) && { stamp: { '/out': 'folder', ...left } };
    const spec = {
      conf: new JobConf([['mapred.output.dir', output]], {}),
      files: [{ name: 'map.sh', path: script }],
    };
    await takeOverUnattended({ saved, endedAt: 100 }, spec, user, { ask });
    return asked.includes('discard');
  };
  t.true(await discards({ '/out/part-00000': '5@99' }));
  t.false(await discards({ '/out/part-00000': '5@101' }));
  t.false(await discards({ '/out/_SUCCESS': '0@99' }));
  await t.throwsAsync(discards({}, { user: 'bob' }), { message: /submitted as ada/ });
  await t.throwsAsync(discards({}, { output: '/other' }), { message: /another output folder/ });
  writeFileSync(script, 'tac');
  await t.throwsAsync(discards({}), { message: /map\.sh has changed/ });
});
