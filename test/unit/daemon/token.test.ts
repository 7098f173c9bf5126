import { statSync } from 'node:fs';
import test from 'ava';
import { getText } from '../../../bridge/base/http.ts';
import { knownToken, requiredToken, tokenFile } from '../../../bridge/config/daemon-token.ts';
import { loadSettings } from '../../../bridge/config/settings.ts';
import { serveJobs, temporaryHome } from '../dashboard/daemon.ts';

test('beyond loopback the daemon has a token, which only its own user can read', (t) => {
  const home = temporaryHome(t);
  const at = (address: string, token = '') =>
    loadSettings(home, { MRBRIDGE_DAEMON_ADDRESS: address, MRBRIDGE_DAEMON_TOKEN: token });
  for (const address of ['127.0.0.1:1', 'localhost:1', '[::1]:1']) t.is(requiredToken(home, at(address)), '');
  const made = requiredToken(home, at('0.0.0.0:1'));
  t.regex(made, /^[\da-f]{48}$/);
  t.is(statSync(tokenFile(home)).mode & 0o777, 0o600);
  t.deepEqual([requiredToken(home, at('127.example:1')), knownToken(home, at('master:1'))], [made, made]);
  t.is(requiredToken(home, at('127.0.0.1:1', 'chosen')), 'chosen');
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
  const { url } = await serveJobs(t, { [job]: entries }, [], 'right');
  const view = (headers) => getText(`${url}api/v1/jobs/${job}`, { headers });
  const secretsIn = (text: string) => [...new Set(text.match(/secret-\w+/g))].sort();
  t.deepEqual(secretsIn(await view({ authorization: 'Bearer right' })), [
    'secret-command',
    'secret-counter',
    'secret-heavy',
    'secret-key',
    'secret-stderr',
    'secret-stray',
  ]);
  for (const headers of [{}, { authorization: 'Bearer wrong' }]) {
    t.deepEqual(secretsIn(await view(headers)), []);
    t.deepEqual(secretsIn(await getText(`${url}api/v1/jobs`, { headers })), []);
    t.is(JSON.parse(await getText(`${url}api/v1/jobs?q=secret`, { headers })).total, 0);
    t.is(JSON.parse(await view(headers)).analysis.records, 9000);
  }
});
