import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import kafkajs from 'kafkajs';
import { getText, request } from '../../bridge/base/http.ts';
import { retry } from '../../bridge/base/waiting.ts';
import { brokerCommand, KAFKA_JARS, KAFKA_READY, prepareBroker } from '../../bridge/cluster/kafka.ts';
import { findPorts } from '../../bridge/cluster/local/layout.ts';
import { Processes } from '../../bridge/cluster/processes.ts';
import { startService } from '../../bridge/cluster/service.ts';
import { ControlTopics } from '../../bridge/control/topics.ts';
import { findJdk } from '../../bridge/toolchain/jdk.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import { makeCertificate, STORE_PASSWORD } from '../harness/certificate.ts';
import { eventually, runJob, sharedCluster } from '../harness/jobs.ts';

const driver = sharedCluster();
const processes = new Processes(driver.home);
const folder = join(driver.home, 'secure-kafka');
const PASSWORD = 'user-s3cret-7731';
const port = await findPorts(undefined);
const env = {
  MRBRIDGE_KAFKA_BROKERS: `127.0.0.1:${port}`,
  MRBRIDGE_KAFKA_TLS: 'true',
  NODE_EXTRA_CA_CERTS: join(folder, 'ca.pem'),
  MRBRIDGE_KAFKA_TLS_CERT: join(folder, 'ca.pem'),
  MRBRIDGE_KAFKA_TLS_KEY: join(folder, 'key.pem'),
  MRBRIDGE_KAFKA_SASL_MECHANISM: 'plain',
  MRBRIDGE_KAFKA_SASL_USERNAME: 'user',
  MRBRIDGE_KAFKA_SASL_PASSWORD: PASSWORD,
};
const pem = (name: string) => readFileSync(join(folder, name), 'utf8');
const CONTROL = new ControlTopics('governed');
const CAT = ['-mapper', 'cat', '-reducer', 'cat'];

/**
 * A governed broker: a private authority, client certificates, SASL and ACLs, its own compression, and no deletion.
 * Its `user` may use the topics that were made for it and nothing else.
 */
test.before(async () => {
  mkdirSync(folder);
  const jdk = findJdk();
  await makeCertificate(folder);
  const login = `username="admin" password="admin" user_admin="admin" user_user="${PASSWORD}"`;
  const properties = {
    listeners: `SASL_SSL://127.0.0.1:${port},CONTROLLER://127.0.0.1:${port + 1}`,
    'listener.security.protocol.map': 'SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT',
    'inter.broker.listener.name': 'SASL_SSL',
    'listener.name.sasl_ssl.ssl.client.auth': 'required',
    'compression.type': 'lz4',
    'delete.topic.enable': 'false',
    'sasl.enabled.mechanisms': 'PLAIN',
    'sasl.mechanism.inter.broker.protocol': 'PLAIN',
    'listener.name.sasl_ssl.plain.sasl.jaas.config': `org.apache.kafka.common.security.plain.PlainLoginModule required ${login};`,
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:admin;User:ANONYMOUS',
    ...Object.fromEntries(
      ['key', 'trust'].flatMap((kind) => [
        [`ssl.${kind}store.location`, join(folder, 'store.p12')],
        [`ssl.${kind}store.password`, STORE_PASSWORD],
      ]),
    ),
  };
  const spec = { folder, clusterId: 'secure', id: 1, address: '', controllers: [`127.0.0.1:${port + 1}`], properties };
  const jars = await fetchJars(KAFKA_JARS, () => {});
  const command = brokerCommand(spec, jdk, jars, 256);
  await startService(processes, {
    name: 'secure-kafka',
    command,
    environment: process.env,
    after: [],
    ready: KAFKA_READY,
    prepare: () => prepareBroker(spec, jdk, jars),
  });

  const sasl = { mechanism: 'plain', username: 'admin', password: 'admin' };
  const admin = new kafkajs.Kafka({
    brokers: [env.MRBRIDGE_KAFKA_BROKERS],
    ssl: { ca: pem('ca.pem'), cert: pem('ca.pem'), key: pem('key.pem') },
    sasl,
    logLevel: 0,
  }).admin();
  await admin.connect();
  const granted = ['granted', ...CONTROL.specs().map(({ topic }) => topic)];
  await admin.createTopics({ topics: granted.map((topic) => ({ topic, numPartitions: 9 })), waitForLeaders: false });
  const grant = (resourceName: string, operation: number) => ({
    resourceType: kafkajs.AclResourceTypes.TOPIC,
    resourceName,
    resourcePatternType: kafkajs.ResourcePatternTypes.LITERAL,
    principal: 'User:user',
    host: '*',
    operation,
    permissionType: kafkajs.AclPermissionTypes.ALLOW,
  });
  await retry({ retryTimeoutMs: 5000 }, () =>
    admin.createAcls({
      acl: granted.flatMap((topic) => [
        grant(topic, kafkajs.AclOperationTypes.READ),
        grant(topic, kafkajs.AclOperationTypes.WRITE),
      ]),
    }),
  );
  await admin.disconnect();
});
test.after.always(() => processes.stop('secure-kafka'));

test('a job runs over TLS and SASL, and its password reaches no configuration, environment, log or journal', async (t) => {
  const job = await runJob(driver, {
    env,
    properties: { 'mrbridge.kafka.topic': 'granted', 'mrbridge.shuffle': 'push' },
    args: ['-mapper', "sh -c 'cat; env'", '-reducer', "sh -c 'cat; env'"],
  });
  t.is(job.exitCode, 0, job.log);
  t.is(job.parts[0].match(/^mapred_task_id=/gm).length, 2);
  t.false((job.parts[0] + job.log).includes(PASSWORD));
  const kept = ['logs', 'journal'].map((name) => join(driver.home, name));
  t.is((await execa('grep', ['-rlF', PASSWORD, ...kept], { reject: false })).stdout, '');
  // The JobTracker keeps each job's configuration among its logs; the agents' part of it is base64.
  const { stdout } = await execa('grep', [
    '-rhoP',
    `--include=*${job.id}_conf.xml`,
    'bridge.agent.config</name><value>\\K[^<]+',
    kept[0],
  ]);
  const agentConfig = Buffer.from(stdout.split('\n')[0], 'base64url').toString();
  t.notRegex(agentConfig, /PRIVATE KEY/);
  t.deepEqual(JSON.parse(agentConfig).kafka.sasl, {
    mechanism: 'plain',
    username: 'user',
    password: '',
  });
});

test('a wrong password, and a user who may not create topics, are refused under push and go to stock under auto', async (t) => {
  const push = { ...env, MRBRIDGE_SHUFFLE: 'push' };
  const wrong = await runJob(driver, { env: { ...push, MRBRIDGE_KAFKA_SASL_PASSWORD: 'wrong' }, args: CAT });
  const unentitled = await runJob(driver, { env: push, args: CAT });
  t.regex(wrong.log, /refused to .*Authentication failed/i);
  t.regex(unentitled.log, /refused to create mrbridge\..*mrbridge\.kafka\.topic/);
  t.deepEqual([wrong.id, unentitled.id], ['', '']);
  const auto = await runJob(driver, { env, args: CAT });
  t.deepEqual(auto.parts, ['x\t\n'], auto.log);
  t.regex(auto.log, /Shuffle: stock \(Kafka .* refused to create/);
});

test('where no topic can be deleted, jobs after the first share one', async (t) => {
  const asAdmin = {
    ...env,
    MRBRIDGE_KAFKA_SASL_USERNAME: 'admin',
    MRBRIDGE_KAFKA_SASL_PASSWORD: 'admin',
    MRBRIDGE_CLUSTER_ID: 'kept',
  };
  const first = await runJob(driver, { env: asAdmin, args: CAT });
  const second = await runJob(driver, { env: asAdmin, args: CAT });
  t.deepEqual([first.parts, second.parts], [['x\t\n'], ['x\t\n']], first.log + second.log);
  t.regex(first.log, /delete.topic.enable=false.* share the topic mrbridge.kept.shared/);
  t.notRegex(second.log, /WARN/);
});

test('a daemon starts on control topics that were made for it', async (t) => {
  const home = join(driver.home, 'governed');
  mkdirSync(home);
  copyFileSync(join(driver.home, 'cluster.json'), join(home, 'cluster.json'));
  const ports = { MRBRIDGE_DAEMON_ADDRESS: `127.0.0.1:${port + 2}`, MRBRIDGE_PLUGIN_ADDRESS: '127.0.0.1:0' };
  const daemon = driver.run(['daemon', 'run'], {
    env: { ...env, ...ports, MRBRIDGE_HOME: home, MRBRIDGE_CLUSTER_ID: 'governed' },
  });
  const isReady = () => getText(`http://${ports.MRBRIDGE_DAEMON_ADDRESS}/readyz`).catch(() => false);
  await eventually('it is ready', isReady).finally(() => daemon.kill('SIGTERM'));
  t.is((await daemon).exitCode, 0);
});

test('a Kerberised job is refused in a home that was attached without Kerberos', async (t) => {
  const { exitCode, log } = await runJob(driver, {
    properties: { 'hadoop.security.authentication': 'kerberos' },
    args: CAT,
  });
  t.is(exitCode, 1);
  t.regex(log, /requires Kerberos, and this home is not set up for that\. Run "mrbridge attach"/);
});

test("the daemon's routes refuse large bodies, other content types and foreign host names", async (t) => {
  const status = async (path: string, call) =>
    (await request(driver.service('daemon').web + path, { silenceMs: 5000, ...call })).resume().statusCode;
  const post = (type: string, body: string) =>
    status('api/v1/jobs', { method: 'POST', headers: { 'content-type': type }, body: [Buffer.from(body)] });
  t.is(await post('application/json', ' '.repeat(1_048_577)), 413);
  t.is(await post('text/plain', '{}'), 400);
  t.is(await post('application/json', '{"facts":{"job":"../x"}}'), 400);
  t.is(await status('api/v1/overview', { headers: { host: 'elsewhere.example' } }), 403);
  t.is(await status('healthz', {}), 200);
});
