import test from 'ava';
import { MIB } from '../../../bridge/base/units.ts';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';
import { grants } from '../../../bridge/hadoop/yarn/capacity.ts';
import { roomFor } from '../../../bridge/submit/plan/room.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';

const HADOOP_3 = { 'mapreduce.job.heap.memory-mb.ratio': '0.8', 'mapreduce.map.memory.mb': '-1' };
const UNCHECKED = { 'yarn.nodemanager.vmem-check-enabled': 'false' };

function room(properties, { isJava = true, version = '3.3.5', finals = [] } = {}) {
  const profile = profileOf(version);
  return roomFor({ conf: new JobConf(Object.entries(properties), profile.family), profile, finals }, 'map', isJava);
}
const swaps = (...args) => room(...args).enlargement?.properties;

test("a Java job's container grows by the agent's share, and its heap stays", (t) => {
  t.deepEqual(swaps({ ...HADOOP_3, ...UNCHECKED, 'mapred.child.java.opts': '-Da=b' }), {
    'mapreduce.map.memory.mb': '1536',
    'mapreduce.map.java.opts': '-Xmx820m -Da=b',
  });
  t.deepEqual(swaps({ ...HADOOP_3, ...UNCHECKED, 'mapreduce.map.java.opts': '-Xmx1m -Xmx2g' }), {
    'mapreduce.map.memory.mb': String(2560 + 512),
  });
  t.deepEqual(swaps({ ...UNCHECKED, 'mapreduce.map.resource.memory': '2Gi' }, { version: '2.10.2' }), {
    'mapreduce.map.resource.memory': '2560',
  });
  t.is(room({ ...HADOOP_3, ...UNCHECKED }).limits.physical, 512 * MIB);
});

test('the share comes on top of what the scheduler rounds up to, and covers address space where that is checked', (t) => {
  const size = (properties) => swaps({ 'mapreduce.map.memory.mb': '1100', ...properties })['mapreduce.map.memory.mb'];
  t.is(size({ ...UNCHECKED, 'yarn.scheduler.minimum-allocation-mb': '1024' }), '3072');
  t.is(size({ 'yarn.nodemanager.vmem-pmem-ratio': '2' }), String(1100 + 768));
});

test('a plain streaming task grows only if the agent cannot fit in it', (t) => {
  const streaming = (properties) => room({ ...HADOOP_3, ...properties }, { isJava: false });
  t.deepEqual(streaming(UNCHECKED), { limits: { physical: (1024 * MIB) / 3, virtual: undefined }, fits: true });
  t.truthy(streaming({}).enlargement);
  t.truthy(streaming({ ...UNCHECKED, 'mapreduce.map.memory.mb': '256' }).enlargement);
});

test('there is no room where the size or the heap is final, or under the limits of Hadoop 1', (t) => {
  for (const name of ['mapreduce.map.memory.mb', 'mapreduce.map.java.opts'])
    t.like(room(HADOOP_3, { finals: [name] }), { fits: false, enlargement: undefined });
  t.false(room({ 'mapred.job.map.memory.mb': '2048' }, { version: '1.2.1' }).fits);
  t.true(room({}, { version: '1.2.1' }).fits);
});

test('a container is granted only within the limits of the scheduler, the queue and the workers', (t) => {
  const queues = (limits) => ({ schedulerInfo: { queues: { queue: [{ queueName: 'small', ...limits }] } } });
  const granted = (capacity, queue = 'small') =>
    grants({ workersMb: [4096], scheduler: {}, ...capacity }, { mb: 2048, masterMb: 2048, queue });
  t.true(granted({ largestMb: Number.NaN }));
  t.false(granted({ largestMb: 1024 }));
  t.false(granted({ workersMb: [3072] }));
  t.true(granted({ workersMb: [3072, 2048] }));
  t.false(granted({ workersMb: [] }));
  t.false(granted({ scheduler: queues({ maximumAllocation: { memory: 1024 } }) }));
  t.false(granted({ scheduler: queues({ maxEffectiveCapacity: { memory: 3072 } }) }));
  t.true(granted({ scheduler: queues({ maximumAllocation: { memory: 1024 } }) }, 'other'));
});
