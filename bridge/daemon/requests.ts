// What the daemon's routes take.

import type { IncomingMessage } from 'node:http';
import * as z from 'zod/mini';
import { BridgeError, messageOf } from '../base/errors.ts';
import { MIB } from '../base/units.ts';
import { boundedCount as count, JobDescription, boundedText as text } from '../diagnosis/description.ts';
import { JOB_ID } from '../hadoop/ids.ts';
import { JOB_STATES, type JobQuery, MAX_PAGE } from '../history/search.ts';
import type { Obstacle } from '../job/obstacle.ts';
import { SHUFFLE_ID } from '../shuffle/messages.ts';

const MAX_BODY_BYTES = MIB;
const MAX_SEARCH_LENGTH = 200;
export const LISTED_JOBS = 50;

export const Registration = z.object({
  facts: z.object({
    job: z.string().check(z.regex(JOB_ID)),
    name: text,
    workflow: z.optional(text),
    user: text,
    maps: count,
    reducers: count,
    splits: z.optional(count),
    reduceTasks: z.optional(count),
    shuffle: text,
  }),
  description: z.optional(JobDescription),
  /** Its client is not going to follow it. */
  detached: z.optional(z.boolean()),
  /** Its shuffle's, in base64. */
  key: z.optional(z.string().check(z.regex(/^[\w+/]{43}=$/))),
  shuffle: z.optional(
    z.object({
      id: z.string().check(z.regex(SHUFFLE_ID)),
      user: text,
      openedAt: z.number(),
      mode: z.enum(['auto', 'push', 'pull']),
      topic: text,
      ownsTopic: z.boolean(),
      logStart: z.number(),
      directory: text,
      lanes: count,
      reducers: count,
      buckets: count,
      token: z.optional(text),
      keep: z.optional(z.object({ failedMs: z.number(), succeededMs: z.number(), budgetBytes: z.number() })),
    }),
  ),
});
const someText = z.optional(z.string());
const end = z.enum(['succeeded', 'failed', 'killed']);
const CodeAndFields = z.catchall(z.object({ code: text }), z.union([z.string(), z.number()]));
export const ClientReport = z.object({
  progress: z.optional(z.object({ map: z.number(), reduce: z.number(), reducing: z._default(z.number(), 0) })),
  attempts: z.optional(z.array(z.object({ attempt: text, host: text, state: end, ms: z.number() }))),
  failure: z.optional(
    z.object({
      cause: z.string(),
      nextStep: z.string(),
      attempt: someText,
      member: someText,
      command: someText,
      host: someText,
      input: someText,
      stderr: someText,
      details: someText,
      lastKey: someText,
      replay: someText,
      line: z.optional(z.number()),
      record: z.optional(z.number()),
      recordsIn: z.optional(z.number()),
      recordsOut: z.optional(z.number()),
      obstacle: z.optional(z.custom<Obstacle>((value) => CodeAndFields.safeParse(value).success)),
      split: z.optional(z.object({ start: z.number(), length: z.number() })),
      combined: z.optional(z.object({ count: z.number(), first: z.string(), last: z.string() })),
    }),
  ),
  counters: z.optional(
    z.record(z.string(), z.record(z.string(), z.union([z.int(), z.string().check(z.regex(/^-?\d{1,19}$/))]))),
  ),
  end: z.optional(end),
});
export const Ending = z.object({ diagnosis: z.optional(z.string()) });

/** Requiring JSON forces a page of another site into a CORS preflight, which is never granted. */
export async function readBody<T>(request: IncomingMessage, type: z.ZodMiniType<T>): Promise<T> {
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

export function parametersOf({ url = '' }: IncomingMessage): URLSearchParams {
  return new URLSearchParams(url.replace(/^[^?]*/, ''));
}

export function readQuery(request: IncomingMessage): JobQuery {
  const {
    state,
    user,
    name,
    workflow,
    q: text,
    before,
    limit = LISTED_JOBS,
  } = Object.fromEntries(parametersOf(request));
  if (state && !JOB_STATES.some((known) => known === state))
    throw new BridgeError('BAD_FORMAT', `There is no state "${state}". Use one of ${JOB_STATES.join(', ')}.`);
  if (!/^[1-9]\d*$/.test(String(limit)) || Number(limit) > MAX_PAGE)
    throw new BridgeError('BAD_FORMAT', `The limit cannot be "${limit}". Use a whole number from 1 to ${MAX_PAGE}.`);
  if ([name, workflow, text].some((given) => given?.length > MAX_SEARCH_LENGTH))
    throw new BridgeError('LIMIT_EXCEEDED', `Search for at most ${MAX_SEARCH_LENGTH} characters.`);
  return { state, user, name, workflow, text, before, limit: Number(limit) };
}
