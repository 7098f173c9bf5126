import { YARN } from '../../bridge/hadoop/yarn/family.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';

/** A lost TaskTracker is given up after this long, not after Hadoop's ten minutes. */
export const TRACKER_EXPIRY_MS = 15_000;

export const TEST_CLUSTER = [
  ...['--workers', '2', '--set', `mapred.tasktracker.expiry.interval=${TRACKER_EXPIRY_MS}`],
  // The jobs on Hadoop's own shuffle are too small to repay the optimising compiler.
  ...['--set', 'mapred.child.java.opts=-Xmx200m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC'],
];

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

/** The flags of `cluster up` for the tests' cluster. */
export function testCluster(version: string, more: Record<string, number> = {}): string[] {
  const properties = Object.entries({ ...(profileOf(version).family === YARN && ON_YARN), ...more });
  return [
    ...TEST_CLUSTER,
    '--hadoop',
    version,
    ...properties.flatMap(([name, value]) => ['--set', `${name}=${value}`]),
  ];
}
