import { cpSync, existsSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../bridge/base/paths.ts';
import { siteXml } from '../../bridge/hadoop/conf/site-xml.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';
import { Driver } from '../harness/driver.ts';
import { runJob, sharedCluster } from '../harness/jobs.ts';
import { installHadoop, plainPrograms, writeHadoopEnv } from '../site/installation.ts';

const driver = sharedCluster();

test('hadoop jar takes the streaming jar of an old script, and logs as Hadoop does', async (t) => {
  const command = ['hadoop', 'jar', '/usr/lib/hadoop/contrib/streaming/hadoop-streaming-1.2.1.jar'];
  const job = await runJob(driver, { command, input: ['b\na\n'], args: ['-mapper', 'cat', '-reducer', 'cat'] });
  t.deepEqual(job.parts, ['a\t\nb\t\n']);
  t.regex(job.log, /^\d\d\/\d\d\/\d\d \d\d:\d\d:\d\d INFO streaming.StreamJob: {2}map 100% {2}reduce 100%$/m);
  t.regex((await driver.must(['hadoop', 'job', '-status', job.id])).stdout, /reduce\(\) completion: 1\.0/);
});

test("version and fs give Hadoop's answers and exit codes", async (t) => {
  t.regex((await driver.must(['hadoop', 'version'])).stdout, /^Hadoop 1\.2\.1\n/);
  const { exitCode, stderr } = await driver.run(['fs', '-ls', '/absent']);
  t.is(exitCode, 255);
  t.regex(stderr, /No such file or directory/);
});

test('the stand-in answers to the names and the file flags of today', async (t) => {
  const cwd = mkdtempSync(join(driver.home, 'names-'));
  for (const name of ['hadoop', 'hdfs', 'mapred', 'yarn'])
    symlinkSync(packagePath('dist/bin/mrbridge-hadoop'), join(cwd, name));
  const script = `
    echo old >one; echo new >two
    ./hdfs dfs -mkdir -p /tests/names/in /tests/names
    ./hdfs dfs -put -f one /tests/names/in/a
    ./hdfs dfs -put -f two /tests/names/in/a
    ./mapred --config "$conf" streaming -input /tests/names/in -output /tests/names/out -mapper cat -reducer cat 2>&1 | grep -o 'Shuffle.*'
    ./hadoop fs -ls -R /tests/names | grep -o 'in/a$'
    ./hadoop fs -cat /tests/names/out/part-00000
    ./hadoop fs -du -s -h /tests/names/in
    ./hadoop fs -rm -r -f /tests/names /tests/never >/dev/null
    ./hadoop fs -test -s /tests/names/in/a || echo gone
    ./hadoop fs -ls -h / 2>&1 || ./yarn logs 2>&1 | cut -d, -f1
    ./hadoop classpath | grep -o 'hadoop-core[^:]*'`;
  const env = { MRBRIDGE_HOME: driver.home, HADOOP_CONF_DIR: '', conf: driver.settings['hadoop.conf'] };
  t.deepEqual((await execa('bash', ['-ec', script], { cwd, env, lines: true })).stdout, [
    ...['Shuffle: auto', 'in/a', 'new\t', '4  /tests/names/in', 'gone'],
    ...[
      'fs -ls -h needs Hadoop 2 or later, and this is 1.2.1.',
      'mrbridge: "yarn logs" needs Hadoop 2 or later',
      'hadoop-core-1.2.1.jar',
    ],
  ]);
});

test('HADOOP_CONF_DIR takes files and jobs off the cluster, unless it holds settings for that cluster', async (t) => {
  const [local, copy] = ['local-', 'copy-'].map((name) => mkdtempSync(join(driver.home, name)));
  cpSync(driver.settings['hadoop.conf'], copy, { recursive: true });
  writeFileSync(join(local, 'core-site.xml'), siteXml({ 'hadoop.tmp.dir': join(local, 'tmp') }));
  const [file, output] = [join(local, 'words.0'), join(local, 'out')];
  writeFileSync(file, 'local\n');
  await driver.write(join(local, 'words'), 'remote\n');
  const env = { HADOOP_CONF_DIR: local };
  const args = ['-mapper', 'cat', '-reducer', 'cat'];

  const { stderr } = await driver.must(['streaming', '-input', file, '-output', output, ...args], { env, cwd: local });
  t.regex(stderr, /Shuffle: stock \(HADOOP_CONF_DIR=/);
  t.is(readFileSync(join(output, 'part-00000'), 'utf8'), 'local\t\n');
  await driver.must(['hadoop', 'fs', '-rm', file], { env });
  t.deepEqual([existsSync(file), [...(await driver.list(local)).keys()]], [false, ['words.0']]);

  const { parts, log } = await runJob(driver, { env: { HADOOP_CONF_DIR: copy }, args });
  t.deepEqual([parts, log.match(/Shuffle: .*/g)], [['x\t\n'], ['Shuffle: auto']], log);
});

test("a second home attaches through the site's own hadoop, and runs a job on a PATH with no JDK", async (t) => {
  const root = mkdtempSync(join(driver.home, 'site-'));
  const command = await installHadoop(root, '1.2.1');
  const conf = join(root, 'etc', 'hadoop');
  cpSync(driver.settings['hadoop.conf'], conf, { recursive: true });
  writeHadoopEnv(conf, profileOf('1.2.1').jvmFlags);
  const gateway = new Driver(join(root, 'home'));
  const env = { HADOOP_HOME: root, HADOOP_CONF_DIR: '', JAVA_HOME: '', PATH: plainPrograms(join(root, 'programs')) };
  const attach = [
    'attach',
    '--json',
    '--kafka',
    driver.settings['kafka.brokers'].join(),
    '--daemon',
    driver.settings['daemon.address'],
  ];
  const { settings, changes } = JSON.parse((await gateway.must(attach, { env })).stdout);
  t.like(settings, { 'hadoop.command': command, 'hdfs.url': driver.settings['hdfs.url'] });
  t.is(changes.at(-1).name, 'plugin');
  const properties = { 'mrbridge.node.ship': false, 'mrbridge.encrypt': true };
  const { parts, log } = await runJob(gateway, { env, properties, args: ['-mapper', 'cat', '-reducer', 'cat'] });
  t.deepEqual([parts, log.match(/Shuffle: .*/g)], [['x\t\n'], ['Shuffle: auto']], log);
});

test('a program runs a job through the API, and is told its course, its result and its errors', async (t) => {
  const { runStreamingJob } = await import('mrbridge');
  await driver.write('/tests/api/in/a', 'x\ny\n');
  const args = ['-input', '/tests/api/in', '-output', '/tests/api/out', '-mapper', 'cat', '-reducer', 'wc -l'];
  const last: Record<string, object> = {};
  const onEvent = (event) => void Object.assign(last, { [event.type]: event });
  const result = await runStreamingJob(args, { home: driver.home, cwd: '/', onEvent });
  t.like(result, { exitCode: 0, state: 'succeeded', output: '/tests/api/out' });
  t.is(result.counters['Map-Reduce Framework']['Reduce input records'], 2n);
  t.like(last, {
    planned: { shuffle: 'auto' },
    submitted: { job: result.job },
    progress: { map: 1, shuffle: 1, reduce: 1 },
  });
  const again = await runStreamingJob(args, { home: driver.home });
  t.like(again, { exitCode: 4, state: 'refused' });
  t.regex(again.diagnosis.cause, /exists/);
  await t.throwsAsync(runStreamingJob(args, { home: '/nonexistent' }), { name: 'BridgeError', code: 'BAD_CONFIG' });
});
