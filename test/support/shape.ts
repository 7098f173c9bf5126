/** A lost TaskTracker is given up after this long, not after Hadoop's ten minutes. */
export const TRACKER_EXPIRY_MS = 15_000;

export const TEST_CLUSTER = ['--workers', '2', '--set', `mapred.tasktracker.expiry.interval=${TRACKER_EXPIRY_MS}`];
