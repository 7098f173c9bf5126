import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { hostname, loadavg } from 'node:os';
import * as z from 'zod/mini';
import { parseAddress } from '../base/address.ts';
import { BridgeError, type ErrorCode, messageOf } from '../base/errors.ts';
import { packagePath } from '../base/paths.ts';
import { MIB } from '../base/units.ts';
import { pause } from '../base/waiting.ts';
import { storagePlaces } from '../config/connections.ts';
import type { Settings } from '../config/schema.ts';
import { JOB_ID } from '../hadoop/ids.ts';
import { analyse } from '../history/analysis.ts';
import { type Journal, readRecord } from '../history/journal.ts';
import { type JobView, type Overview, type Readings, summaryOf } from '../history/views.ts';
import { SHUFFLE_ID } from '../shuffle/messages.ts';
import type { JobSession } from './job-session.ts';
import type { Metrics } from './metrics.ts';
import { hostCheck } from './own-hosts.ts';
import { bearsToken, withoutUserData } from './privacy.ts';
import type { Sessions } from './sessions.ts';

export interface ApiParts {
  settings: Settings;
  /** What a request must bear to be shown jobs' data. */
  token: string;
  sessions: Sessions;
  journal: Journal;
  metrics: Metrics;
  readings(): Readings;
  ready(): boolean;
  /** Whether the jobs in the journal have been picked up. */
  resumed(): boolean;
}

type Handler = (request: IncomingMessage, response: ServerResponse, job: string) => unknown;

const MAX_BODY_BYTES = MIB;
const LISTED_JOBS = 50;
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

const count = z.int().check(z.gte(0), z.lte(1_000_000));
const text = z.string().check(z.maxLength(4096));
const Registration = z.object({
  facts: z.object({
    job: z.string().check(z.regex(JOB_ID)),
    name: text,
    user: text,
    maps: count,
    reducers: count,
    shuffle: text,
  }),
  run: z.optional(
    z.object({
      ...{
        id: z.string().check(z.regex(SHUFFLE_ID)),
        user: text,
        openedAt: z.number(),
        mode: z.enum(['auto', 'push', 'pull']),
      },
      ...{ topic: text, ownsTopic: z.boolean(), logStart: z.number(), directory: text },
      ...{ lanes: count, reducers: count, buckets: count },
      keep: z.optional(z.object({ failedMs: z.number(), succeededMs: z.number(), budgetBytes: z.number() })),
    }),
  ),
});
const Ending = z.object({ diagnosis: z.optional(z.string()) });

/** Only JSON is taken, which a page on another site cannot send without the leave that it never gets. */
async function readBody<T>(request: IncomingMessage, type: z.ZodMiniType<T>): Promise<T> {
  if (request.headers['content-type'] !== 'application/json')
    throw new BridgeError('BAD_FORMAT', 'Send application/json.');
  if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES)) {
    throw new BridgeError('LIMIT_EXCEEDED', `Send a Content-Length of at most ${MAX_BODY_BYTES}.`);
  }
  try {
    return type.parse(JSON.parse(Buffer.concat(await request.toArray()).toString()));
  } catch (error) {
    throw new BridgeError('BAD_FORMAT', `The body is not what this route takes: ${messageOf(error)}`);
  }
}

/** One line of JSON at each change, and one every few seconds as a sign of life. */
async function streamLive(session: JobSession, response: ServerResponse): Promise<void> {
  response.writeHead(200, { 'content-type': 'application/x-ndjson' });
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

function routesOf({ settings, token, sessions, journal, metrics, readings, ready }: ApiParts): Record<string, Handler> {
  const viewOf = (job: string, request: IncomingMessage): JobView => {
    const session = sessions.get(job);
    const file = session ? undefined : journal.find(job);
    const whole = session?.record ?? (file && readRecord(file));
    if (!whole) throw new BridgeError('NOT_FOUND', `There is no ${job} in the journal.`);
    const record = bearsToken(request, token) ? whole : withoutUserData(whole);
    return { record, live: session?.shown(), analysis: analyse(record, Date.now()) };
  };
  // An ended job's file does not change, so each is read once.
  let summaries = new Map<string, Overview['jobs'][number]>();
  const overview = (): Overview => {
    const files = journal
      .files()
      .slice(0, LISTED_JOBS)
      .filter(({ job, startedAt }) => sessions.get(job)?.record.startedAt !== startedAt);
    summaries = new Map(
      files.flatMap((file) => {
        try {
          return [[file.path, summaries.get(file.path) ?? summaryOf(readRecord(file))] as const];
        } catch {
          // The daemon's log names such a file at each start, and the job's own route says what is wrong with it.
          return [];
        }
      }),
    );
    const jobs = [
      ...sessions.all().map((session) => summaryOf(session.record, session.shown())),
      ...summaries.values(),
    ];
    const master = { host: hostname(), load: loadavg() };
    return { cluster: settings['cluster.id'], ready: ready(), ...readings(), handled: metrics.handled, master, jobs };
  };
  return {
    'GET /healthz': () => ({ alive: true }),
    'GET /readyz': (_, response) => {
      response.statusCode = ready() ? 200 : 503;
      return { ready: ready() };
    },
    'GET /metrics': async (_, response) => {
      response.setHeader('content-type', metrics.registry.contentType).end(await metrics.registry.metrics());
    },
    'GET /api/v1/overview': overview,
    'GET /api/v1/jobs/:job': (request, _response, job) => viewOf(job, request),
    'GET /api/v1/jobs/:job/live': (_, response, job) => {
      const session = sessions.get(job);
      if (!session) throw new BridgeError('NOT_FOUND', `${job} is not running.`);
      return streamLive(session, response);
    },
    'POST /api/v1/jobs': async (request) => {
      const { facts, run } = await readBody(request, Registration);
      if (request.headers['mrbridge-cluster'] !== settings['cluster.id']) {
        throw new BridgeError('REFUSED', `This daemon serves the cluster ${settings['cluster.id']}.`);
      }
      await sessions.register(facts, run);
      return {};
    },
    'POST /api/v1/jobs/:job/end': async (request, _, job) => {
      const { diagnosis } = await readBody(request, Ending);
      if (diagnosis) sessions.noteDiagnosis(job, diagnosis);
      // The master is asked: a client's word is not enough to remove a job's data.
      const session = sessions.get(job);
      if (session) await sessions.check(session);
      return { cleaned: viewOf(job, request).record.cleaned, places: storagePlaces(settings) };
    },
  };
}

/** The daemon's HTTP side: the dashboard, its data, the clients' routes, metrics and health. */
export async function serveApi(parts: ApiParts): Promise<{ close(): void }> {
  const { host, port } = parseAddress(parts.settings['daemon.address']);
  const routes = routesOf(parts);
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
    const handler = routes[`${request.method} ${job ? path.replace(job, ':job') : path}`];
    if (!handler) throw new BridgeError('NOT_FOUND', 'There is no such route.');
    // A job that registered before its journal was read would get a second one.
    if (request.method === 'POST' && !parts.resumed())
      throw new BridgeError('UNREACHABLE', 'The daemon is starting. Try again in a moment.');
    return handler(request, response, job);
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
  server.maxConnections = 2048;
  await once(server.listen(port, host), 'listening');
  return {
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
