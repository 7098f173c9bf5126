import test from 'ava';
import { runHungry } from '../harness/hungry-job.ts';
import { runJob, sharedCluster } from '../harness/jobs.ts';

const driver = sharedCluster();
const ONCE = { 'mapreduce.map.maxattempts': 1, 'mapreduce.reduce.maxattempts': 1 };
/** So that Hadoop derives the heap from the container. */
const NO_HEAP = { 'mapred.child.java.opts': '-XX:TieredStopAtLevel=1 -XX:+UseG1GC' };

test('a reducer that fills its container keeps its heap, and has room for its agent beside that', async (t) => {
  const { exitCode, parts, log, counter } = await runHungry(driver, {
    ...ONCE,
    ...NO_HEAP,
    'held.mb': 740,
    values: 100,
  });
  t.deepEqual({ exitCode, parts }, { exitCode: 0, parts: [`x\t${100 << 20}\n`] }, log);
  t.regex(log, /Shuffle: auto for/);
  t.is(counter('Heap'), 820);
});

test('a check of virtual memory leaves room for a large value', async (t) => {
  const properties = { ...ONCE, ...NO_HEAP, 'yarn.nodemanager.vmem-check-enabled': true, 'value.mb': 60 };
  const { exitCode, parts, log } = await runHungry(driver, properties);
  t.deepEqual({ exitCode, parts }, { exitCode: 0, parts: [`x\t${60 << 20}\n`] }, log);
  t.regex(log, /Shuffle: auto for/);
});

test('a streaming job that goes over its memory only beside an agent ends on stock', async (t) => {
  const hog = `${process.execPath} -e 'held = Buffer.alloc(600e6, 1); setTimeout(() => {}, 60000)'`;
  const { exitCode, parts, log } = await runJob(driver, {
    files: { 'map.sh': `ps -o args= --ppid $PPID | grep -q 'agent-[0-9]*.cjs' && ${hog}; cat` },
    properties: { ...ONCE, 'mapreduce.map.memory.mb': 512 },
    args: ['-mapper', 'sh map.sh', '-reducer', 'cat'],
  });
  t.deepEqual({ exitCode, parts }, { exitCode: 0, parts: ['x\t\n'] }, log);
  t.regex(log, /Shuffle: stock \((a task and its agent went over|a shuffle agent died)/);
});

test('a job whose container YARN would not enlarge runs on stock', async (t) => {
  const master = driver.settings['resourcemanager.url'];
  const { nodes } = await (await fetch(`${master}/ws/v1/cluster/nodes?user.name=test`)).json();
  const { property } = await (
    await fetch(`${master}/conf?name=yarn.scheduler.maximum-allocation-mb&user.name=test`, {
      headers: { accept: 'application/json' },
    })
  ).json();
  const largestMb = Math.min(Number(property.value), nodes.node[0].totalResource.memory);
  const { exitCode, parts, log } = await runHungry(driver, { ...ONCE, 'mapreduce.reduce.memory.mb': largestMb });
  t.deepEqual({ exitCode, parts }, { exitCode: 0, parts: [`x\t${1 << 20}\n`] }, log);
  t.regex(log, /Shuffle: stock \(a reduce task cannot be given the memory for its agent\)/);
});
