import test from 'ava';
import { BridgeError } from '../../../bridge/base/errors.ts';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';
import { openShuffle, prepareShuffle } from '../../../bridge/submit/plan/open-shuffle.ts';
import { MAX_RUNNING_JOBS } from '../../../bridge/submit/plan/plan.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';
import { memoryCluster } from '../../harness/memory-shuffle.ts';

const PLAN = { shuffle: 'auto', reducers: 1, buckets: 1 };

function prepare(cluster, shuffle: string) {
  const profile = profileOf('1.2.1');
  const spec = { profile, conf: new JobConf([['mapred.job.tracker', 'master:8021']], profile.family) };
  return prepareShuffle({ ...cluster, spec, settings: { shuffle }, user: 'ada' }, { ...PLAN, shuffle });
}

test('the limit counts running jobs, not the topics that ended ones have left', async (t) => {
  const cluster = memoryCluster();
  for (let n = 0; n < MAX_RUNNING_JOBS; n++) await cluster.openShuffle({ job: `job_1_${n}` });
  const job = { ...cluster, user: 'ada' };
  t.like(await openShuffle(job, PLAN), { code: 'PAST_LIMIT', of: 'jobs' });
  cluster.master.jobs.set('job_1_0', 'succeeded');
  t.deepEqual(cluster.exists((await openShuffle(job, PLAN)).shuffle), [true, true]);
});

test('without its folder, auto falls back and pull fails, and neither leaves a topic', async (t) => {
  const cluster = memoryCluster();
  cluster.storage.openDirectory = () => Promise.reject(new Error('HDFS says no.'));
  t.like((await prepare(cluster, 'auto')).plan, { shuffle: 'stock', obstacle: { code: 'NO_HDFS' } });
  await t.throwsAsync(prepare(cluster, 'pull'), { message: 'HDFS says no.' });
  t.is(cluster.kafka.topics.size, 0);
});

test('without Kafka, auto falls back and push fails with the same code', async (t) => {
  const cluster = memoryCluster();
  cluster.storage.kafka.listTopics = () => Promise.reject(new BridgeError('UNREACHABLE', 'Kafka is away.'));
  t.like((await prepare(cluster, 'auto')).plan, { shuffle: 'stock', obstacle: { code: 'NO_KAFKA' } });
  await t.throwsAsync(prepare(cluster, 'push'), { code: 'UNREACHABLE', message: 'Kafka is away.' });
});
