import { randomUUID } from 'node:crypto';
import test from 'ava';
import { shufflesDirectory } from '../../bridge/config/connections.ts';
import { SavedJobs } from '../../bridge/rerun/saved-job.ts';
import { ShuffleStorage } from '../../bridge/shuffle/lifetime/storage.ts';
import { shuffleOf } from '../chaos/losses.ts';
import { INPUT, KEEPING, MAPPER, MENDED_REDUCER, runBrokenJob, sorted, TOTALS } from '../harness/broken-job.ts';
import { startGatedJob } from '../harness/gated-job.ts';
import { eventually, inTurn, leftovers, lines, sharedCluster } from '../harness/jobs.ts';
import { agentsOf } from '../harness/meter.ts';

const driver = sharedCluster();
const savedJobs = new SavedJobs(driver.home);
const scenario = (title: string, work) => test(title, (t) => inTurn(() => work(t)));
const remains = async (job: string) => (await leftovers(driver)).filter((id) => id === savedJobs.get(job).shuffle.id);

test.after.always(async () => {
  for (const { job } of savedJobs.kept()) await driver.must(['job', 'forget', job]);
});

scenario('a changed input file runs its own map again, and one that has gone counts no more', async (t) => {
  const job = await runBrokenJob(driver, { properties: { 'mrbridge.shuffle': 'pull', 'mrbridge.encrypt': true } });
  await driver.hdfs.remove(`${job.input}/000.0`);
  // The same name and size.
  await driver.write(`${job.input}/002`, INPUT[2].replace('-', '5'));
  const rerun = await job.rerun();
  t.like(rerun, { exitCode: 0, mappers: 1, output: lines(10, (n) => `k${n}\t${n === 7 ? 205 : 200}`) }, rerun.log);
  t.regex(rerun.log, /The input has changed: \S+002\.0 has changed, \S+000\.0 is no longer in it/);
});

scenario('a changed mapper runs again unless the user vouches for it, and changed keys always do', async (t) => {
  const job = await runBrokenJob(driver);
  job.edit('map.sh', `${MAPPER}# A comment.\n`);
  const changed = await job.rerun();
  t.like(changed, { exitCode: 1, mappers: 3 }, changed.log);
  t.regex(changed.log, /Every map runs again, since the file map\.sh has changed\. If .* add --keep-maps/);
  const keys = await job.rerun('--keep-maps', '-numReduceTasks', '3');
  t.like(keys, { exitCode: 1, mappers: 3 }, keys.log);
  t.regex(keys.log, /since mapred\.reduce\.tasks has changed\.\n/);
  // The folder is now that of a rerun of this job.
  job.edit('new.sh', MENDED_REDUCER);
  const vouched = await job.rerun('--keep-maps', '-reducer', 'sh new.sh');
  t.like(vouched, { exitCode: 0, mappers: 0, output: TOTALS }, vouched.log);
  const again = await job.rerun('--keep-maps', '-reducer', 'sh new.sh');
  t.like(again, { exitCode: 4, mappers: 0, output: TOTALS });
  t.regex(again.log, /is not taken over, since it holds _SUCCESS/);
});

scenario("a folder with another's file is left alone, and kept output that is lost is made again", async (t) => {
  const job = await runBrokenJob(driver, { properties: { 'mrbridge.shuffle': 'pull' } });
  job.edit('red.sh', MENDED_REDUCER);
  await driver.write(`${job.output}/notes`, 'mine');
  const refused = await job.rerun();
  t.is(refused.exitCode, 4);
  t.regex(refused.log, /holds notes\.0, which the failed job is not known to have written/);
  await driver.hdfs.remove(`${job.output}/notes.0`);
  const folder = `${shufflesDirectory(driver.settings)}/${savedJobs.get(job.id).shuffle.id}`;
  await driver.hdfs.remove(`${folder}/${[...(await driver.list(folder)).keys()][0]}`);
  const rerun = await job.rerun();
  t.like(rerun, { exitCode: 0, mappers: 1, output: TOTALS }, rerun.log);
});

for (const [where, folder] of [
  ['as a side file', '$(echo "$mapred_work_output_dir" | cut -d/ -f4-)'],
  ['straight', '$(echo "$map_input_file" | cut -d/ -f4-5)/out'],
]) {
  scenario(`what a mapper put in the output folder ${where} is there after a rerun`, async (t) => {
    const side = `case $map_input_file in */001.0) curl -sfL -X PUT -d side "$web/${folder}/side?op=CREATE&user.name=bin" -H 'content-type: application/octet-stream' >&2;; esac\n`;
    const job = await runBrokenJob(driver, {
      files: { 'map.sh': side + MAPPER },
      properties: { web: driver.settings['hdfs.url'] },
    });
    job.edit('red.sh', MENDED_REDUCER);
    const rerun = await job.rerun('--keep-maps');
    t.like(rerun, { exitCode: 0, mappers: 3, output: TOTALS }, rerun.log);
    t.regex(rerun.log, /Every map runs again, since a mapper may have written side, in the output folder/);
    t.is((await driver.list(job.output)).get('side'), 4);
  });
}

scenario('a rerun says what it cannot see, and runs every map on request', async (t) => {
  const job = await runBrokenJob(driver);
  const kept = await job.rerun();
  t.like(kept, { exitCode: 1, mappers: 0 }, kept.log);
  t.regex(kept.log, /cannot see what a mapper reads .* --all-maps/);
  t.regex((await job.rerun('--all-maps', '--keep-maps')).log, /contradict each other/);
  job.edit('red.sh', MENDED_REDUCER);
  const all = await job.rerun('--all-maps');
  t.like(all, { exitCode: 0, mappers: 3, output: TOTALS }, all.log);
});

scenario("a mapper in HDFS runs again for a change in the reducer's script, which it may use", async (t) => {
  const red = (label: string, status: number) => `label=${label}; [ -n "$as_library" ] || { cat; exit ${status}; }\n`;
  const mapper = `/tests/${randomUUID()}/map.sh`;
  await driver.write(mapper, 'as_library=1; . ./red.sh; sed "s/.*/$label/"\n');
  const job = await runBrokenJob(driver, {
    input: ['x\n'],
    files: { 'red.sh': red('old', 1) },
    args: ['-cacheFile', `${mapper}.0#in-hdfs.sh`],
    mapper: 'sh in-hdfs.sh',
  });
  job.edit('red.sh', red('new', 0));
  const rerun = await job.rerun();
  t.like(rerun, { exitCode: 0, output: 'new\t\n' }, rerun.log);
  t.regex(rerun.log, /since the file red\.sh has changed\. The maps may read that: in-hdfs\.sh cannot be examined/);
});

scenario('a successful job is kept on request, in a shared topic too, until it is forgotten', async (t) => {
  const storage = new ShuffleStorage(driver.settings);
  t.teardown(() => storage.close());
  await storage.kafka.createTopic(storage.topicSpec({ topic: 'kept-jobs', lanes: 2 }));
  const properties = {
    'mrbridge.keep.succeeded.minutes': 5,
    'mrbridge.kafka.topic': 'kept-jobs',
    'mrbridge.shuffle': 'pull',
    'mrbridge.balance': true,
  };
  const job = await runBrokenJob(driver, { files: { 'red.sh': MENDED_REDUCER }, properties });
  t.is(job.exitCode, 0, job.log);
  await driver.must(['daemon', 'sweep']);
  t.regex((await job.run('job', 'status', job.id.replace(/_0+(?=\d+$)/, '_'))).stdout, /Map output is kept until/);
  const other = await job.rerun('-output', `${job.output}2`, '-D', 'mrbridge.keep.succeeded.minutes=0');
  t.like(other, { exitCode: 0, mappers: 0 }, other.log);
  t.is(sorted(await driver.parts(`${job.output}2`)), TOTALS);
  await driver.must(['job', 'forget', job.id]);
  t.deepEqual(await remains(job.id), []);
  t.notRegex((await job.run('job', 'status', job.id)).stdout, /kept/);
  t.regex((await job.run('job', 'peek', job.id)).stderr, /is not kept/);
});

test.serial(
  'a running job shows the maps that have finished; killed with its client gone, it is kept and run again',
  async (t) => {
    const job = await startGatedJob(driver, 'map', { env: KEEPING });
    await job.reachGate();
    // Progress can reach a half a moment before the second tag is written.
    await shuffleOf({ driver, job });
    const peeked = await driver.must(['job', 'peek', job.id(), '--limit', '2000']);
    t.regex(peeked.stderr, /The output of 2 of 4 maps \(50%\), sorted/);
    const all = (await driver.must(['job', 'peek', job.id(), '--limit', '0'])).stdout.split('\n');
    t.is(all.length, 60_000);
    t.deepEqual(peeked.stdout.split('\n'), all.toSorted().slice(0, 2000));
    for (const command of ['rerun', 'forget'])
      t.regex((await driver.run(['job', command, job.id()])).stderr, /is still running/);

    job.client.kill('SIGKILL');
    await driver.must(['job', 'kill', job.id()]);
    await eventually('it is kept', async () =>
      /kept until/.test((await driver.must(['job', 'status', job.id()])).stdout),
    );
    // A TaskTracker hears of the kill later. A map that was let go before then would finish, and be kept too.
    await eventually('its tasks have ended', () => agentsOf(driver.home).length === 0);
    job.open();
    const rerun = await driver.must(['job', 'rerun', job.id()]);
    t.regex(rerun.stderr, /2 of 4 maps ran no mapper/);
    t.true(job.isRight((await driver.parts(job.output)).map(String)));
    await driver.must(['job', 'forget', job.id()]);
    t.deepEqual(await remains(job.id()), []);
  },
);
