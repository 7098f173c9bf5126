// Jobs that read and write a real S3 server, SeaweedFS, on loopback.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { findPorts } from '../../bridge/cluster/local/layout.ts';
import { Processes } from '../../bridge/cluster/processes.ts';
import { startService } from '../../bridge/cluster/service.ts';
import { readSiteFolder } from '../../bridge/hadoop/conf/site-xml.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import { condaPackage } from '../harness/conda.ts';
import { openGateway } from '../harness/gateway.ts';
import { examplesJar } from '../harness/java-job.ts';
import { defined } from '../harness/java-parity.ts';
import { leftovers, lines, QUICK_JVM, sharedCluster } from '../harness/jobs.ts';

const driver = sharedCluster();
const { 'hadoop.version': version } = driver.settings;
const AWS = {
  name: `hadoop-aws-${version}`,
  artifacts: [`org.apache.hadoop:hadoop-aws:${version}`, 'com.amazonaws:aws-java-sdk-bundle:1.12.316'],
  unwantedJars: [],
  alone: true,
};
const CLASS_PATH = 'mapreduce.application.classpath';
const BUCKET = 's3a://lake';
const KEYS = { accessKey: 'test-only', secretKey: 'test-only-secret' };
const [jars, seaweed, examples] = await Promise.all([
  fetchJars(AWS, console.error),
  condaPackage('seaweedfs'),
  examplesJar(version),
]);
const gateway = await openGateway(driver, { jars });
const { client } = gateway;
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
    '-volume.preStopSeconds=0',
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

test.before(async () => {
  gateway.set({
    'fs.s3a.endpoint': await startSeaweed(),
    'fs.s3a.path.style.access': true,
    'fs.s3a.access.key': KEYS.accessKey,
    'fs.s3a.secret.key': KEYS.secretKey,
  });
  const { [CLASS_PATH]: own } = readSiteFolder(gateway.conf);
  gateway.set({ [CLASS_PATH]: [own, ...jars].join() });
  for (const map of [0, 1])
    writeFileSync(
      join(gateway.root, `words-${map}`),
      lines(5000, (n) => `word${(n * 7 + map) % 503}`),
    );
  await must(['hadoop', 'fs', '-mkdir', `${BUCKET}/in`]);
  await must(['hadoop', 'fs', '-put', 'words-0', 'words-1', `${BUCKET}/in`]);
  await gateway.attach();
});

test.after.always(() => processes.stop());

test.serial("Streaming gives stock's output, by compare", async (t) => {
  const job = [
    '-D',
    'mrbridge.shuffle=pull',
    '-input',
    `${BUCKET}/in`,
    '-output',
    `${BUCKET}/counts`,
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
      const folder = `${committer}-${isHooked}`;
      const output = `${BUCKET}/${folder}`;
      const properties = defined({
        'fs.s3a.committer.name': committer,
        'fs.s3a.committer.staging.unique-filenames': false,
        'mapreduce.job.reduces': 2,
      });
      const { stderr } = await must(
        ['hadoop', 'jar', examples, 'wordcount', ...properties, `${BUCKET}/in`, output],
        isHooked,
      );
      mkdirSync(join(gateway.root, folder));
      // This server goes on listing folders for a while after they have been emptied.
      await must(['hadoop', 'fs', '-get', `${output}/{part-*,_SUCCESS}`, folder]);
      return { log: stderr, folder };
    };
    const [stock, bridge] = await Promise.all([run(false), run(true)]);
    t.deepEqual(bridge.log.match(/Shuffle: \w+/g), ['Shuffle: auto'], bridge.log);
    await must(['diff', '-r', '-x', '_SUCCESS', stock.folder, bridge.folder]);
    const { stdout } = await must(['sh', '-c', `cd ${bridge.folder}; cat part-* | wc -l; cat _SUCCESS`]);
    t.regex(stdout, committer === 'file' ? /^503$/ : new RegExp(`^503\\n[^]*"committer":"${committer}"`));
  });
}
