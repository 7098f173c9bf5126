// A Kafka that takes only Kerberos, beside a Hadoop that has none. test/site has the two together.

import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { getText } from '../../bridge/base/http.ts';
import { brokerCommand, KAFKA_JARS, KAFKA_READY, prepareBroker } from '../../bridge/cluster/kafka.ts';
import { findPorts } from '../../bridge/cluster/local/layout.ts';
import { Processes } from '../../bridge/cluster/processes.ts';
import { startService } from '../../bridge/cluster/service.ts';
import { kafkaOptions } from '../../bridge/config/kafka.ts';
import { KafkaClient } from '../../bridge/kafka/client.ts';
import { SavedJobs } from '../../bridge/rerun/saved-job.ts';
import { findJdk } from '../../bridge/toolchain/jdk.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import { Driver } from '../harness/driver.ts';
import { eventually, runJob, sharedCluster, startJob } from '../harness/jobs.ts';
import { kerberosListener, makeRealm, REALM } from '../site/kerberos.ts';

const shared = sharedCluster();
const root = join(shared.home, 'kafka-kerberos');
const processes = new Processes(root);
const driver = new Driver(join(root, 'home'));
const port = await findPorts(undefined);
const realm = await makeRealm(join(root, 'realm'), port, ['kafka/localhost', 'ada', 'daemon/localhost']);
const DAEMON = { MRBRIDGE_DAEMON_PRINCIPAL: `daemon/localhost@${REALM}` };
const TOKEN_LIFE_MS = 25_000;
const [WHOLE, NO_SCRAM, NO_KERBEROS, NO_TOKENS] = [1, 2, 3, 4].map((n) => port + n);
const CAT = ['-mapper', 'cat', '-reducer', 'cat'];
let kafka: KafkaClient;

async function startBroker(name: string, controller: number, listeners: Record<number, string[]>, more = {}) {
  const names = Object.keys(listeners).map((each) => `L${each}`);
  const addresses = (host: string) => names.map((each) => `${each}://${host}:${each.slice(1)}`);
  const properties = {
    listeners: [...addresses('127.0.0.1'), `CONTROLLER://127.0.0.1:${controller}`].join(),
    'advertised.listeners': addresses('localhost').join(),
    'listener.security.protocol.map': [...names.map((each) => `${each}:SASL_PLAINTEXT`), 'CONTROLLER:PLAINTEXT'].join(),
    'inter.broker.listener.name': names[0],
    ...Object.assign({}, ...names.map((each) => kerberosListener(each, realm.keytab, listeners[each.slice(1)]))),
    ...more,
  };
  const spec = {
    folder: join(root, name),
    clusterId: name,
    id: 1,
    address: '',
    controllers: [`127.0.0.1:${controller}`],
    properties,
  };
  const [jdk, jars] = [findJdk(), await fetchJars(KAFKA_JARS, () => {})];
  await prepareBroker(spec, jdk, jars);
  const environment = { JDK_JAVA_OPTIONS: process.env.HADOOP_OPTS };
  await startService(processes, {
    name,
    command: brokerCommand(spec, jdk, jars, 256),
    environment,
    ready: KAFKA_READY,
  });
}

test.before(async () => {
  await startService(processes, realm.service);
  mkdirSync(driver.home);
  copyFileSync(join(shared.home, 'cluster.json'), join(driver.home, 'cluster.json'));
  Object.assign(process.env, await realm.kinit('ada'), {
    HADOOP_OPTS: `-Djava.security.krb5.conf=${realm.config}`,
    MRBRIDGE_KAFKA_BROKERS: `localhost:${WHOLE}`,
    MRBRIDGE_KAFKA_SASL_MECHANISM: 'gssapi',
    MRBRIDGE_CLUSTER_ID: 'kerberos',
    MRBRIDGE_DAEMON_ADDRESS: `127.0.0.1:${port + 7}`,
    MRBRIDGE_PLUGIN_ADDRESS: '127.0.0.1:0',
  });
  await Promise.all([
    startBroker(
      'tokens',
      port + 5,
      { [WHOLE]: ['GSSAPI', 'SCRAM-SHA-256'], [NO_SCRAM]: ['GSSAPI'], [NO_KERBEROS]: ['SCRAM-SHA-256'] },
      {
        'delegation.token.secret.key': 'test-only',
        'delegation.token.expiry.time.ms': TOKEN_LIFE_MS,
        'delegation.token.expiry.check.interval.ms': 500,
      },
    ),
    startBroker('no-tokens', port + 6, { [NO_TOKENS]: ['GSSAPI', 'SCRAM-SHA-512'] }),
  ]);
  kafka = new KafkaClient(kafkaOptions(driver.settings), 20_000);
});

test.after.always(async () => {
  kafka?.close();
  await processes.stop();
});

const tokenOf = (job: string) => new SavedJobs(driver.home).get(job).shuffle.token;
const hasGone = (job: string) =>
  eventually('the token is cancelled', async () => !(await kafka.tokens.renew(tokenOf(job))));

/** Its reducer logs in only after the token's first life has ended. */
const longJob = (env: object, command = ['streaming']) =>
  startJob(driver, {
    command,
    env,
    properties: {
      'mrbridge.shuffle': 'push',
      'mapred.reduce.slowstart.completed.maps': 1,
      'mapred.reduce.max.attempts': 1,
    },
    args: ['-mapper', `sh -c 'sleep ${TOKEN_LIFE_MS / 1000 + 2}; env >&2; cat'`, '-reducer', 'cat'],
  });

test("a client renews its job's token, and cancels it at the end", async (t) => {
  const { exitCode, parts, log, id } = await (await longJob({})).finished();
  t.deepEqual([exitCode, parts, log.match(/Shuffle: .*/g)], [0, ['x\t\n'], ['Shuffle: push']], log);
  t.is(await kafka.tokens.renew(tokenOf(id)), undefined);
  const { stdout } = await execa('grep', [
    '-rhoP',
    `--include=*${id}_conf.xml`,
    'bridge.agent.config</name><value>\\K[^<]+',
    join(shared.home, 'logs'),
  ]);
  const { sasl } = JSON.parse(Buffer.from(stdout.split('\n')[0], 'base64url').toString()).kafka;
  t.deepEqual(sasl, { mechanism: 'scram-sha-256', username: tokenOf(id), password: '', isToken: true });
});

test('the daemon, which logs in by keytab, does both for a job that has no client', async (t) => {
  const env = { ...DAEMON, MRBRIDGE_DAEMON_KEYTAB: realm.keytab, KRB5CCNAME: 'FILE:/nonexistent' };
  const daemon = driver.run(['daemon', 'run'], { env });
  t.teardown(() => daemon.kill('SIGTERM'));
  const ask = (path: string) => getText(`http://${process.env.MRBRIDGE_DAEMON_ADDRESS}${path}`);
  await eventually('it is ready', () => ask('/readyz').catch(() => false));
  const job = await longJob(DAEMON, ['streaming', '--detach']);
  const id = (await job.client).stdout;
  const record = async () => JSON.parse(await ask(`/api/v1/jobs/${id}?fresh=no`)).record;
  // Asking Kafka sooner would itself renew the token.
  await eventually('the job has ended', async () => (await record()).state !== 'running');
  t.is(String(await driver.parts(job.output)), 'x\t\n');
  t.like(await record(), { state: 'succeeded', run: { mode: 'push', token: undefined } });
  await t.notThrowsAsync(hasGone(id));
});

const LACKS = {
  'a ticket': [{ KRB5CCNAME: 'FILE:/nonexistent' }, 'kafka', /needs a login.*run kinit/],
  'its principal': [{ MRBRIDGE_KAFKA_SASL_SERVICE: 'other' }, 'kafka', /Server not found.* other\/HOST/],
  GSSAPI: [{ MRBRIDGE_KAFKA_BROKERS: `localhost:${NO_KERBEROS}` }, 'kafka', /sasl\.enabled\.mechanisms.*needs GSSAPI/],
  SCRAM: [{ MRBRIDGE_KAFKA_BROKERS: `localhost:${NO_SCRAM}` }, 'kafka-token', /Add SCRAM-SHA-512 to the listener/],
  'a secret for tokens': [
    { MRBRIDGE_KAFKA_BROKERS: `localhost:${NO_TOKENS}` },
    'kafka-token',
    /delegation\.token\.secret\.key/,
  ],
};

test('doctor names what is lacking', async (t) => {
  for (const [lack, [env, check, words]] of Object.entries(LACKS)) {
    const { findings } = JSON.parse((await driver.run(['doctor', '--no-jobs', '--json'], { env })).stdout);
    const { status, detail, remedy } = findings.find((finding) => finding.check === check);
    t.is(status, 'failed', lack);
    t.regex(`${detail} ${remedy}`, words);
  }
});

test("where no token can be had, a job runs on Hadoop's shuffle", async (t) => {
  const { parts, log } = await runJob(driver, { env: LACKS['a secret for tokens'][0], args: CAT });
  t.deepEqual(parts, ['x\t\n'], log);
  t.regex(log, /Shuffle: stock \(Kafka .* refused to issue a delegation token/);
});
