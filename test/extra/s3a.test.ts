// Jobs that read and write a real S3 server, SeaweedFS, on loopback.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { findPorts } from '../../bridge/cluster/local/layout.ts';
import { Processes } from '../../bridge/cluster/processes.ts';
import { startService } from '../../bridge/cluster/service.ts';
import { readSiteFiles, siteXml } from '../../bridge/hadoop/conf/site-xml.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import { condaPackage } from '../harness/conda.ts';
import { Driver } from '../harness/driver.ts';
import { openGateway } from '../harness/gateway.ts';
import { examplesJar } from '../harness/java-job.ts';
import { defined } from '../harness/java-parity.ts';
import { leftovers, lines, QUICK_JVM, sharedCluster } from '../harness/jobs.ts';

const driver = sharedCluster();
const { 'hdfs.uri': hdfs, 'hadoop.version': version, 'kafka.brokers': brokers } = driver.settings;
const AWS = {
  name: `hadoop-aws-${version}`,
  artifacts: [`org.apache.hadoop:hadoop-aws:${version}`, 'com.amazonaws:aws-java-sdk-bundle:1.12.316'],
  unwantedJars: [],
  alone: true,
};
const KEYS = { accessKey: 'test-only', secretKey: 'test-only-secret' };
const [jars, seaweed, examples] = await Promise.all([
  fetchJars(AWS, console.error),
  condaPackage('seaweedfs'),
  examplesJar(version),
]);
const gateway = await openGateway(driver, { jars });
const client = new Driver(join(gateway.root, 'home'));
const processes = new Processes(gateway.root);
const env = { HADOOP_CLIENT_OPTS: QUICK_JVM, MRBRIDGE_HOME: client.home, MRBRIDGE_JAVA_SPLIT_MIN_MB: '0' };

async function must(words: string[], isHooked = false) {
  const outcome = await gateway.run(words, { isHooked, env });
  if (outcome.exitCode !== 0) throw new Error(`${words.join(' ')} failed:\n${outcome.stdout}${outcome.stderr}`);
  return outcome;
}

async function startSeaweed() {
  const port = await findPorts(undefined);
  const [data, identities] = ['s3', 's3.json'].map((name) => join(gateway.root, name));
  mkdirSync(data);
  writeFileSync(
    identities,
    JSON.stringify({ identities: [{ name: 'test', credentials: [KEYS], actions: ['Admin'] }] }),
  );
  const ports = ['s3', 'master', 'volume', 'filer'].flatMap((part, i) => [
    `-${part}.port=${port + 2 * i}`,
    `-${part}.port.grpc=${port + 2 * i + 1}`,
  ]);
  const options = [
    `-dir=${data}`,
    '-ip=127.0.0.1',
    '-ip.bind=127.0.0.1',
    '-master.volumeSizeLimitMB=64',
    '-volume.max=50',
  ];
  const s3 = ['-s3', `-s3.config=${identities}`, '-s3.port.iceberg=0', '-master.telemetry=false'];
  const command = [join(seaweed, 'bin', 'weed'), 'server', ...options, ...s3, ...ports];
  await startService(processes, {
    name: 's3',
    command,
    environment: process.env,
    after: [],
    ready: /Start Seaweed S3 API Server/,
  });
  const filer = `http://127.0.0.1:${port + 6}`;
  if (!(await fetch(`${filer}/buckets/lake/`, { method: 'POST' })).ok) throw new Error('there is no bucket');
  return `http://127.0.0.1:${port}`;
}

/** A site whose default file system is the bucket, and which has HDFS only for staging. */
test.before(async () => {
  const change = (name: string, properties: object) => {
    const file = join(gateway.conf, name);
    writeFileSync(file, siteXml({ ...readSiteFiles([file]), ...properties }));
  };
  change('core-site.xml', {
    'fs.defaultFS': 's3a://lake',
    'fs.s3a.endpoint': await startSeaweed(),
    'fs.s3a.path.style.access': true,
    'fs.s3a.access.key': KEYS.accessKey,
    'fs.s3a.secret.key': KEYS.secretKey,
    'fs.s3a.committer.staging.tmp.path': `${hdfs}/tests/s3a-staging`,
  });
  change('mapred-site.xml', {
    'yarn.app.mapreduce.am.staging-dir': `${hdfs}/tmp/hadoop-yarn/staging`,
    'mapreduce.application.classpath': [
      readSiteFiles([join(gateway.conf, 'mapred-site.xml')])['mapreduce.application.classpath'],
      ...jars,
    ].join(),
  });
  for (const map of [0, 1])
    writeFileSync(
      join(gateway.root, `words-${map}`),
      lines(5000, (n) => `word${(n * 7 + map) % 503}`),
    );
  await must(['hadoop', 'fs', '-mkdir', '/in']);
  await must(['hadoop', 'fs', '-put', 'words-0', 'words-1', '/in']);
  await client.must([
    'attach',
    '--hadoop',
    gateway.command,
    '--kafka',
    brokers.join(),
    '--hdfs',
    hdfs,
    '--daemon',
    '127.0.0.1:1',
  ]);
});

test.after.always(() => processes.stop());

test.serial("Streaming gives stock's output, by compare", async (t) => {
  const job = [
    '-D',
    'mrbridge.shuffle=pull',
    '-input',
    '/in',
    '-mapper',
    'cat',
    '-reducer',
    'uniq -c',
    '-numReduceTasks',
    '3',
  ];
  const { stdout } = await must([...gateway.cli, 'compare', '--json', ...job]);
  t.like(JSON.parse(stdout), { verdict: 'same-bytes', bridge: { shuffle: 'pull' } });
  t.deepEqual(await leftovers(client), []);
});

for (const committer of ['file', 'directory', 'partitioned', 'magic']) {
  test.serial(`a Java job gives stock's output with the ${committer} committer`, async (t) => {
    const run = async (isHooked: boolean) => {
      const output = `/${committer}-${isHooked}`;
      const properties = defined({ 'fs.s3a.committer.name': committer, 'mapreduce.job.reduces': 2 });
      const { stderr } = await must(['hadoop', 'jar', examples, 'wordcount', ...properties, '/in', output], isHooked);
      await must(['hadoop', 'fs', '-get', output, '.']);
      return { log: stderr, folder: output.slice(1) };
    };
    const [stock, bridge] = await Promise.all([run(false), run(true)]);
    t.deepEqual(bridge.log.match(/Shuffle: \w+/g), ['Shuffle: auto'], bridge.log);
    await must(['diff', '-r', '-x', '_SUCCESS', stock.folder, bridge.folder]);
    const { stdout } = await must(['sh', '-c', `cd ${bridge.folder}; cat part-* | wc -l; cat _SUCCESS`]);
    t.regex(stdout, committer === 'file' ? /^503$/ : new RegExp(`^503\\n[^]*"committer" : "${committer}"`));
  });
}
