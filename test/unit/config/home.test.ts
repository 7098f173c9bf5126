import { chmodSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { writeClusterFile } from '../../../bridge/config/cluster-file.ts';
import { daemonKey, userKey } from '../../../bridge/config/keys.ts';
import { loadClusterSettings } from '../../../bridge/config/settings.ts';
import { Journal, JournalWriter } from '../../../bridge/history/journal.ts';
import { scratch } from './scratch.ts';

const PARTS = ['.', 'journal', 'journal/1-job_1_0001.log', 'logs'];

const modesIn = (home: string, parts = PARTS) =>
  parts.map((part) => (statSync(join(home, part)).mode & 0o7777).toString(8));

/** As a release that went by the umask left it. */
function openHome(t, mode: number, local?: object): string {
  const home = scratch(t, { 'cluster.json': JSON.stringify({ format: 1, settings: { 'cluster.id': 'c' }, local }) });
  for (const folder of ['journal', 'logs']) mkdirSync(join(home, folder));
  writeFileSync(join(home, PARTS[2]), '');
  for (const [i, each] of [mode, 0o755, 0o644, 0o755].entries()) chmodSync(join(home, PARTS[i]), each);
  return home;
}

test('a new home, its journal and its keys are private', (t) => {
  const home = join(scratch(t), 'home');
  writeClusterFile(home, { settings: {} });
  new JournalWriter(new Journal(home).fileFor('job_1_0001', 1)).close();
  t.deepEqual(
    [daemonKey(home).publicKey, userKey(home).publicKey],
    [daemonKey(home).publicKey, userKey(home).publicKey],
  );
  t.deepEqual(modesIn(home, [...PARTS.slice(0, 3), 'daemon.key', 'user.key']), ['700', '700', '600', '600', '600']);
});

for (const [what, before, local, after] of [
  ['an open home is closed', 0o755, undefined, '700'],
  ['an attached home that is shared on purpose stays so', 0o711, undefined, '711'],
  ["a local cluster's home is never shared", 0o711, { version: '1.2.1', workers: 1, brokers: 1, firstPort: 1 }, '700'],
  ["a folder that is everybody's keeps its mode", 0o1777, undefined, '1777'],
] as const) {
  test(`${what}, and its journal and logs become private`, (t) => {
    const home = openHome(t, before, local);
    loadClusterSettings(home);
    t.deepEqual(modesIn(home), [after, '700', '600', '700']);
  });
}

test('a folder that holds no cluster is left alone', (t) => {
  const folder = scratch(t);
  chmodSync(folder, 0o755);
  t.throws(() => loadClusterSettings(folder), { code: 'BAD_CONFIG' });
  t.deepEqual(modesIn(folder, ['.']), ['755']);
});
