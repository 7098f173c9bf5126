import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import test from 'ava';
import { LocalJob } from '../../../bridge/debug/local-job.ts';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';

test('a full disk is named by its folder', async (t) => {
  const options = { home: '/nonexistent', signal: new AbortController().signal };
  const filling = LocalJob.with({ conf: new JobConf([], {}) }, options, async () => writeFileSync('/dev/full', 'x'));
  const { message } = await t.throwsAsync(filling, { code: 'DISK_FULL' });
  t.true(message.includes(`${tmpdir()}. Free some, or point TMPDIR`), message);
});
