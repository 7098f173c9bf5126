// Clients whose default file system is a mount table. Its paths are not the NameNode's.

import { randomUUID } from 'node:crypto';
import test from 'ava';
import { openGateway } from '../harness/gateway.ts';
import { leftovers, QUICK_JVM, sharedCluster } from '../harness/jobs.ts';

const driver = sharedCluster();
const { 'hdfs.uri': hdfs } = driver.settings;
const root = `/tests/${randomUUID()}`;
const gateway = await openGateway(driver);
const COUNT = ['-input', '/data/in', '-mapper', 'cat', '-reducer', 'uniq -c'];
const COUNTS = '      4 a\t\n      4 b\t\n';

test.before(async () => {
  for (const folder of ['tmp', 'user/bin']) await driver.hdfs.setUpDirectory('MKDIRS', `${root}/${folder}`, '777');
  for (const file of [0, 1, 2, 3]) await driver.write(`${root}/data/in/${file}`, 'b\na\n');
  const links = ['tmp', 'user', 'data'].map((name) => [
    `fs.viewfs.mounttable.site.link./${name}`,
    `${hdfs}${root}/${name}`,
  ]);
  gateway.set({ 'fs.defaultFS': 'viewfs://site', ...Object.fromEntries(links) });
});

test('attach finds the folder through the mount table, and a grouped job pulls through it', async (t) => {
  const client = await gateway.attach();
  t.like(client.settings, { 'hdfs.uri': hdfs, 'hdfs.directory': `${root}/tmp/mrbridge` });
  const env = { MRBRIDGE_SHUFFLE: 'pull', MRBRIDGE_GROUP: 'always', HADOOP_CLIENT_OPTS: QUICK_JVM };
  const { stderr } = await client.must(['streaming', ...COUNT, '-output', '/data/pulled'], { env });
  t.deepEqual(stderr.match(/Shuffle: .*/g), ['Shuffle: pull']);
  t.is(String(await driver.parts(`${root}/data/pulled`)), COUNTS);
  t.is((await driver.list(`${root}/user/bin/.mrbridge`)).size, 1, 'Node is in the mounted home');
  t.deepEqual(await leftovers(client), []);
});

test('so is a job bridged from a home that was attached with plain HDFS', async (t) => {
  const { stderr } = await driver.must([
    'hadoop',
    '--config',
    gateway.conf,
    'streaming',
    ...COUNT,
    '-output',
    '/data/out',
  ]);
  t.deepEqual(stderr.match(/Shuffle: .*/g), ['Shuffle: auto']);
  t.is(String(await driver.parts(`${root}/data/out`)), COUNTS);
});
