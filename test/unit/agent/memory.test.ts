import test from 'ava';
import { fitBuffers, freeAddressSpace } from '../../../bridge/agent/memory.ts';
import { MIB } from '../../../bridge/base/units.ts';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';
import { YARN } from '../../../bridge/hadoop/yarn/family.ts';

const WANTED = { maxRecordBytes: 128 * MIB, mapBufferBytes: 64 * MIB, reduceBufferBytes: 128 * MIB };
const sizes = (containerMb: number, freeMb: number) =>
  Object.values(fitBuffers(WANTED, { physical: (containerMb * MIB) / 3 }, freeMb * MIB)).map((bytes) => bytes / MIB);

test('buffers shrink to the container, and the record limit last', (t) => {
  t.deepEqual(sizes(1024, Number.POSITIVE_INFINITY), [128, 64, 128]);
  t.deepEqual(sizes(384, Number.POSITIVE_INFINITY), [128, 16, 32]);
  t.deepEqual(sizes(1024, 504), [128, 10, 94]);
  t.deepEqual(sizes(1024, 200), [12, 4, 18]);
  t.deepEqual(sizes(64, -1), [4, 4, 4]);
});

test("a container's limits come from the job and the site", (t) => {
  const limits = (properties) => YARN.memoryLimits(new JobConf(Object.entries(properties), YARN), 'map');
  t.deepEqual(limits({ 'mapreduce.map.memory.mb': '-1' }), { physical: 1024 * MIB, virtual: 1024 * MIB * 2.1 });
  const site = { 'yarn.scheduler.minimum-allocation-mb': '512', 'yarn.nodemanager.vmem-check-enabled': 'false' };
  t.deepEqual(limits({ ...site, 'mapreduce.map.memory.mb': '300' }), { physical: 512 * MIB, virtual: undefined });
  t.true(freeAddressSpace({ virtual: 100 * MIB }) < 0, 'this process and its parent have mapped more than that');
});
