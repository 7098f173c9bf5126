import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ExecutionContext } from 'ava';
import { daemonKey } from '../../../bridge/config/keys.ts';
import { loadSettings } from '../../../bridge/config/settings.ts';
import { type ApiParts, serveApi } from '../../../bridge/daemon/api.ts';
import { History } from '../../../bridge/daemon/history.ts';
import type { JobRecord, JournalEntry, ShownStatus } from '../../../bridge/history/job-record.ts';
import { Journal, JournalWriter } from '../../../bridge/history/journal.ts';
import { START } from './records.ts';

/** The operator's. */
const TOKEN = 'right';
export const AS_OPERATOR = { authorization: `Bearer ${TOKEN}` };

export interface Running {
  record: JobRecord;
  shown(): ShownStatus;
}

export function temporaryHome(t: ExecutionContext, jobs: Record<string, JournalEntry[]> = {}): string {
  const home = mkdtempSync(join(tmpdir(), 'mrbridge-dashboard-'));
  t.teardown(() => rmSync(home, { recursive: true }));
  for (const [job, entries] of Object.entries(jobs)) {
    const writer = new JournalWriter(new Journal(home).fileFor(job, START));
    for (const entry of entries) writer.append(entry);
    writer.close();
  }
  return home;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** The daemon's real HTTP side over a real journal. The sessions and readings, which need Kafka, are stood in for. */
export async function serveJobs(
  t: ExecutionContext,
  jobs: Record<string, JournalEntry[]>,
  running: Running[] = [],
  others: Partial<ApiParts> = {},
) {
  const home = temporaryHome(t, jobs);
  const address = `127.0.0.1:${await freePort()}`;
  const settings = loadSettings(home, {
    MRBRIDGE_DAEMON_ADDRESS: address,
    MRBRIDGE_CLUSTER_ID: 'test',
    MRBRIDGE_DAEMON_TOKEN: TOKEN,
  });
  const history = new History(home);
  t.teardown(() => history.close());
  const open = running.map((each) => ({ ...each, live: each.shown, watch: { async refresh() {} } }));
  const sessions = { all: () => open, get: (job: string) => open.find(({ record }) => record.job === job) };
  const parts: ApiParts = {
    settings,
    token: TOKEN,
    key: daemonKey(home),
    history,
    sessions: sessions as unknown as ApiParts['sessions'],
    metrics: { handled: { temporary: 1200, general: 340, persistent: 56 } } as ApiParts['metrics'],
    ready: () => true,
    health: async () => ({ hdfsAnswers: true, stoppedServices: [] }),
    readings: () => ({
      jobSessions: running.length,
      taskSessions: 0,
      tagsQueued: 0,
      pluginConnected: true,
      held: { temporary: 1, general: 2 },
      nodes: [{ host: 'worker1', load: [1.5, 1, 0.25], calls: { absorbed: 9000, brokered: 800, direct: 7 } }],
      hasControlPlane: true,
      workers: 1,
      silentRelays: [],
      silentWorkers: [],
      heldBytes: { running: 0, kept: 0 },
      recentCalls: { absorbed: 9000, brokered: 800, direct: 7, ms: 600_000 },
    }),
    ...others,
  };
  let server = await serveApi(parts);
  t.teardown(() => server.close());
  return {
    home,
    settings,
    url: `http://${address}/`,
    dashboard: `http://${address}/?token=${TOKEN}`,
    stop: () => server.close(),
    async restart() {
      server = await serveApi(parts);
    },
  };
}
