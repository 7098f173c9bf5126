import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test, { type ExecutionContext } from 'ava';
import { attach } from '../../../bridge/cluster/attach/attach.ts';
import { siteXml } from '../../../bridge/hadoop/conf/site-xml.ts';

// Whatever Hadoop this machine has is not the cluster's.
process.env = { PATH: '' };

/** A home, and a conf directory for a server that answers as a ResourceManager and a NameNode would. */
async function yarnCluster(t: ExecutionContext, hadoopVersion: string, BlockPoolId = 'BP-1') {
  const answer = JSON.stringify({ clusterInfo: { hadoopVersion }, beans: [{ BlockPoolId }] });
  const server = createServer((_, response) => response.end(answer));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const conf = mkdtempSync(join(tmpdir(), 'mrbridge-attach-'));
  t.teardown(() => {
    server.close();
    rmSync(conf, { recursive: true });
  });
  const properties = {
    'fs.defaultFS': `hdfs://${address}`,
    'dfs.namenode.http-address': address,
    'mapreduce.framework.name': 'yarn',
    'yarn.resourcemanager.webapp.address': address,
  };
  writeFileSync(join(conf, 'core-site.xml'), siteXml(properties));
  return { home: join(conf, 'home'), options: { conf, kafka: 'broker:9092' } };
}

test('the id follows the file system, not its address', async (t) => {
  const idOf = async (pool: string) => {
    const { home, options } = await yarnCluster(t, '3.4.2', pool);
    const { settings } = await attach(home, options);
    t.deepEqual(readdirSync(home), ['cluster.json']);
    return settings['cluster.id'];
  };
  t.is(await idOf('BP-1'), await idOf('BP-1'));
  t.not(await idOf('BP-1'), await idOf('BP-2'));
});

test("a vendor's version is kept, and Maven is to fetch the release that it was made from", async (t) => {
  const vendors = { '3.1.1.7.1.7.0-551': '3.1.1', '2.6.0-cdh5.16.2': '2.6.0', '2.10.1-amzn-4': '2.10.1' };
  for (const [version, apache] of Object.entries(vendors)) {
    const { home, options } = await yarnCluster(t, version);
    const { settings, notes } = await attach(home, options);
    t.is(settings['hadoop.version'], version);
    t.true(notes[0].includes(`Apache's Hadoop ${apache},`));
  }
});

test('an unsupported version or a bad option leaves the home alone', async (t) => {
  const { home, options } = await yarnCluster(t, '0.23.11');
  await t.throwsAsync(attach(home, options), { message: /0\.23\.11.*0\.20\.205, 1\.x, 2\.x or 3\.x/ });
  await t.throwsAsync(attach(home, { ...options, kafka: 'broker' }), { message: /--kafka/ });
  await t.throwsAsync(attach(home, { ...options, id: 'a.b' }), { message: /--id/ });
  t.false(existsSync(home));
});

test('a home with a local cluster is refused', async (t) => {
  const { options } = await yarnCluster(t, '3.4.2');
  writeFileSync(
    join(options.conf, 'cluster.json'),
    JSON.stringify({ format: 1, settings: {}, local: { version: '1.2.1', workers: 1, brokers: 1, firstPort: 1 } }),
  );
  await t.throwsAsync(attach(options.conf, options), { message: /holds a local cluster/ });
});
