import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { readSiteFiles } from '../../bridge/hadoop/conf/site-xml.ts';
import { YARN } from '../../bridge/hadoop/yarn/family.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';
import { prepareToolkit } from '../../bridge/toolchain/toolkit.ts';
import { makeCertificate, STORE_PASSWORD } from './certificate.ts';
import { containerArchive } from './class-archives.ts';
import type { Driver } from './driver.ts';
import { QUICK_JVM } from './jobs.ts';

export interface Shape {
  version: string;
  workers?: number;
  brokers?: number;
  /** Of each kind, on each worker. On YARN, the jobs that a worker has room for. The default is the local cluster's. */
  slots?: number;
}

/** A lost TaskTracker is given up after this long, not after Hadoop's ten minutes. */
export const TRACKER_EXPIRY_MS = 15_000;

const ON_CLASSIC = {
  'mapred.tasktracker.expiry.interval': TRACKER_EXPIRY_MS,
  'mapred.child.java.opts': `-Xmx200m ${QUICK_JVM}`,
};

const ON_YARN = {
  'yarn.nm.liveness-monitor.expiry-interval-ms': 10_000,
  'yarn.am.liveness-monitor.expiry-interval-ms': 40_000,
  // Otherwise an ApplicationMaster calls a dead NodeManager for three minutes, and the ResourceManager does too.
  'yarn.client.nodemanager-connect.max-wait-ms': 1000,
  'yarn.client.nodemanager-connect.retry-interval-ms': 250,
  'yarn.nodemanager.log-container-debug-info.enabled': false,
  // Closing a file often waits once for its last block, by default for 400 ms. The longest wait stays above stock's.
  'dfs.client.block.write.locateFollowingBlock.initial.delay.ms': 25,
  'dfs.client.block.write.locateFollowingBlock.retries': 10,
};

/** A job at its gate holds two maps, two reducers and on YARN an ApplicationMaster. There are two workers. */
const roomFor = (slots: number) => ({
  'mapred.tasktracker.map.tasks.maximum': slots,
  'mapred.tasktracker.reduce.tasks.maximum': slots,
  'yarn.nodemanager.resource.cpu-vcores': 2 + 3 * slots,
  'yarn.nodemanager.resource.memory-mb': (2 + 3 * slots) * 2048,
});

/** HDFS with HTTPS beside HTTP, at a site that allows no anonymous web calls. */
async function withHttps({ home }: Driver) {
  await makeCertificate(home);
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const address = `127.0.0.1:${server.address().port}`;
  await once(server.close(), 'close');
  return {
    'dfs.http.policy': 'HTTP_AND_HTTPS',
    'dfs.namenode.https-address': address,
    'dfs.datanode.https.address': '127.0.0.1:0',
    'dfs.https.server.keystore.resource': 'hdfs-site.xml',
    'hadoop.ssl.server.conf': 'hdfs-site.xml',
    'ssl.server.keystore.location': join(home, 'store.p12'),
    'ssl.server.keystore.password': STORE_PASSWORD,
    'hadoop.http.authentication.simple.anonymous.allowed': false,
  };
}

/** The variables that send a job's traffic through HTTPS, on a cluster that was started with it. */
export function throughHttps({ home, settings }: Driver) {
  const address = readSiteFiles([join(settings['hadoop.conf'], 'hdfs-site.xml')])['dfs.namenode.https-address'];
  if (!address) throw new Error('the cluster has no HTTPS');
  return { MRBRIDGE_HDFS_URL: `https://${address}/webhdfs/v1`, NODE_EXTRA_CA_CERTS: join(home, 'ca.pem') };
}

export async function startTestCluster(
  driver: Driver,
  { version, workers = 2, brokers = 1, slots }: Shape,
  https = false,
) {
  // Ahead of the start, which would otherwise leave its chosen ports free for as long as this takes.
  await prepareToolkit(profileOf(version), console.log);
  const archive = profileOf(version).family === YARN ? await containerArchive(version, QUICK_JVM) : undefined;
  const properties = {
    ...(archive ? { ...ON_YARN, ...archive.properties } : ON_CLASSIC),
    ...(slots && roomFor(slots)),
    ...(https && (await withHttps(driver))),
  };
  await driver.up(
    ...['--hadoop', version, '--workers', String(workers), '--brokers', String(brokers)],
    ...Object.entries(properties).flatMap(([name, value]) => ['--set', `${name}=${value}`]),
  );
  await archive?.build(driver);
}
