import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { hostname, loadavg } from 'node:os';
import { parseAddress } from '../base/address.ts';
import { SecretKey } from '../base/encryption.ts';
import { BridgeError, type ErrorCode, messageOf } from '../base/errors.ts';
import type { KeyPair } from '../base/key-pair.ts';
import { packagePath } from '../base/paths.ts';
import { acceptTunnels } from '../base/tunnel.ts';
import { pause, withDeadline } from '../base/waiting.ts';
import { storagePlaces } from '../config/connections.ts';
import type { Settings } from '../config/schema.ts';
import type { JobPage, JobQuery } from '../history/search.ts';
import { type Health, type Overview, ownedSummaryOf, type Readings } from '../history/views.ts';
import type { Admission } from './admission.ts';
import { type Caller, Callers, hasRights } from './callers.ts';
import type { History } from './history.ts';
import type { JobSession } from './job-session.ts';
import type { Metrics } from './metrics.ts';
import { hostCheck } from './own-hosts.ts';
import { viewJson } from './privacy.ts';
import { ClientReport, Ending, LISTED_JOBS, parametersOf, Registration, readBody, readQuery } from './requests.ts';
import type { Sessions } from './sessions.ts';

export interface ApiParts {
  settings: Settings;
  /** The operator's. */
  token: string;
  key: KeyPair;
  admission: Admission;
  sessions: Sessions;
  history: History;
  metrics: Metrics;
  readings(): Readings;
  health(): Promise<Health>;
  ready(): boolean;
  /** Whether the jobs in the journal have been picked up. */
  resumed(): boolean;
}

interface Exchange extends ApiParts {
  callers: Callers;
  request: IncomingMessage;
  response: ServerResponse;
  /** The one that the path names, if any. */
  job: string;
  caller: Caller;
}

/** A larger job's record takes too long to analyse and write out beside the heartbeats. */
const SMALL_JOB_TASKS = 1000;
/** How long a request waits for a job's counters, and one that names `fresh` for an ended job's last report. */
const FRESH_MS = 4000;
const SETTLED_MS = 60_000;
const LIVE_GAP_MS = 25;
const STATUS: Partial<Record<ErrorCode, number>> = {
  BAD_FORMAT: 400,
  REFUSED: 403,
  NOT_FOUND: 404,
  LIMIT_EXCEEDED: 413,
  UNREACHABLE: 503,
};
const ASSETS: Record<string, [file: string, type: string]> = {
  '/': ['index.html', 'text/html; charset=utf-8'],
  '/dashboard.js': ['dashboard.js', 'text/javascript; charset=utf-8'],
  '/dashboard.css': ['dashboard.css', 'text/css; charset=utf-8'],
};

/** One line of JSON at each change, and one every few seconds as a sign of life. */
async function streamLive(session: JobSession, { response, caller }: Exchange): Promise<void> {
  response.writeHead(200, { 'content-type': 'application/x-ndjson' });
  // A client that hangs up before the end has died.
  response.on('close', () => {
    if (session.record.state === 'running' && hasRights(caller, session.record)) session.watch.hasClient = false;
  });
  for (let sent = ''; !response.destroyed; ) {
    const status = session.live();
    sent = JSON.stringify(status);
    if (!response.writableNeedDrain) response.write(`${sent}\n`);
    if (status.ended) break;
    await pause(LIVE_GAP_MS);
    if (JSON.stringify(session.live()) === sent) await session.changed.wait(2000);
  }
  response.end();
}

function assertRights(caller: Caller, job: string, record: { owner?: string } | undefined): void {
  if (!hasRights(caller, record ?? {})) throw new BridgeError('REFUSED', `Only the client of ${job} may report on it.`);
}

function sessionOf({ sessions, job }: Exchange): JobSession {
  const session = sessions.get(job);
  if (session) return session;
  throw new BridgeError('NOT_FOUND', `${job} is not running.`);
}

async function viewJob({ request, response, job, caller, sessions, history }: Exchange): Promise<void> {
  const fresh = parametersOf(request).get('fresh');
  const watch = sessions.get(job)?.watch;
  const refreshing = fresh === 'no' && !sessions.get(job)?.live().ended ? undefined : watch?.refresh();
  if (fresh !== 'soon')
    await withDeadline(fresh ? SETTLED_MS : FRESH_MS, undefined, async () => refreshing).catch(() => {});
  const session = sessions.get(job);
  const now = session && { live: session.shown(), counters: session.record.counters };
  const json =
    session && session.record.maps + session.record.reducers <= SMALL_JOB_TASKS
      ? viewJson(session.record, now?.live, caller)
      : await history.call('view', job, caller, now);
  response.setHeader('content-type', 'application/json').end(json);
}

function search({ sessions, history, caller }: Exchange, query: JobQuery): Promise<JobPage> {
  const open = sessions.all().map((session) => ownedSummaryOf(session.record, session.shown()));
  return history.call('search', query, open, caller);
}

async function overview(exchange: Exchange): Promise<Overview> {
  const { request, settings, sessions, metrics, readings, ready } = exchange;
  const health = await exchange.health();
  const limit = LISTED_JOBS + sessions.all().length;
  const page = parametersOf(request).get('jobs') === 'no' ? undefined : await search(exchange, { limit });
  // However old they are, all that run are listed.
  const old = page?.older ? (await search(exchange, { limit, state: 'running', before: page.older })).jobs : [];
  const master = { host: hostname(), load: loadavg() };
  const jobs = [...(page?.jobs ?? []), ...old];
  return {
    cluster: settings['cluster.id'],
    ready: ready(),
    ...health,
    ...readings(),
    handled: metrics.handled,
    master,
    jobs,
  };
}

async function registerJob({ request, caller, settings, admission, sessions }: Exchange): Promise<object> {
  const { facts, shuffle, key, description, detached } = await readBody(request, Registration);
  if (request.headers['mrbridge-cluster'] !== settings['cluster.id']) {
    throw new BridgeError('REFUSED', `This daemon serves the cluster ${settings['cluster.id']}.`);
  }
  if (!(await admission.admits(caller, facts))) return { wantsProof: true };
  const session = await sessions.register(facts, shuffle);
  if (caller.key && !session.record.owner) session.note({ type: 'owner', at: Date.now(), owner: caller.key });
  assertRights(caller, facts.job, session.record);
  if (key && shuffle?.id === session.record.run?.id) session.unlock(new SecretKey(key));
  session.watch.hasClient = !detached;
  if (description) session.noteDescription(description);
  return {};
}

async function takeReport(exchange: Exchange): Promise<object> {
  const report = await readBody(exchange.request, ClientReport);
  const { watch, record } = sessionOf(exchange);
  assertRights(exchange.caller, exchange.job, record);
  watch.hasClient = true;
  watch.take(report);
  return {};
}

async function endJob({ request, job, caller, settings, sessions }: Exchange): Promise<object> {
  const { diagnosis } = await readBody(request, Ending);
  assertRights(caller, job, sessions.recent(job));
  if (diagnosis) sessions.noteDiagnosis(job, diagnosis);
  // The master is asked: a client's word is not enough to remove a job's data.
  const session = sessions.get(job);
  if (session) await sessions.check(session);
  return { cleaned: sessions.recent(job)?.cleaned ?? false, places: storagePlaces(settings) };
}

const ROUTES: Record<string, (exchange: Exchange) => unknown> = {
  'GET /healthz': () => ({ alive: true }),
  'GET /readyz': ({ response, ready }) => {
    response.statusCode = ready() ? 200 : 503;
    return { ready: ready() };
  },
  'GET /metrics': async ({ response, metrics }) => {
    response.setHeader('content-type', metrics.registry.contentType).end(await metrics.registry.metrics());
  },
  'GET /api/v1/overview': overview,
  'GET /api/v1/token': ({ callers, caller }) => ({ token: callers.tokenFor(caller) }),
  'GET /api/v1/jobs': (exchange) => search(exchange, readQuery(exchange.request)),
  'GET /api/v1/jobs/:job': viewJob,
  'GET /api/v1/jobs/:job/live': (exchange) => streamLive(sessionOf(exchange), exchange),
  'POST /api/v1/jobs': registerJob,
  'POST /api/v1/jobs/:job/report': takeReport,
  'POST /api/v1/jobs/:job/end': endJob,
};

/** The daemon's HTTP side: the dashboard, its data, the clients' routes, metrics and health. */
export async function serveApi(parts: ApiParts): Promise<{ close(): void }> {
  const { host, port } = parseAddress(parts.settings['daemon.address']);
  const callers = new Callers(parts.token);
  const assertOwnHost = hostCheck(parts.settings);
  const respond = async (request: IncomingMessage, response: ServerResponse): Promise<unknown> => {
    await assertOwnHost(request);
    const path = (request.url ?? '').split('?', 1)[0];
    if (request.method === 'GET' && Object.hasOwn(ASSETS, path)) {
      const [file, type] = ASSETS[path];
      response.setHeader('content-type', type).end(readFileSync(packagePath('dist', 'dashboard', file)));
      return undefined;
    }
    const job = /job_\d+_\d+/.exec(path)?.[0] ?? '';
    const handler = ROUTES[`${request.method} ${job ? path.replace(job, ':job') : path}`];
    if (!handler) throw new BridgeError('NOT_FOUND', 'There is no such route.');
    // A job that registered before its journal was read would get a second one.
    if (request.method === 'POST' && !parts.resumed())
      throw new BridgeError('UNREACHABLE', 'The daemon is starting. Try again in a moment.');
    const caller = callers.identify(request.headers.authorization, keyOf(request.socket));
    return handler({ ...parts, callers, request, response, job, caller });
  };
  const server = createServer({ noDelay: true, requestTimeout: 30_000 }, async (request, response) => {
    response.setHeader('content-security-policy', "default-src 'self'; frame-ancestors 'none'");
    response.setHeader('x-content-type-options', 'nosniff').setHeader('cache-control', 'no-store');
    const body = await respond(request, response).catch((error) => {
      response.statusCode = (error instanceof BridgeError && STATUS[error.code]) || 500;
      response.shouldKeepAlive = false;
      return { error: messageOf(error) };
    });
    if (!response.headersSent) response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
    else response.end();
  });
  const keyOf = acceptTunnels(server, parts.key);
  server.maxConnections = 2048;
  await once(server.listen(port, host), 'listening');
  return {
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
