import test from 'ava';
import { eventually, sharedCluster, startJob } from '../harness/jobs.ts';

const driver = sharedCluster();

test.serial('a job that waits says for what', async (t) => {
  const slow = { input: ['a\n', 'b\n', 'c\n', 'd\n'], args: ['-mapper', 'sleep 100', '-reducer', 'NONE'] };
  const first = await startJob(driver, slow);
  await eventually('the first job is submitted', first.id);
  const second = await startJob(driver, { args: ['-mapper', 'cat'] });
  await eventually('the second one speaks', () => /Waiting/.test(second.client.log()));
  first.client.kill('SIGINT');
  t.regex((await second.finished()).log, /Waiting: number 2 in the queue, and no free slot for a map task/);
  t.notRegex((await first.finished()).log, /Waiting/);
});
