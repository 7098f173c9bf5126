import test from 'ava';
import { Monitor } from '../../../bridge/submit/follow/monitor.ts';

function monitorOf(job, failures = { check: async () => {} }) {
  const daemon = { live: { informed: true, ended: true, failures: 1 } };
  return new Monitor({ job, failures, daemon, reducers: 1, settings: { 'retry.timeout.seconds': 1 }, emit() {} });
}

test('a master that never answers ends the wait', async (t) => {
  const monitor = monitorOf({ status: () => Promise.reject(new Error('no answer in 20 s')) });
  await t.throwsAsync(
    monitor.untilEnd(() => false),
    { message: 'no answer in 20 s' },
  );
});

test('a kill does not wait for a diagnosis', async (t) => {
  const steps = [];
  let diagnosed = (_) => {};
  const slow = new Promise((resolve) => {
    diagnosed = resolve;
  });
  const job = {
    status: async () => ({ map: 0.5, reduce: 0, end: steps.includes('kill') ? 'killed' : undefined }),
    kill: async () => diagnosed(steps.push('kill')),
  };
  const monitor = monitorOf(job, { check: () => steps.push('diagnose') && slow });
  t.like(await monitor.untilEnd(() => steps.length > 0), { end: 'killed' });
  t.deepEqual(steps.slice(0, 2), ['diagnose', 'kill']);
});
