import { getText } from '../../bridge/base/http.ts';
import { sum } from '../../bridge/base/units.ts';
import { pause } from '../../bridge/base/waiting.ts';
import type { Driver } from '../../test/harness/driver.ts';

export interface MasterCalls {
  tracker: number;
  /** Every other call, which is to say the clients'. */
  client: number;
}

/** The JobTracker serves the same snapshot of its metrics for up to a second. */
const SNAPSHOT_MS = 1100;
const TRACKER_METHODS = /^(heartbeat|getTaskCompletionEvents)_num_ops$/;

let lastReadAt = Number.NEGATIVE_INFINITY;

async function total(driver: Driver): Promise<MasterCalls> {
  const query = 'jmx?qry=Hadoop:service=JobTracker,name=RpcDetailedActivity*';
  const { beans } = JSON.parse(
    (await getText(`${driver.service('jobtracker').web}${query}`, { silenceMs: 20_000 })) ?? '',
  );
  lastReadAt = performance.now();
  const counts = Object.entries<number>(beans[0]).filter(([name]) => name.endsWith('_num_ops'));
  const of = (tracker: boolean): number =>
    sum(counts.filter(([name]) => TRACKER_METHODS.test(name) === tracker).map(([, n]) => n));
  return { tracker: of(true), client: of(false) };
}

function snapshotExpiry(): Promise<void> {
  return pause(Math.max(0, lastReadAt + SNAPSHOT_MS - performance.now()));
}

/** The calls that reach the JobTracker during `work`, by its own RPC metrics. */
export async function countMasterCalls(driver: Driver, work: () => Promise<unknown>): Promise<MasterCalls> {
  await snapshotExpiry();
  const before = await total(driver);
  await work();
  await snapshotExpiry();
  const after = await total(driver);
  return { tracker: after.tracker - before.tracker, client: after.client - before.client };
}
