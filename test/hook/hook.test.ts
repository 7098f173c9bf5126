// A site's own commands and programs, with nothing of mrbridge's in front of them.
import { appendFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../bridge/base/paths.ts';
import { streamingJarOf } from '../../bridge/hadoop/client/installation.ts';
import { findJdk } from '../../bridge/toolchain/jdk.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';
import { CLI, Driver } from '../harness/driver.ts';
import { buildJavaJobs } from '../harness/java-job.ts';
import { eventually, inTurn, leftovers, QUICK_JVM, sharedCluster } from '../harness/jobs.ts';
import { installHadoop, plainPrograms, writeHadoopEnv } from '../site/installation.ts';

const driver = sharedCluster();
const { 'hadoop.version': version, 'hadoop.conf': ownConf } = driver.settings;
const { family, jvmFlags, clientFlags } = profileOf(version);
const flags = [...jvmFlags, ...clientFlags, QUICK_JVM];
const root = mkdtempSync(join(driver.home, 'hook-'));
const [command, jar] = await Promise.all([installHadoop(root, version), buildJavaJobs(version)]);
const [conf, siteWide] = [join(root, 'etc', 'hadoop'), join(root, 'etc', 'hooked')];
const links = join(root, 'links');
const IN = '/tests/hook/in';
const COPY = '0\tb\n2\ta\n';

/** A user who has attached nothing, on a machine that has. Node is not on the PATH. */
const USER = {
  PATH: `${join(root, 'bin')}:${plainPrograms(join(root, 'programs'))}`,
  HOME: join(root, 'user'),
  HADOOP_USER_NAME: process.env.HADOOP_USER_NAME,
  MRBRIDGE_JAVA_SPLIT_MIN_MB: '0',
  MRBRIDGE_SITE: join(root, 'etc', 'mrbridge'),
};
const SWITCH_ON = `eval "$(${process.execPath} ${CLI} env)"`;

const start = (script: string, env = {}) =>
  execa('bash', ['-c', script], { cwd: root, env: { ...USER, ...env }, extendEnv: false, reject: false });
const shell = (script: string, env = {}) => inTurn(() => start(script, env));
const shuffles = (log: string) => [...log.matchAll(/Shuffle: (.*) for job_/g)].map(([, shuffle]) => shuffle);
const outputOf = async (name: string) => (await driver.parts(`/tests/hook/${name}`)).join('');
const service = (...names: string[]) => `Service ${IN} ${names.map((name) => `=/tests/hook/${name}`).join(' ')}`;

test.before(async () => {
  for (const folder of [conf, siteWide]) {
    cpSync(ownConf, folder, { recursive: true });
    writeHadoopEnv(folder, flags);
  }
  const { 'kafka.brokers': brokers, 'daemon.address': daemon, 'cluster.id': id } = driver.settings;
  const attach = ['attach', '--hadoop', command, '--kafka', brokers.join(), '--daemon', daemon, '--id', id];
  await new Driver(USER.MRBRIDGE_SITE).must(attach, { env: USER });
  appendFileSync(join(USER.MRBRIDGE_SITE, 'mrbridge.properties'), `node=${process.execPath}\nnode.ship=false\n`);
  cpSync(join(driver.home, 'mrbridge-daemon.pub'), join(conf, 'mrbridge-daemon.pub'));
  appendFileSync(join(siteWide, 'hadoop-env.sh'), (await start(`${process.execPath} ${CLI} env`)).stdout);
  mkdirSync(links);
  symlinkSync(packagePath('dist', 'bin', 'mrbridge-hadoop'), join(links, 'hadoop'));
  await driver.write(`${IN}/lines`, 'b\na\n');
});

test("Streaming's own client is bridged, though hadoop-env.sh overwrites the class path", async (t) => {
  const streaming = streamingJarOf({ command, conf, streamingJar: '' });
  const job = `-D mapred.map.tasks=1 -input ${IN} -output /tests/hook/streaming -mapper cat -reducer 'uniq -c'`;
  const { exitCode, stderr } = await shell(`${SWITCH_ON}; hadoop jar ${streaming} ${job} -cmdenv 'TOKEN=some words'`);
  t.deepEqual([exitCode, shuffles(stderr)], [0, ['auto']], stderr);
  t.is(await outputOf('streaming'), '      1 a\t\n      1 b\t\n');
  const { record } = await driver.daemon(`/api/v1/jobs/${/job_\d+_\d+/.exec(stderr)[0]}`);
  t.like(record, { state: 'succeeded', cleaned: true, description: { mapper: 'cat', reducer: 'uniq -c' } });
  t.deepEqual([record.description.command[0], record.description.command.at(-1)], [streaming, 'TOKEN=***']);
});

test('with the lines in hadoop-env.sh, so is each job that a plain JVM submits at once', async (t) => {
  const agent = family.knowsNewNames ? '' : `$(source ${siteWide}/hadoop-env.sh; echo $HADOOP_CLIENT_OPTS)`;
  const java = `${findJdk().java} ${flags.join(' ')} ${agent} -cp "$(hadoop classpath):${jar}"`;
  const env = { HADOOP_CONF_DIR: siteWide, MRBRIDGE_CLIENT_NODE: process.execPath };
  const { stdout, stderr } = await shell(`${java} ${service('first', 'second')}`, env);
  t.deepEqual([stdout, shuffles(stderr)], ['true\ntrue', ['auto', 'auto']], stderr);
  t.deepEqual([await outputOf('first'), await outputOf('second')], [COPY, COPY]);
});

test('the stand-in becomes the driver, which under nohup outlives a hang-up', async (t) => {
  const env = { PATH: `${links}:${USER.PATH}`, MRBRIDGE_CLIENT_NODE: process.execPath };
  const client = start(`exec setsid nohup hadoop jar ${jar} ${service('nohup')}`, env);
  let log = '';
  client.stderr.on('data', (text) => {
    log += text;
  });
  await eventually('the job is planned', () => log.includes('Shuffle:'));
  t.is(readFileSync(`/proc/${client.pid}/comm`, 'utf8'), 'java\n');
  process.kill(-client.pid, 'SIGHUP');
  const { stdout } = await client;
  t.deepEqual([stdout, shuffles(log), await outputOf('nohup')], ['true', ['auto'], COPY], log);
  t.notRegex(log, /WARN mrbridge|Exception/);
});

// What follows is the same in both families, and a job on YARN takes five times as long.
if (!family.knowsNewNames) {
  const WITHOUT = {
    node: ['MRBRIDGE_CLIENT_NODE=/absent', /^stock \(this machine cannot run "\/absent"/],
    settings: ['MRBRIDGE_SITE=/absent', /^stock \(.*\.mrbridge has no cluster/],
    spelling: ['MRBRIDGE_SHUFLE=pull', /^stock \(.*Did you mean MRBRIDGE_SHUFFLE/],
    kafka: ['MRBRIDGE_KAFKA_BROKERS=127.0.0.1:1 MRBRIDGE_RETRY_TIMEOUT_SECONDS=1', /^stock \(Kafka at 127/],
  };
  for (const [name, [variables, reason]] of Object.entries(WITHOUT)) {
    test(`a job runs on stock, with one line that says why: ${name}`, async (t) => {
      const { stdout, stderr } = await shell(`${SWITCH_ON}; ${variables} hadoop jar ${jar} ${service(name)}`);
      t.deepEqual([stdout, shuffles(stderr).length, await outputOf(name)], ['true', 1, COPY], stderr);
      t.regex(shuffles(stderr)[0], reason);
    });
  }

  test("the local cluster's stand-in bridges a class name, and takes Hadoop's variables", async (t) => {
    const env = { HADOOP_CLASSPATH: jar, HADOOP_OPTS: '-XshowSettings:vm', HADOOP_CLIENT_OPTS: `-Xmx96m ${QUICK_JVM}` };
    const { stdout, stderr } = await inTurn(() => driver.run(['hadoop', ...service('class').split(' ')], { env }));
    t.deepEqual([stdout, shuffles(stderr), await outputOf('class')], ['true', ['auto'], COPY], stderr);
    t.regex(stderr, /Max. Heap Size: 96/);
  });
}

test('a command that submits no job starts no Node, and says what it says without the hook', async (t) => {
  const list = `hadoop fs -ls ${IN}`;
  const [plain, hooked] = await Promise.all([
    shell(list),
    // As Node, it would complain of its last argument.
    shell(`${SWITCH_ON}; MRBRIDGE_CLIENT_NODE=/usr/bin/ls ${list}`),
  ]);
  const said = ({ stdout, stderr }) => `${stdout}${stderr}`.replace(/^[\d/-]+ [\d:,]+/gm, '');
  t.regex(plain.stdout, /in\/lines/);
  t.is(said(hooked), said(plain));
});

test.after('no job has left a topic or a folder', async (t) => {
  await t.notThrowsAsync(eventually('all is cleaned up', async () => (await leftovers(driver)).length === 0));
});
