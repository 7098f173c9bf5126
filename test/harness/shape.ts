import { profileOf } from '../../bridge/hadoop/versions.ts';
import { YARN } from '../../bridge/hadoop/yarn/family.ts';

/** A lost TaskTracker is given up after this long, not after Hadoop's ten minutes. */
export const TRACKER_EXPIRY_MS = 15_000;

export const TEST_CLUSTER = [
  ...['--workers', '2', '--set', `mapred.tasktracker.expiry.interval=${TRACKER_EXPIRY_MS}`],
  // The jobs on Hadoop's own shuffle are too small to repay the optimising compiler.
  ...['--set', 'mapred.child.java.opts=-Xmx200m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC'],
];

const ON_YARN = {
  'yarn.nm.liveness-monitor.expiry-interval-ms': TRACKER_EXPIRY_MS,
  'yarn.am.liveness-monitor.expiry-interval-ms': 2 * TRACKER_EXPIRY_MS,
  // Otherwise an ApplicationMaster calls a dead NodeManager for three minutes, and the ResourceManager does too.
  'yarn.client.nodemanager-connect.max-wait-ms': 1000,
  'yarn.client.nodemanager-connect.retry-interval-ms': 250,
};

/** The flags of `cluster up` for the tests' cluster. */
export function testCluster(version: string): string[] {
  const properties = Object.entries(profileOf(version).family === YARN ? ON_YARN : {});
  return [
    ...TEST_CLUSTER,
    '--hadoop',
    version,
    ...properties.flatMap(([name, value]) => ['--set', `${name}=${value}`]),
  ];
}
