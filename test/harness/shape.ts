/** A lost TaskTracker is given up after this long, not after Hadoop's ten minutes. */
export const TRACKER_EXPIRY_MS = 15_000;

export const TEST_CLUSTER = [
  ...['--workers', '2', '--set', `mapred.tasktracker.expiry.interval=${TRACKER_EXPIRY_MS}`],
  // The jobs on Hadoop's own shuffle are too small to repay the optimising compiler.
  ...['--set', 'mapred.child.java.opts=-Xmx200m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC'],
];
