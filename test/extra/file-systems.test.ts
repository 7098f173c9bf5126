// Sites whose default file system is not the HDFS that holds the bridge's folder.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { findPorts } from '../../bridge/cluster/local/layout.ts';
import { Processes } from '../../bridge/cluster/processes.ts';
import { startService } from '../../bridge/cluster/service.ts';
import { openGateway } from '../harness/gateway.ts';
import { leftovers, QUICK_JVM, sharedCluster } from '../harness/jobs.ts';

const driver = sharedCluster();
const { 'hdfs.uri': first, 'hdfs.url': firstWeb } = driver.settings;
const processes = new Processes(join(driver.home, 'second-namespace'));
const env = { HADOOP_CLIENT_OPTS: QUICK_JVM, MRBRIDGE_SHUFFLE: 'pull' };
const COUNT = ['-mapper', 'cat', '-reducer', 'uniq -c'];
const COUNTS = '      1 a\t\n      2 b\t\n';

test.after.always(() => processes.stop());

/** A NameNode with a DataNode of its own. */
async function startNamespace() {
  const [gateway, port] = [await openGateway(driver), await findPorts(undefined)];
  const at = (n: number) => `127.0.0.1:${port + n}`;
  gateway.set({ 'fs.defaultFS': `hdfs://${at(0)}` });
  gateway.set({
    'dfs.http.policy': 'HTTP_ONLY',
    'dfs.permissions.enabled': false,
    'dfs.namenode.http-address': at(1),
    'dfs.namenode.name.dir': join(gateway.root, 'name'),
    'dfs.datanode.data.dir': join(gateway.root, 'blocks'),
    'dfs.datanode.hostname': '127.0.0.1',
    ...Object.fromEntries(['', 'http.', 'ipc.'].map((part, n) => [`dfs.datanode.${part}address`, at(2 + n)])),
  });
  for (const name of ['hdfs', 'datanode', 'static'])
    mkdirSync(join(gateway.conf, 'webapps', name), { recursive: true });
  const server = (name: string) => [gateway.command, `org.apache.hadoop.hdfs.server.${name.toLowerCase()}.${name}`];
  await gateway.run([...server('NameNode'), '-format'], { isHooked: false });
  const start = (name: string, ready: RegExp) =>
    startService(processes, { name, command: server(name), environment: process.env, after: [], ready });
  await Promise.all([start('NameNode', /Processing first storage report/), start('DataNode', /sent block report/)]);
  return { address: at(0), web: at(1) };
}

test('in a federation, a job on one namespace pulls through another', async (t) => {
  const [second, gateway] = await Promise.all([startNamespace(), openGateway(driver)]);
  gateway.set({
    'dfs.nameservices': 'one,two',
    'dfs.namenode.rpc-address.one': new URL(first).host,
    'dfs.namenode.http-address.one': new URL(firstWeb).host,
    'dfs.namenode.rpc-address.two': second.address,
    'dfs.namenode.http-address.two': second.web,
  });
  const link = 'fs.viewfs.mounttable.default.link';
  gateway.set({
    'fs.defaultFS': 'viewfs:///',
    ...Object.fromEntries(['/tests', '/user', '/tmp/hadoop-yarn'].map((path) => [`${link}.${path}`, first + path])),
    [`${link}./tmp/mrbridge`]: `hdfs://${second.address}/shuffles`,
  });
  await driver.write('/tests/federation/in', 'b\na\nb\n');
  const client = await gateway.attach();
  t.like(client.settings, { 'hdfs.url': `http://${second.web}/webhdfs/v1`, 'hdfs.directory': '/shuffles' });
  const paths = ['-input', '/tests/federation/in*', '-output', '/tests/federation/out'];
  t.regex((await client.must(['streaming', ...paths, ...COUNT], { env })).stderr, /Shuffle: pull\n/);
  t.is(String(await driver.parts('/tests/federation/out')), COUNTS);
  t.deepEqual(
    [[...(await client.list('/shuffles')).keys()], await leftovers(client)],
    [[client.settings['cluster.id']], []],
  );
});

test('where the default file system is a mounted disk, --hdfs names the HDFS', async (t) => {
  const gateway = await openGateway(driver);
  gateway.set({ 'fs.defaultFS': 'file:///' });
  gateway.set({ 'yarn.app.mapreduce.am.staging-dir': join(gateway.root, 'staging') });
  await t.throwsAsync(gateway.attach(), { message: /site files name no HDFS.*--hdfs/ });
  const client = await gateway.attach('--hdfs', first);
  writeFileSync(join(gateway.root, 'in'), 'b\na\nb\n');
  const { stderr } = await client.must(['streaming', '-input', 'in', '-output', 'out', ...COUNT], {
    cwd: gateway.root,
    env: { ...env, MRBRIDGE_NODE: process.execPath, MRBRIDGE_NODE_SHIP: 'false' },
  });
  t.regex(stderr, /Shuffle: pull\n/);
  t.is(readFileSync(join(gateway.root, 'out', 'part-00000'), 'utf8'), COUNTS);
});
