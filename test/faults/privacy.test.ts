import { copyFileSync, mkdtempSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { readIfPresent } from '../../bridge/base/files.ts';
import { bodyText, getText } from '../../bridge/base/http.ts';
import { KeyPair } from '../../bridge/base/key-pair.ts';
import { currentUser } from '../../bridge/config/connections.ts';
import { connectMaster } from '../../bridge/config/hadoop.ts';
import { DAEMON_PUBLIC_KEY } from '../../bridge/config/keys.ts';
import { DaemonClient } from '../../bridge/daemon-client/daemon-client.ts';
import { Journal } from '../../bridge/history/journal.ts';
import { isProven, withProof } from '../../bridge/shuffle/lifetime/user-proof.ts';
import { statusOf } from '../harness/detached-job.ts';
import { Driver } from '../harness/driver.ts';
import { eventually, leftovers, lines, runJob, sharedCluster, startJob } from '../harness/jobs.ts';

const operator = sharedCluster();
const { web } = operator.service('daemon');

/** As on a shared gateway: the cluster's settings, and neither the operator's token nor the journal. */
function userHome(...files: string[]): Driver {
  const home = mkdtempSync(join(operator.home, 'user-'));
  for (const file of ['cluster.json', ...files]) copyFileSync(join(operator.home, file), join(home, file));
  return new Driver(home);
}

const found = (text: string) => [...new Set(text.match(/(HIDDEN|OWN)_[a-z]+/g))].sort();

function logsIn(folder: string): string {
  const names = readdirSync(join(operator.home, folder), { recursive: true }).filter((name) => name.endsWith('.log'));
  // A topic may be deleted meanwhile.
  return names.map((name) => readIfPresent(join(operator.home, folder, name))).join();
}

test.serial("a folder in HDFS proves a key to be its maker's, and nobody else's", async (t) => {
  const [{ settings }, { publicKey }] = [operator, new KeyPair()];
  const provenFor = () => Promise.all([currentUser(), 'eve'].map((user) => isProven(settings, user, publicKey)));
  t.deepEqual(await withProof(settings, currentUser(), publicKey, provenFor), [true, false]);
  t.deepEqual(await provenFor(), [false, false]);
});

test.serial("a detached job's data reaches its owner and the operator alone, and its secrets nobody", async (t) => {
  const [owner, other] = [userHome(DAEMON_PUBLIC_KEY), userHome(DAEMON_PUBLIC_KEY)];
  const job = await startJob(owner, {
    command: ['streaming', '--detach'],
    input: [lines(3000, () => 'OWN_key\tOWN_value')],
    files: {
      'red.sh': `tail -n 1 >last
echo reporter:counter:Own,OWN_counter,1 >&2
[ -s last ] || exit 0
cat last; cat last >&2; echo "$SHARD $db_password $*" >&2; exit 3\n`,
    },
    properties: {
      'mapred.reduce.max.attempts': 1,
      'fs.azure.account.key.a': 'HIDDEN_azure',
      'db.password': 'one HIDDEN_word',
      'mapreduce.job.redacted-properties': 'own.plain',
      'own.plain': 'HIDDEN_listed',
    },
    args: [
      ...['-cmdenv', 'SHARD=HIDDEN_variable', '-numReduceTasks', '2', '-mapper', 'cat'],
      ...['-reducer', 'sh red.sh OWN_argument --password HIDDEN_option --token=HIDDEN_token'],
    ],
  });
  const { stdout: id, stderr } = await job.client;
  t.notRegex(stderr, /No daemon/);

  const post = async (path: string, body: object) => {
    const call = { method: 'POST', headers: { 'content-type': 'application/json' }, silenceMs: 20_000 };
    const link = new DaemonClient(other.settings);
    return (await link.request(path, { ...call, body: [Buffer.from(JSON.stringify(body))] })).resume().statusCode;
  };
  t.is(await connectMaster(operator.settings).userOf(id), currentUser());
  const facts = { job: id, name: 'taken', user: currentUser(), maps: 1, reducers: 2, shuffle: 'auto' };
  t.is(await post('jobs', { facts }), 403);
  t.is(await post('jobs', { facts: { ...facts, job: id.replace(/\d+$/, '9999') } }), 403);
  t.is(await post(`jobs/${id}/report`, { end: 'succeeded' }), 403);

  const waited = await owner.run(['job', 'wait', id, '--json']);
  t.is(waited.exitCode, 1, waited.stderr);
  t.regex(
    JSON.parse(waited.stdout).diagnosis.stderr,
    /OWN_key\tOWN_value\n\*\*\* \*\*\* OWN_argument --password \*\*\*/,
  );
  t.is((await statusOf(owner, id)).source, 'daemon');
  t.notRegex(readFileSync(new Journal(operator.home).find(id).path, 'utf8'), /"secrets"/, 'nor their fingerprints');
  t.regex((await owner.must(['job', 'report', id])).stdout, /Skew: .*"OWN_key"/);
  t.regex((await owner.must(['job', 'list'])).stdout, /OWN_argument/);
  t.is(await post('jobs', { facts }), 403);
  t.is(await post(`jobs/${id}/end`, { diagnosis: 'forged' }), 403);

  const seenWith = async (printed: string) => {
    const headers = { authorization: `Bearer ${/\?token=(\S+)/.exec(printed)?.[1] ?? ''}` };
    const paths = [`api/v1/jobs/${id}?fresh=yes`, 'api/v1/jobs', 'api/v1/overview', 'metrics'];
    return found((await Promise.all(paths.map((path) => getText(web + path, { headers })))).join());
  };
  const printedFor = async (user: Driver, command: string) => (await user.must([command, 'status'])).stdout;
  const shown = await seenWith(await printedFor(owner, 'daemon'));
  t.deepEqual(
    shown.filter((word) => word !== 'OWN_counter'),
    ['OWN_argument', 'OWN_key', 'OWN_value'],
  );
  t.deepEqual(await seenWith(await printedFor(operator, 'cluster')), shown);
  t.deepEqual([await seenWith(await printedFor(other, 'daemon')), await seenWith('')], [[], []]);
  const asOther = await new DaemonClient(other.settings).request(`jobs/${id}`, { silenceMs: 20_000 });
  t.deepEqual(found(await bodyText(asOther)), []);
  const statusAs = async (user: string) =>
    found((await other.must(['job', 'status', id, '--json'], { env: { HADOOP_USER_NAME: user } })).stdout);
  t.deepEqual(await statusAs('eve'), []);
  t.true((await statusAs(currentUser())).includes('OWN_value'), 'its own user, on another machine, asks Hadoop');

  t.deepEqual(found(logsIn('journal')), shown);
  const kafka = logsIn('kafka');
  const calls = kafka.match(/(?<="call":")[^"]+/g) ?? [];
  t.true(calls.length > 0);
  t.deepEqual(found(kafka + calls.map((call) => Buffer.from(call, 'base64').toString('latin1')).join()), []);
  for (const part of ['.', 'journal', 'logs', 'daemon.token', 'daemon.key'])
    t.is(statSync(join(operator.home, part)).mode & 0o077, 0, part);
  await eventually('nothing is left', async () => (await leftovers(operator)).length === 0);
});

test.serial('a job tells nothing to a daemon that it cannot verify, and still runs and is cleaned up', async (t) => {
  const user = userHome();
  const { parts, log, id } = await runJob(user, { args: ['-mapper', 'cat', '-reducer', 'cat'] });
  t.deepEqual(parts, ['x\t\n'], log);
  t.deepEqual(await leftovers(operator), []);
  t.is((await operator.daemon(`/api/v1/jobs/${id}`)).record.description, undefined);
  const { stdout, stderr } = await user.must(['job', 'status', id, '--json']);
  t.like(JSON.parse(stdout), { state: 'succeeded', title: 'cat → cat' });
  t.regex(stderr, /cannot be verified.*mrbridge-daemon\.pub/);
});
