import { once } from 'node:events';
import { copyFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import test from 'ava';
import { SecretKey } from '../../../bridge/base/encryption.ts';
import { bodyText, getText, request } from '../../../bridge/base/http.ts';
import { KeyPair } from '../../../bridge/base/key-pair.ts';
import { acceptTunnels, openTunnel } from '../../../bridge/base/tunnel.ts';
import { Notifier, until } from '../../../bridge/base/waiting.ts';
import { DAEMON_PUBLIC_KEY, daemonKey, userKey } from '../../../bridge/config/keys.ts';
import { loadSettings } from '../../../bridge/config/settings.ts';
import { Admission } from '../../../bridge/daemon/admission.ts';
import { Sessions } from '../../../bridge/daemon/sessions.ts';
import { DaemonClient } from '../../../bridge/daemon-client/daemon-client.ts';
import { JobRegistration } from '../../../bridge/daemon-client/job-registration.ts';
import { Journal } from '../../../bridge/history/journal.ts';
import { memoryCluster, QUIET } from '../../harness/memory-shuffle.ts';
import { serveJobs, temporaryHome } from '../dashboard/daemon.ts';

const JOB = 'job_1_0001';

async function twoUsers(t) {
  const [ann, bob, conf] = [temporaryHome(t), temporaryHome(t), temporaryHome(t)];
  const daemon = await serveJobs(t, {
    [JOB]: [
      { type: 'owner', at: 1, owner: userKey(ann).publicKey },
      { type: 'description', at: 1, description: { mapper: 'secret-command', secrets: [[4, 123_456_789]] } },
      { type: 'ended', at: 2, state: 'failed' },
    ],
  });
  copyFileSync(join(daemon.home, DAEMON_PUBLIC_KEY), join(conf, DAEMON_PUBLIC_KEY));
  const linkOf = (home: string) =>
    new DaemonClient({ ...daemon.settings, home, 'hadoop.conf': conf, 'daemon.token': '' });
  return { daemon, ann: linkOf(ann), bob: linkOf(bob) };
}

test("a job's owner sees its data with no token, and another user does not", async (t) => {
  const { ann, bob } = await twoUsers(t);
  for (const path of [`jobs/${JOB}`, 'jobs', 'jobs?q=secret', 'overview']) {
    const [own, other] = await Promise.all(
      [ann, bob].map(async (link) => bodyText(await link.request(path, { silenceMs: 20_000 }))),
    );
    t.regex(own, /secret-command/, path);
    t.notRegex(own, /123456789/, path);
    t.notRegex(other, /secret-command/, path);
  }
});

test("a dashboard's token shows what its user may see, until the daemon stops", async (t) => {
  const { daemon, ann, bob } = await twoUsers(t);
  const tokenOf = async (link: DaemonClient) => new URL(await link.dashboard()).searchParams.get('token');
  const sees = async (token: string) =>
    /secret-command/.test(
      await getText(`${daemon.url}api/v1/jobs`, { headers: { authorization: `Bearer ${token}`, connection: 'close' } }),
    );
  const [anns, bobs, operators] = await Promise.all([ann, bob, new DaemonClient(daemon.settings)].map(tokenOf));
  const forged = bobs.replace(bob.own.publicKey, ann.own.publicKey);
  t.deepEqual(await Promise.all([anns, operators, bobs, forged].map(sees)), [true, true, false, false]);
  t.is(await getText(`${daemon.url}api/v1/token`, { headers: { connection: 'close' } }), '{}');
  daemon.stop();
  await daemon.restart();
  t.deepEqual(await Promise.all([anns, operators].map(sees)), [false, false]);
});

test("naming another user's public key opens no tunnel", async (t) => {
  const { daemon, ann, bob } = await twoUsers(t);
  const trusted = [daemonKey(daemon.home).publicKey];
  const own = { publicKey: ann.own.publicKey, secretWith: bob.own.secretWith.bind(bob.own) };
  const address = daemon.settings['daemon.address'];
  await t.throwsAsync(openTunnel(address, { own, trusted, silenceMs: 20_000 }), { code: 'REFUSED' });
});

const IMPOSTORS = {
  'a plain server': (server) => server.on('connect', (_, socket) => socket.end('HTTP/1.1 404 Not Found\r\n\r\n')),
  'a daemon with another key': (server) => acceptTunnels(server, new KeyPair()),
  'a server that names the right key': (server, publicKey: string) =>
    acceptTunnels(server, { publicKey, secretWith: () => Buffer.alloc(32) }),
};

for (const [name, pose] of Object.entries(IMPOSTORS)) {
  test(`${name} at the daemon's address gets no request, and no token`, async (t) => {
    const [home, { publicKey }] = [temporaryHome(t), new KeyPair()];
    writeFileSync(join(home, DAEMON_PUBLIC_KEY), publicKey);
    const heard = { requests: 0, bytes: '' };
    const server = createServer((_, response) => {
      heard.requests++;
      response.end('{}');
    });
    server.on('connect', ({ rawHeaders }) => {
      heard.bytes += rawHeaders.join();
    });
    pose(server, publicKey);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.teardown(() => server.close());
    const settings = loadSettings(home, {
      MRBRIDGE_DAEMON_ADDRESS: `127.0.0.1:${server.address().port}`,
      MRBRIDGE_DAEMON_TOKEN: 'secret-token',
    });
    const client = new JobRegistration(settings, { job: JOB }, { key: new SecretKey() }, { mapper: 'secret-command' });
    t.deepEqual(
      [await client.handOver(), await client.report({}), await client.end('secret', 1000)],
      [false, false, false],
    );
    const warnings = [];
    const api = new DaemonClient(settings, (line) => warnings.push(line));
    t.deepEqual([await api.get('jobs'), await api.get('jobs'), warnings.length], [undefined, undefined, 1]);
    t.regex(warnings[0], /cannot be verified/);
    t.is(heard.requests, 0);
    t.regex(heard.bytes, /Host/);
    t.notRegex(heard.bytes, /secret/);
  });
}

test('a client registers, follows and ends its job, and nobody else can add to the record', async (t) => {
  const { kafka, clock, storage, cleaner, master, openShuffle } = memoryCluster();
  const { facts, shuffle } = await openShuffle({ job: JOB });
  const context = { connect: kafka.connect, clock, storage, cleaner, master, plugin: {}, log: QUIET };
  const journal = new Journal(temporaryHome(t));
  const sessions = new Sessions({ ...context, journal, metrics: { count() {}, observe() {} } });
  t.teardown(() => sessions.close());
  const admission = new Admission({
    master: { stateOf: async () => 'running', userOf: async () => facts.user },
    isProven: async () => true,
    open: (job) => sessions.get(job)?.record,
  });
  const daemon = await serveJobs(t, {}, [], { sessions, admission, resumed: () => true });
  const settingsOfUser = () => ({
    ...daemon.settings,
    home: temporaryHome(t),
    'hadoop.conf': daemon.home,
    'daemon.token': '',
  });
  const description = { command: [], input: [], output: 'own', partitionsByFields: false, properties: {}, files: {} };
  const owner = new JobRegistration(settingsOfUser(), facts, shuffle, description);
  const following = new AbortController();
  t.teardown(() => following.abort());
  void owner.listen(new Notifier(), following.signal);
  t.true(await until(20_000, () => owner.live !== undefined));
  t.true(await owner.report({ counters: { own: { records: 1 } } }));

  const headers = { 'content-type': 'application/json', 'mrbridge-cluster': 'test' };
  const forgeries = {
    jobs: { facts: { ...facts, name: 'forged' } },
    [`jobs/${JOB}/report`]: { counters: { forged: {} } },
    [`jobs/${JOB}/end`]: { diagnosis: 'forged' },
  };
  for (const [path, body] of Object.entries(forgeries)) {
    const call = { method: 'POST', headers, body: [Buffer.from(JSON.stringify(body))], silenceMs: 20_000 };
    const answers = [
      await request(`${daemon.url}api/v1/${path}`, call),
      await new DaemonClient(settingsOfUser()).request(path, call),
    ];
    t.deepEqual(
      answers.map((answer) => answer.resume().statusCode),
      [403, 403],
      path,
    );
  }
  await owner.end('its own', 20_000);
  t.like(sessions.get(JOB).record, { name: 'test', counters: { own: { records: 1 } }, diagnosis: 'its own' });
});

test("only the job's user registers it, after a proof, and never over another's record", async (t) => {
  const cluster = { state: 'running', open: undefined, journalled: undefined, proofs: new Set<string>() };
  const admission = new Admission({
    master: { stateOf: async () => cluster.state, userOf: async (job) => (job === JOB ? 'ann' : undefined) },
    isProven: async (user, key) => cluster.proofs.has(`${user} ${key}`),
    open: () => cluster.open,
    journalled: async () => cluster.journalled,
  });
  const admits = (key?: string, user = 'ann', job = JOB) =>
    admission.admits({ isOperator: false, key }, { job, user }).catch(({ code }) => code);
  t.deepEqual([await admits(undefined), await admits('a'), await admits('b')], ['REFUSED', false, false]);
  cluster.proofs = new Set(['ann a', 'ann second', 'bob b']);
  t.deepEqual([await admits('a'), await admits('b'), await admits('b', 'bob')], [true, false, 'REFUSED']);
  t.is(await admits('a', 'ann', 'job_1_0002'), 'REFUSED');
  cluster.proofs.delete('ann a');
  cluster.open = { owner: 'a' };
  t.deepEqual([await admits('a'), await admits('second')], [true, 'REFUSED']);
  Object.assign(cluster, { open: undefined, journalled: { owner: 'a' }, state: 'failed' });
  t.deepEqual([await admits('a'), await admits('second')], [true, 'REFUSED']);
  cluster.state = 'running';
  t.true(await admits('second'), 'a restarted JobTracker gives the id out again');
});
