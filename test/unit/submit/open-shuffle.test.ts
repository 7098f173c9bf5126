import test from 'ava';
import { openShuffle } from '../../../bridge/submit/open-shuffle.ts';
import { MAX_RUNNING_JOBS } from '../../../bridge/submit/plan.ts';
import { memoryCluster } from '../../harness/memory-shuffle.ts';

const PLAN = { shuffle: 'auto', reducers: 1, buckets: 1 };

test('the limit counts running jobs, not the topics that ended ones have left', async (t) => {
  const cluster = memoryCluster();
  for (let n = 0; n < MAX_RUNNING_JOBS; n++) await cluster.openShuffle({ job: `job_1_${n}` });
  await t.throwsAsync(openShuffle(cluster, PLAN, 'ada'), { code: 'LIMIT_EXCEEDED' });
  cluster.master.jobs.set('job_1_0', 'succeeded');
  t.deepEqual(cluster.exists((await openShuffle(cluster, PLAN, 'ada')).shuffle), [true, true]);
});

test('without its folder, auto falls back and pull fails, and neither leaves a topic', async (t) => {
  const cluster = memoryCluster();
  cluster.storage.openDirectory = () => Promise.reject(new Error('HDFS says no.'));
  t.deepEqual(await openShuffle(cluster, PLAN, 'ada'), { stockBecause: 'HDFS says no' });
  await t.throwsAsync(openShuffle(cluster, { ...PLAN, shuffle: 'pull' }, 'ada'), { message: 'HDFS says no.' });
  t.is(cluster.kafka.topics.size, 0);
});
