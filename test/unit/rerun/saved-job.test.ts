import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { SavedJobs } from '../../../bridge/rerun/saved-job.ts';
import { scratch } from '../config/scratch.ts';

const JOB = 'job_1_0001';

function find(t, content: unknown) {
  const home = scratch(t, { [`saved-jobs/${JOB}.json`]: JSON.stringify(content) });
  for (const path of ['saved-jobs', `saved-jobs/${JOB}.json`]) chmodSync(join(home, path), 0o700);
  return new SavedJobs(home).find(JOB);
}

test('a saved job of format 1 opens whole', (t) => {
  const saved = {
    job: JOB,
    facts: { job: JOB, name: 'a', user: 'ann', maps: 2, reducers: 1, shuffle: 'auto' },
    startedAt: 1,
    description: { command: ['-mapper', 'cat'], input: ['/in'], output: '/out', properties: {}, files: {} },
    args: ['-mapper', 'cat'],
    cwd: '/',
    files: [],
    madeOutput: true,
    stamps: { input: { '/in/a': '1@2' }, files: {} },
    conf: { 'mapred.output.dir': '/out' },
    end: { state: 'failed', at: 2, failures: [] },
  };
  t.deepEqual(find(t, { ...saved, format: 1 }), saved);
});

test('one of the wrong shape, or of a later format, is named with the next step', (t) => {
  for (const content of [null, 7, { format: 1 }])
    t.throws(() => find(t, content), { code: 'BAD_FORMAT', message: /job_1_0001\.json is damaged\. Remove it/ });
  t.throws(() => find(t, { format: 3 }), { code: 'UNSUPPORTED' });
});
