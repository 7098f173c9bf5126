import { join } from 'node:path';
import { currentUser } from '../../bridge/config/connections.ts';
import type { Driver } from './driver.ts';
import { eventually } from './jobs.ts';

const PATTERNS = { properties: '_conf.xml', events: '-*.jhist' };

/** Fetches a file that a job's ApplicationMaster leaves as it ends, and returns the copy's path. */
export async function fetchHistory(driver: Driver, job: string, kind: keyof typeof PATTERNS) {
  const remote = `/tmp/hadoop-yarn/staging/history/done_intermediate/${currentUser()}/${job}${PATTERNS[kind]}`;
  const local = join(driver.home, `${job}.${kind}`);
  await eventually(`${remote} is there`, async () => (await driver.run(['fs', '-get', remote, local])).exitCode === 0);
  return local;
}
