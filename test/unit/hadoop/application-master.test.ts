import test from 'ava';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';
import { APPLICATION_MASTER } from '../../../bridge/hadoop/yarn/application-master.ts';
import { YARN } from '../../../bridge/hadoop/yarn/family.ts';

const CLOSE = 'dfs.client.block.write.locateFollowingBlock';
const MASTER = 'yarn.app.mapreduce.am';

/** What the job or the site has `chosen`, over Hadoop's `defaults`. */
const job = (chosen = {}, defaults = {}) =>
  [new JobConf(Object.entries({ ...defaults, ...chosen }), YARN), Object.keys(chosen)] as const;

test("the heartbeat and the wait for a file's close are shortened, unless somebody has chosen them", (t) => {
  const swaps = (chosen) => APPLICATION_MASTER.swaps(...job(chosen, { [`${CLOSE}.initial.delay.ms`]: '400' }));
  const heartbeat = { 'bridge.master.heartbeat': true };
  const close = { [`${CLOSE}.initial.delay.ms`]: 25, [`${CLOSE}.retries`]: 9 };
  t.deepEqual(swaps({}), { ...close, ...heartbeat });
  t.deepEqual(swaps({ [`${MASTER}.scheduler.heartbeat.interval-ms`]: '1000' }), close);
  for (const name of ['retries', 'initial.delay.ms']) t.deepEqual(swaps({ [`${CLOSE}.${name}`]: '5' }), heartbeat);
  t.deepEqual(APPLICATION_MASTER.swaps(...job()), heartbeat, 'a Hadoop whose delay is fixed');
});

test('tasks run in the master where they would find there all that a container gives', (t) => {
  for (const chosen of [
    {},
    { 'mapreduce.map.memory.mb': '1536', 'mapreduce.map.java.opts': '-Xmx1g' },
    { 'mapreduce.reduce.memory.mb': '4096', [`${MASTER}.resource.mb`]: '4096' },
    { 'mapreduce.map.env': 'A=1', 'mapreduce.reduce.env': 'A=1', [`${MASTER}.env`]: 'A=1' },
  ])
    t.true(APPLICATION_MASTER.canRunTasks(...job(chosen)), JSON.stringify(chosen));
  t.true(APPLICATION_MASTER.canRunTasks(...job({}, { 'mapreduce.job.ubertask.enable': 'false' })));
});

test('and not where they need more, or would have no second chance', (t) => {
  for (const [name, value] of [
    ['mapreduce.reduce.memory.mb', '1537'],
    ['mapreduce.map.cpu.vcores', '2'],
    ['mapreduce.map.java.opts', '-Xmx1g -Dfile.encoding=UTF-8'],
    ['mapred.child.java.opts', '-javaagent:a.jar'],
    ['mapreduce.map.env', 'A=1'],
    ['mapreduce.reduce.env.A', '1'],
    [`${MASTER}.env`, 'A=1'],
    ['mapreduce.map.resource.yarn.io/gpu', '1'],
    ['mapreduce.job.node-label-expression', 'fast'],
    ['mapreduce.job.ubertask.enable', 'false'],
    ['mapreduce.task.profile', 'true'],
    ['mapreduce.am.max-attempts', '1'],
    ['yarn.resourcemanager.am.max-attempts', '1'],
    ['mapreduce.reduce.maxattempts', '1'],
    ['mapreduce.job.encrypted-intermediate-data', 'TRUE'],
  ])
    t.false(APPLICATION_MASTER.canRunTasks(...job({ [name]: value })), name);
});

test('a container is what the scheduler makes of the request', (t) => {
  const [conf] = job({
    'mapreduce.reduce.memory.mb': '1100',
    'mapreduce.reduce.cpu.vcores': '2',
    'yarn.scheduler.minimum-allocation-mb': '1024',
    'mapreduce.job.queuename': 'night',
  });
  t.deepEqual(APPLICATION_MASTER.containerOf(conf, 'reduce'), { mb: 2048, cores: 2, masterMb: 2048, queue: 'night' });
});
