import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { getText } from '../../../bridge/base/http.ts';
import { Journal, JournalWriter } from '../../../bridge/history/journal.ts';
import { AS_OPERATOR, serveJobs } from '../dashboard/daemon.ts';
import { recordOf, START } from '../dashboard/records.ts';

const idOf = (n: number) => `job_1_${String(n).padStart(4, '0')}`;
const entriesOf = (n: number) => [
  {
    type: 'job',
    at: START,
    facts: { job: idOf(n), name: n % 2 ? `Nightly ${n}` : 'streamjob42.jar', user: n % 3 ? 'ann' : 'bob' },
  },
  { type: 'description', at: START, description: { mapper: `map${n}.py`, reducer: 'uniq -c' } },
  { type: 'ended', at: START + 1, state: n % 10 ? 'succeeded' : 'failed' },
];

async function setUp(t, running = []) {
  const { url, home } = await serveJobs(
    t,
    Object.fromEntries(Array.from({ length: 300 }, (_, n) => [idOf(n), entriesOf(n)])),
    running,
  );
  const search = async (query: string) =>
    JSON.parse(await getText(`${url}api/v1/jobs?${query}`, { headers: AS_OPERATOR }));
  return { url, home, search, ids: async (query: string) => (await search(query)).jobs.map(({ job }) => job) };
}

test('pages give every job once, the newest first, with those that run', async (t) => {
  const record = { ...recordOf([]), startedAt: START + 5 };
  const { search } = await setUp(t, [{ record, shown: () => ({}) }]);
  const seen = [];
  for (let before = ''; before !== undefined; ) {
    const page = await search(`limit=70&before=${before}`);
    t.is(page.total, 301);
    seen.push(...page.jobs.map(({ job }) => job));
    before = page.older;
  }
  t.deepEqual(seen, [record.job, ...Array.from({ length: 300 }, (_, n) => idOf(299 - n))]);
});

test('jobs are found by state, user, name and words, and one with no name by its programs', async (t) => {
  const { search, ids, url } = await setUp(t);
  t.deepEqual(await ids('state=failed&user=bob&limit=2'), [idOf(270), idOf(240)]);
  t.deepEqual(await ids('name=nightly+299'), [idOf(299)]);
  t.like(await search('q=MAP4.py+ann'), { total: 1, jobs: [{ name: 'streamjob42.jar', title: 'map4.py → uniq -c' }] });
  for (const query of ['state=done', 'limit=0', 'limit=1001'])
    await t.throwsAsync(getText(`${url}api/v1/jobs?${query}`), { message: /400/ });
});

test('the index follows the journal as files come and go, and outlives damage to either', async (t) => {
  const { search, ids, home } = await setUp(t);
  const journal = new Journal(home);
  await search('');
  rmSync(journal.find(idOf(299)).path);
  const writer = new JournalWriter(journal.fileFor(idOf(300), START));
  for (const entry of entriesOf(300)) writer.append(entry);
  writer.close();
  writeFileSync(journal.fileFor(idOf(301), START).path, 'mrbridge-journal 9\n');
  appendFileSync(
    join(home, 'journal-index-2'),
    '\n[null]\n7\n[{"job":"job_1_9","startedAt":1,"name":7}]\n[{"job":"job_1_',
  );
  t.deepEqual(await ids('limit=2'), [idOf(300), idOf(298)]);
  rmSync(join(home, 'journal-index-2'));
  t.is((await search('')).total, 300);
});
