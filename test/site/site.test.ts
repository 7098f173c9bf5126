import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import test from 'ava';
import { execa } from 'execa';
import { request } from '../../bridge/base/http.ts';
import { packagePath } from '../../bridge/base/paths.ts';
import { pause, retry, until } from '../../bridge/base/waiting.ts';
import { Processes } from '../../bridge/cluster/processes.ts';
import { connectHdfs, helperOf } from '../../bridge/config/hadoop.ts';
import { siteXml } from '../../bridge/hadoop/conf/site-xml.ts';
import { ownClientAt } from '../../bridge/hadoop/hdfs/own-client.ts';
import { WebHdfs } from '../../bridge/hadoop/hdfs/webhdfs.ts';
import { withParameter } from '../../bridge/hadoop/web-login.ts';
import { detachedFailure } from '../harness/detached-job.ts';
import { Driver, scratchFolder } from '../harness/driver.ts';
import { EXPECTED_PARTS, startGatedJob } from '../harness/gated-job.ts';
import { buildJavaJobs, examplesJar } from '../harness/java-job.ts';
import { visitsMatchStock } from '../harness/java-parity.ts';
import { eventually, leftovers, lines, runJob, type TestJob } from '../harness/jobs.ts';
import { mendLoop } from '../harness/mend-loop.ts';
import { principal } from './properties.ts';
import { startSecureSite } from './secure-site.ts';

const root = scratchFolder('site');
const driver = new Driver(join(root, 'ada'));
const cache = join(root, 'cache');
let jar: string;
let examples: string;
let site: Awaited<ReturnType<typeof startSecureSite>>;

/** This broker keeps the files of a deleted topic for ten minutes. It renames their folders, perhaps in mid-read. */
function storedInKafka(topics = /^mrbridge/) {
  const folder = join(site.kafka.folder, 'data');
  return retry({ retryTimeoutMs: 10_000 }, async () => {
    const logs = readdirSync(folder, { recursive: true }).filter((name) => topics.test(name) && name.endsWith('.log'));
    return Buffer.concat(logs.map((name) => readFileSync(join(folder, name))));
  });
}

/** Asks HDFS without a pause until it answers, so that some request meets each stage of a takeover. */
async function faultsUntilAnswered(token: string) {
  const login = (url, options) => request(withParameter(url, 'delegation', token), options);
  const hdfs = new WebHdfs({ url: driver.settings['hdfs.url'], user: 'hdfs', login }, 0);
  const codes = new Set();
  const ask = () => hdfs.query('/', 'GETFILESTATUS').catch(({ code }) => void codes.add(code));
  await until(120_000, async () => Boolean(await ask()), 1);
  return [...codes];
}

const CAT = ['-mapper', 'cat', '-reducer', 'cat'];

/** Hadoop's own example, as a driver, over an input of that name. */
async function countWords(name: string, job: Partial<TestJob>) {
  await driver.write(`/tests/${name}/words`, 'b a b\n');
  const [command, args] = [['hadoop', 'jar', examples, 'wordcount'], [`/tests/${name}`]];
  return runJob(driver, { command, args, isJava: true, ...job });
}

test.before(async () => {
  jar = await buildJavaJobs('3.3.5');
  examples = await examplesJar('3.3.5');
  site = await startSecureSite(root, '3.3.5');
  // From here on this process is ada on the gateway.
  process.env = {
    PATH: site.path,
    LANG: 'C.UTF-8',
    XDG_CACHE_HOME: cache,

    ...(await site.realm.kinit('ada')),
  };
  await driver.must(['attach', '--kafka', site.kafka.address, '--daemon', site.daemonAddress]);
  writeFileSync(
    join(driver.home, 'mrbridge.properties'),
    `kafka.sasl.mechanism=gssapi\ndaemon.principal=${principal('mrbridge')}\n`,
  );
});

test.afterEach(() => site.archiveClasses());

test.after.always(async () => {
  await Promise.all([driver.home, root].map((home) => new Processes(home).stop()));
  rmSync(root, { recursive: true });
});

test.serial('doctor passes with no Maven or compiler, and a worker without Node gets it from one upload', async (t) => {
  const { findings } = JSON.parse((await driver.run(['doctor', '--json'])).stdout);
  const details = Object.fromEntries(findings.map(({ check, detail }) => [check, detail]));
  t.deepEqual(
    findings.filter(({ status }) => status !== 'ok').map(({ check }) => check),
    ['daemon'],
    JSON.stringify(findings),
  );
  t.like(details, { kerberos: 'logged in as ada', 'worker-node': `${process.version} is shipped to localhost` });
  t.regex(details['kafka-token'], /^tasks log in by SCRAM-SHA-512/);
  t.truthy(details.push && details.pull);
  t.is((await driver.list('/user/ada/.mrbridge')).size, 1);
  t.false(existsSync(cache));
});

test.serial('a ticket that has expired says to run kinit', async (t) => {
  const env = await site.realm.kinit('ada', '2s');
  await pause(2500);
  const job = ['streaming', '-input', '/tests', '-output', 'never', '-mapper', 'cat'];
  for (const { exitCode, stdout, stderr } of await Promise.all(
    [job, ['doctor']].map((args) => driver.run(args, { env })),
  )) {
    t.not(exitCode, 0);
    t.regex(stdout + stderr, /run kinit/);
  }
});

test.serial(
  "push gives stock's output, leaves no key in Kafka's files and adds no warning; a failed job names its cause",
  async (t) => {
    const input = [0, 1].map((map) => lines(3000, (n) => `confidential-${(n + map) % 7}`));
    const job = (shuffle: string) =>
      runJob(driver, {
        input,
        properties: { 'mrbridge.shuffle': shuffle, 'mrbridge.compress': 'never' },
        args: ['-mapper', 'cat', '-reducer', 'uniq -c'],
      });
    const failing = {
      files: { 'map.sh': 'cat >/dev/null; echo "last <words> & é" >&2; exit 3\n' },
      properties: { 'mapreduce.map.maxattempts': 1 },
      args: ['-mapper', 'sh map.sh', '-reducer', 'cat'],
    };
    const [push, stock, failed] = await Promise.all([
      job('push').then(async (ended) => ({ ...ended, stored: await storedInKafka() })),
      job('stock'),
      runJob(driver, failing),
    ]);
    t.regex(stock.parts[0], /857 confidential-0/, stock.log);
    t.deepEqual(push.parts, stock.parts, push.log);
    t.regex(push.log, /Shuffle: push/);
    t.notRegex(push.log, /Shuffle: stock/);
    // The harness's own property, and those that Hadoop's client asks for.
    t.deepEqual(push.log.match(/\S+ is deprecated/g), stock.log.match(/\S+ is deprecated/g));

    t.true(push.stored.includes(push.id), 'the broker has yet to remove the files of the deleted topic');
    t.false(push.stored.includes('confidential'));

    t.is(failed.exitCode, 1);
    t.regex(failed.log, /exit status 3[\s\S]*End of stderr:\n {4}last <words> & é\n/);
    const local = join(root, 'container-logs', failed.id.replace('job', 'application'));
    await eventually('the logs have been aggregated', () => !existsSync(local));
    t.regex((await driver.must(['job', 'logs', failed.id])).stdout, /\(failed on localhost\) <==\nlast <words> & é$/m);
    t.deepEqual(await leftovers(driver), []);
  },
);

test.serial('a failed job is peeked at, replayed, tried and run again, encrypted and by Kerberos', (t) =>
  mendLoop(t, driver, 'pull'),
);

test.serial(
  'a Java job with classes of its own and reused JVMs goes through the broker, by Kerberos and encrypted',
  (t) =>
    visitsMatchStock(
      t,
      driver,
      { combine: true, unseen: '-XX:CompressedClassSpaceSize=128m', 'mapreduce.job.jvm.numtasks': -1 },
      { jar, hasDaemon: false },
    ),
);

test.serial('a detached job is followed and diagnosed with no daemon', (t) => detachedFailure(t, driver));

test.serial("the stand-in hands other commands to the site's own", async (t) => {
  const links = join(root, 'links');
  mkdirSync(links);
  for (const name of ['hadoop', 'hdfs']) symlinkSync(packagePath('dist', 'bin', 'mrbridge-hadoop'), join(links, name));
  const env = {
    MRBRIDGE_HOME: driver.home,
    MRBRIDGE_CLIENT_NODE: process.execPath,
    PATH: `${links}:${process.env.PATH}`,
  };
  const run = async (name: string, ...args: string[]) => (await execa(join(links, name), args, { env })).stdout;
  t.regex(await run('hadoop', 'classpath'), /:\/opt\/codecs\.jar$/);
  t.regex(await run('hdfs', 'dfs', '-ls', '-d', '/user/ada'), /^drwx------ +- ada/);
});

test.serial("one who needs no proxy's rights is not asked for them when the standby comes first", async (t) => {
  const standbyFirst = driver.settings['hdfs.url'].split(',').toReversed().join();
  const forBob = connectHdfs({ ...driver.settings, 'hdfs.url': standbyFirst }, 'bob', 0);
  t.like(await forBob.query('/user/bob', 'GETFILESTATUS'), { FileStatus: { owner: 'bob' } });
  await t.throwsAsync(forBob.query('/user/bob', 'LISTSTATUS'), { code: 'REFUSED', message: /a proxy user of HDFS/ });
});

test.serial("Hadoop's own client carries files, names each fault, and serves nobody without its secret", async (t) => {
  const hdfs = connectHdfs(driver.settings, 'ada', 0);
  const read = (path: string, offset: number, length: number) => buffer(hdfs.read({ path }, offset, length));
  const content = randomBytes(20 * 2 ** 20);
  const { path } = await hdfs.create('/tests/own client/é&%+', [content], 1);
  t.true((await read(path, 70_001, 9_000_000)).equals(content.subarray(70_001, 9_070_001)));

  await site.administer('/tests/full', 'MKDIRS', 'SETOWNER&owner=ada', 'SETQUOTA&storagespacequota=1');
  await t.throwsAsync(hdfs.create('/tests/full/a', [content]), { code: 'DISK_FULL' });
  await t.throwsAsync(hdfs.create('/user/bob/a', [content]), { code: 'REFUSED' });
  await t.throwsAsync(read('/user/bob/a', 0, 1), { code: 'REFUSED' });
  await t.throwsAsync(read('/tests/absent', 0, 1), { code: 'NOT_FOUND' });
  await t.throwsAsync(read(path, content.length - 100_000, 200_000), { code: 'UNREACHABLE' });

  const address = (await helperOf(driver.settings).ask('fileServer')).split('@')[1];
  const stranger = new WebHdfs({ ...hdfs.options, ownClient: ownClientAt(`guess@${address}`) }, 0);
  await t.throwsAsync(buffer(stranger.read({ path }, 0, 1)), { code: 'REFUSED' });
  await t.throwsAsync(stranger.create('/tests/own client/b', [Buffer.from('b')]), { code: 'REFUSED' });
  t.is((await driver.list('/tests/own client')).size, 1);
});

test.serial(
  "a proxy user's job on ViewFs pulls through an HDFS that is not mounted, and its folder is removed",
  async (t) => {
    const env = { ...(await site.realm.kinit(principal('mrbridge'))), HADOOP_PROXY_USER: 'ada' };
    const links = ['tests', 'user', 'history'].map((name) => [
      `fs.viewfs.mounttable.view.link./${name}`,
      `hdfs://site/${name}`,
    ]);
    const properties = {
      'fs.defaultFS': 'viewfs://view',
      ...Object.fromEntries(links),
      // To Hadoop, a NameNode by its address is another file system, which takes a token of its own.
      'mrbridge.hdfs.uri': `hdfs://${site.files['hdfs-site.xml']['dfs.namenode.rpc-address.site.a']}`,
      'mrbridge.shuffle': 'pull',
      'mapreduce.map.maxattempts': 1,
    };
    const { parts, log } = await runJob(driver, { env, properties, args: CAT });
    t.deepEqual([parts, log.match(/Shuffle: .*/g)], [['x\t\n'], ['Shuffle: pull']], log);
    t.deepEqual(await leftovers(driver), []);
  },
);

test.serial('a service that logs in by keytab pulls for two users at once, with only the hook in force', async (t) => {
  await site.administer('/tests/service', 'MKDIRS', 'SETPERMISSION&permission=777');
  await driver.write('/tests/service/in/lines', 'b\na\n');
  const users = ['ada', 'bob'];
  const login = `-Dprincipal=${principal('mrbridge')} -Dkeytab=${site.realm.keytab}`;
  const env = { MRBRIDGE_HOME: driver.home, MRBRIDGE_SHUFFLE: 'pull', HADOOP_CLIENT_OPTS: login };
  const jobs = users.map((user) => `${user}=/tests/service/${user}`).join(' ');
  const script = `${(await driver.must(['env'])).stdout}\nhadoop jar ${jar} Service /tests/service/in ${jobs}`;
  const { stdout, stderr } = await execa('bash', ['-c', script], { env: { ...env, KRB5CCNAME: 'FILE:/nonexistent' } });
  t.deepEqual([stdout, stderr.match(/Shuffle: \w+/g)], ['true\ntrue', ['Shuffle: pull', 'Shuffle: pull']], stderr);
  for (const user of users) {
    t.like(await driver.hdfs.query(`/tests/service/${user}`, 'GETFILESTATUS'), { FileStatus: { owner: user } });
    t.is((await driver.parts(`/tests/service/${user}`)).join(''), '0\tb\n2\ta\n');
  }
  // Kafka's record of a token has its owner and then whoever asked for it. Bob has never logged in there.
  t.regex(String(await storedInKafka(/^__cluster_metadata/)), /User:bob.User:mrbridge/s);
  t.deepEqual(await leftovers(driver), []);
});

test.serial("a job whose ResourceManagers have other addresses runs on Hadoop's shuffle", async (t) => {
  // To a client, a ResourceManager at another address is another cluster's.
  const name = 'yarn.resourcemanager.address.a';
  const port = Number(site.files['yarn-site.xml'][name].split(':')[1]);
  const other = createServer((socket) => pipeline(socket, connect(port, '127.0.0.1'), socket, () => {}));
  await once(other.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => other.close());
  const properties = { [name]: `localhost:${other.address().port}` };
  const file = join(root, 'other.xml');
  writeFileSync(file, siteXml(properties));
  const jobs = await Promise.all([
    runJob(driver, { command: ['streaming', '-conf', file], args: CAT }),
    countWords('elsewhere', { properties }),
  ]);
  for (const { exitCode, marked, log } of jobs) {
    t.regex(log, /Shuffle: stock \(the job goes to another cluster/);
    t.deepEqual([exitCode, marked], [0, true], log);
    t.notRegex(log, / ERROR /);
  }
});

test.serial("a login by tokens alone runs jobs on Hadoop's shuffle, to their right end", async (t) => {
  const env = await site.loginByTokens();
  const properties = {
    'mapreduce.job.complete.cancel.delegation.tokens': false,
    'mapreduce.map.maxattempts': 1,
  };
  await site.administer('/tests/open', 'MKDIRS', 'SETPERMISSION&permission=777');
  await driver.write('/tests/open/in/words', 'b a b\n');
  const options = Object.entries(properties).flatMap(([name, value]) => ['-D', `${name}=${value}`]);
  const streaming = (name: string, mapper: string) => [
    ...['streaming', ...options, '-input', '/tests/open/in', '-output', `/tests/open/${name}`],
    ...['-mapper', mapper, '-reducer', 'cat'],
  ];
  const commands = [
    streaming('good', 'cat'),
    streaming('bad', 'false'),
    ['hadoop', 'jar', examples, 'wordcount', ...options, '/tests/open/in', '/tests/open/counts'],
  ];
  const ends = await Promise.all(commands.map((command) => driver.run(command, { env, timeout: 200_000 })));
  const logs = ends.map(({ stderr }) => stderr);
  t.deepEqual(
    ends.map(({ exitCode }) => exitCode),
    [0, 1, 0],
    logs.join('\n\n'),
  );
  for (const log of logs) t.regex(log, /Shuffle: stock \(.*delegation tokens/);
  for (const log of logs) t.notRegex(log, /kinit|Lost track/);
  const outputs = await Promise.all(['good', 'counts'].map((name) => driver.parts(`/tests/open/${name}`)));
  t.deepEqual(
    outputs.map((parts) => parts.join('')),
    ['b a b\t\n', 'a\t1\nb\t2\n'],
  );
});

test.serial('a pull job outlives both masters and its client, and the daemon cleans up by keytab', async (t) => {
  const env = { MRBRIDGE_HDFS_DIRECTORY: '/user/{user}/shuffles' };
  const login = { MRBRIDGE_DAEMON_KEYTAB: site.realm.keytab };
  await driver.must(['daemon', 'start'], { env: { ...env, ...login, KRB5CCNAME: 'FILE:/nonexistent' } });
  const properties = {
    'mrbridge.shuffle': 'pull',
    'mrbridge.map.buffer.mb': 1,
    'mrbridge.reduce.buffer.mb': 2,
    // So that each attempt beyond six is one that the failover has cost.
    'mapreduce.map.speculative': false,
    'mapreduce.reduce.speculative': false,
  };
  const job = await startGatedJob(driver, 'map', { env, properties });
  await job.reachGate(180_000);
  const directory = `/user/ada/shuffles/${driver.settings['cluster.id']}`;
  t.is((await driver.list(directory)).size, 1);
  job.client.kill('SIGKILL');
  const token = await site.newToken();
  const failingOver = site.failOver();
  job.open();
  // Any other code would end a task.
  t.deepEqual(await faultsUntilAnswered(token), ['UNREACHABLE']);
  await failingOver;
  const record = async () => (await driver.daemon(`/api/v1/jobs/${job.id()}`)).record;
  await eventually('the daemon has cleaned up', async () => (await record()).cleaned, 180_000);
  const { parts, marked } = await job.finished();
  t.deepEqual({ parts, marked, attempts: job.started().length }, { parts: EXPECTED_PARTS, marked: true, attempts: 6 });
  const { user, state, receipts } = await record();
  t.deepEqual([user, state], ['ada', 'succeeded']);
  t.true(receipts[0].heaviest.length > 0, "the daemon has kept the job's key after its client died");
  t.true(receipts[0].spilledBytes > 0);
  t.deepEqual([(await driver.list(directory)).size, await leftovers(driver)], [0, []]);
});

test.serial("auto goes through Kafka when the user's quota in HDFS is spent", async (t) => {
  await site.administer('/tests/quota/ada', 'MKDIRS', 'SETOWNER&owner=ada', 'SETQUOTA&storagespacequota=1');
  const properties = { 'mrbridge.hdfs.directory': '/tests/quota/{user}', 'mrbridge.push.budget.mb': 0 };
  const { parts, log, id } = await runJob(driver, { properties, args: ['-mapper', 'cat', '-reducer', 'cat'] });
  t.deepEqual(parts, ['x\t\n'], log);
  t.like((await driver.daemon(`/api/v1/jobs/${id}`)).analysis, { records: 1, pulledBytes: 0 });
});

test.serial("nothing that tasks, peek, replay and doctor have done leaves a token in the DataNode's log", (t) => {
  const log = readFileSync(new Processes(root).logOf('datanode'), 'utf8');
  t.regex(log, /op: HDFS_WRITE, cliID: DFSClient_/);
  t.deepEqual(log.match(/\S+\?\S*delegation=/g), null);
});
