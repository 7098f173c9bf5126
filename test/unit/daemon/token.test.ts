import { statSync } from 'node:fs';
import test from 'ava';
import { getText } from '../../../bridge/base/http.ts';
import { knownToken, requiredToken, tokenFile } from '../../../bridge/config/daemon-token.ts';
import { loadSettings } from '../../../bridge/config/settings.ts';
import { AS_OPERATOR, serveJobs, temporaryHome } from '../dashboard/daemon.ts';

test('on loopback too the daemon has a token, which only its own user can read', (t) => {
  const home = temporaryHome(t);
  const settings = loadSettings(home, {});
  const made = requiredToken(home, settings);
  t.regex(made, /^[\da-f]{48}$/);
  t.is(statSync(tokenFile(home)).mode & 0o777, 0o600);
  t.deepEqual([requiredToken(home, settings), knownToken(home, settings)], [made, made]);
  t.is(requiredToken(home, loadSettings(home, { MRBRIDGE_DAEMON_TOKEN: 'chosen' })), 'chosen');
});

test("without the token a job's keys and diagnosis are left out, and the rest is shown", async (t) => {
  const job = 'job_1_0001';
  const report = { attempt: 'attempt_1_0001_r_000000_0', host: 'worker', startedAt: 0, at: 1 };
  const entries = [
    {
      type: 'tag',
      ...report,
      map: 0,
      records: 9000,
      columns: [],
      strayKey: 'secret-stray',
      heavy: [{ key: 'secret-key', records: 9000, reducer: 1 }],
    },
    ...[9000, 1].map((records, reducer) => ({ type: 'receipt', ...report, reducer, records })),
    { type: 'reduced', ...report, reducer: 0, heaviest: [{ key: 'secret-heavy', records: 9000 }] },
    { type: 'diagnosis', at: 2, text: 'secret-stderr', failure: { stderr: 'secret-stderr' } },
    { type: 'description', at: 2, description: { mapper: 'secret-command' } },
    { type: 'counters', at: 2, counters: { 'secret-counter': {} } },
    { type: 'job', at: 2, facts: { maps: 1, reducers: 2 } },
  ];
  const { url } = await serveJobs(t, { [job]: entries });
  const view = (headers) => getText(`${url}api/v1/jobs/${job}`, { headers });
  const secretsIn = (text: string) => [...new Set(text.match(/secret-\w+/g))].sort();
  t.deepEqual(secretsIn(await view(AS_OPERATOR)), [
    'secret-command',
    'secret-counter',
    'secret-heavy',
    'secret-key',
    'secret-stderr',
    'secret-stray',
  ]);
  for (const headers of [
    {},
    ...['', 'wrong', 'operator', 'operator.0'].map((token) => ({ authorization: `Bearer ${token}` })),
  ]) {
    t.deepEqual(secretsIn(await view(headers)), []);
    t.deepEqual(secretsIn(await getText(`${url}api/v1/jobs`, { headers })), []);
    t.is(JSON.parse(await getText(`${url}api/v1/jobs?q=secret`, { headers })).total, 0);
    t.is(JSON.parse(await view(headers)).analysis.records, 9000);
  }
});
