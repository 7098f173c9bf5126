import test from 'ava';
import { Driver } from '../../bench/support/driver.ts';
import { EXPECTED_PARTS, startGatedJob } from '../support/gated-job.ts';
import { leftovers } from '../support/jobs.ts';

for (const version of ['0.20.205.0', '3.4.2']) {
  test.serial(`Hadoop ${version} runs a push and a pull job, and the daemon records them`, (t) =>
    Driver.inScratchHome('version', async (driver) => {
      await driver.up('--hadoop', version);
      const run = async (mode: string) => {
        const job = await startGatedJob(driver, 'reduce', { properties: { 'mrbridge.shuffle': mode } });
        job.open();
        const { parts, log, id, counter } = await job.finished();
        t.deepEqual(parts, EXPECTED_PARTS, log);
        t.regex(log, new RegExp(`Shuffle: ${mode}`));
        t.is(counter('Reduce input records'), 120_000);
        const { record, analysis } = await driver.daemon(`/api/v1/jobs/${id}`);
        t.like(record, { state: 'succeeded', cleaned: true });
        t.is(analysis[mode === 'push' ? 'pulledBytes' : 'pushedBytes'], 0);
        t.is(analysis.records, 120_000);
      };
      await Promise.all(['push', 'pull'].map(run));
      t.deepEqual(await leftovers(driver), []);
    }),
  );
}
