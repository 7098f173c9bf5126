// Under auto, a job that stock would finish is finished.

import test from 'ava';
import { pause } from '../../bridge/base/waiting.ts';
import { EXPECTED_PARTS, startGatedJob } from '../harness/gated-job.ts';
import { runHungry } from '../harness/hungry-job.ts';
import { eventually, leftovers, runJob, sharedCluster, startJob } from '../harness/jobs.ts';

const driver = sharedCluster();
const LARGE = 'x'.repeat(1_200_000);
const JOB = { input: ['b\n', `a\n${LARGE}\n`], args: ['-mapper', 'cat', '-reducer', 'cut -c 1-3'] };
const PARTS = ['a\t\nb\t\nxxx\t\n'];
const ONCE = { 'mapred.map.max.attempts': 1 };
const NO_NODE = { 'mrbridge.node': '/nonexistent/node' };

const CAUSES = {
  'Kafka is down at submission': [{ 'mrbridge.kafka.brokers': '127.0.0.1:1' }, 1, /Kafka at 127.0.0.1:1/],
  'no worker can run Node': [{ ...NO_NODE, ...ONCE }, 2, /a worker cannot run Node/],
  'a record is past the limit': [{ 'mrbridge.record.max.mb': 1 }, 2, /past the bridge's limit/],
  'it tolerates the loss of the map that the bridge would fail': [
    { 'mrbridge.record.max.mb': 1, 'mapred.max.map.failures.percent': 50, ...ONCE },
    1,
    /tolerates failed tasks/,
  ],
};
for (const [title, [properties, submissions, reason]] of Object.entries(CAUSES)) {
  test(`a streaming job ends right on stock when ${title}`, async (t) => {
    const { exitCode, marked, parts, log } = await runJob(driver, { ...JOB, properties });
    t.deepEqual({ exitCode, marked, parts }, { exitCode: 0, marked: true, parts: PARTS }, log);
    t.regex(/Shuffle: stock .*/.exec(log)[0], reason);
    t.is(log.match(/Running job/g).length, submissions);
  });
}

test('those who wait for a detached job start it again once between them, and follow that', async (t) => {
  const job = await startJob(driver, {
    ...JOB,
    properties: { ...NO_NODE, ...ONCE },
    command: ['streaming', '--detach'],
  });
  const { stdout: id } = await job.client;
  const wait = async () => {
    const { exitCode, stdout, stderr } = await driver.run(['job', 'wait', id, '--json']);
    t.is(exitCode, 0, stderr);
    return JSON.parse(stdout).job;
  };
  const ids = [...(await Promise.all([wait(), wait()])), await wait()];
  t.is(new Set([id, ...ids]).size, 2);
  t.like(await job.finished(), { marked: true, parts: PARTS });
});

test("a driver's job brings Node along, and takes a record past the limit", async (t) => {
  const properties = { ...NO_NODE, ...ONCE, 'mrbridge.record.max.mb': 1, 'value.mb': 3 };
  const { exitCode, parts, log } = await runHungry(driver, properties);
  t.deepEqual({ exitCode, parts }, { exitCode: 0, parts: [`x\t${3 << 20}\n`] }, log);
  t.regex(log, /Shuffle: auto for/);
});

test.serial("a driver's tasks outwait Kafka for longer than the retry timeout, and spend no attempt", async (t) => {
  const properties = { 'mrbridge.retry.timeout.seconds': 1, 'mapred.task.timeout': 20_000, ...ONCE };
  const job = await startGatedJob(driver, 'map', { isJava: true, properties });
  await job.reachGate();
  process.kill(driver.service('kafka-1').pid, 'SIGKILL');
  job.open();
  await pause(22_000);
  await driver.up();
  const { exitCode, parts, log } = await job.finished();
  t.deepEqual({ exitCode, parts }, { exitCode: 0, parts: EXPECTED_PARTS }, log);
  t.notRegex(log, /FAILED|Shuffle: stock/);
});

test.after('no job has left a topic or a folder', async (t) => {
  await t.notThrowsAsync(eventually('all is cleaned up', async () => (await leftovers(driver)).length === 0));
});
