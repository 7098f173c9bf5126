import { bodyText, getText, request } from '../../bridge/base/http.ts';
import { pause, succeeds, until } from '../../bridge/base/waiting.ts';
import { currentUser } from '../../bridge/config/connections.ts';
import type { Driver } from '../../test/harness/driver.ts';
import { processesLike } from '../../test/harness/meter.ts';

const PATIENCE_MS = 120_000;
const POLL_MS = 250;

/**
 * Flags for `cluster up` that take hadoop-conf's quick pace away. Hadoop skips an empty value, so its own default holds.
 * A default that was written out would count as the site's choice, which the bridge leaves alone.
 */
export const DEFAULT_PACE = [
  'yarn.resourcemanager.nodemanagers.heartbeat-interval-ms',
  'yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms',
  'yarn.app.mapreduce.am.admin-command-opts',
  'mapreduce.client.progressmonitor.pollinterval',
  'mapreduce.client.completion.pollinterval',
].flatMap((name) => ['--set', `${name}=`]);

function urlOf(driver: Driver, path: string): URL {
  const url = new URL(`/ws/v1/cluster/${path}`, driver.settings['resourcemanager.url']);
  url.searchParams.set('user.name', currentUser());
  return url;
}

async function ask<T>(driver: Driver, path: string): Promise<T> {
  return JSON.parse((await getText(urlOf(driver, path), { silenceMs: PATIENCE_MS })) ?? '');
}

async function killApplications(driver: Driver): Promise<void> {
  const { apps } = await ask<{ apps?: { app?: { id: string }[] } }>(driver, 'apps?states=ACCEPTED,RUNNING');
  for (const { id } of apps?.app ?? []) {
    const response = await request(urlOf(driver, `apps/${id}/state`), {
      method: 'PUT',
      headers: { 'content-type': 'application/json' },
      body: [Buffer.from(JSON.stringify({ state: 'KILLED' }))],
      silenceMs: PATIENCE_MS,
    });
    const answer = await bodyText(response);
    if (response.statusCode !== 200 && response.statusCode !== 202) throw new Error(`${id} was not killed: ${answer}`);
  }
}

/** An ApplicationMaster outlives its job by 5 s, and a killed container's processes outlive its place in the books. */
export async function untilIdle(driver: Driver): Promise<void> {
  const isIdle = async (): Promise<boolean> => {
    if (processesLike(/\/container_\d/).some(({ command }) => command.includes(`${driver.home}/`))) return false;
    const { clusterMetrics } = await ask<{ clusterMetrics: Record<string, number> }>(driver, 'metrics');
    return clusterMetrics.containersAllocated + clusterMetrics.appsPending === 0;
  };
  if (!(await until(PATIENCE_MS, isIdle, POLL_MS))) throw new Error("the last application's containers have not gone");
}

/** The result of a client's `work`. After `seconds` its application is killed, which ends the client, and there is none. */
export async function unlessOver<T>(driver: Driver, seconds: number, work: Promise<T>): Promise<T | undefined> {
  const ended = new AbortController();
  void succeeds(work).then(() => ended.abort());
  await pause(seconds * 1000, ended.signal);
  if (ended.signal.aborted) return work;
  // The client may not have submitted yet, or may be between two jobs.
  const hasEnded = async (): Promise<boolean> => {
    await killApplications(driver);
    return ended.signal.aborted;
  };
  if (!(await until(PATIENCE_MS, hasEnded, POLL_MS))) throw new Error('a client has outlived its killed application');
  return undefined;
}
