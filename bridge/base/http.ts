import http from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { defaultSecureContext } from './trust.ts';

export interface RequestOptions {
  method?: string;
  headers?: http.OutgoingHttpHeaders;
  body?: readonly Buffer[];
  /** The request fails when the server is silent for this long. */
  silenceMs: number;
  signal?: AbortSignal;
  /** Gives a connection that is open already. */
  createConnection?(): Socket;
}

export type Send = (url: URL, options: RequestOptions) => Promise<http.IncomingMessage>;

/** A plain HTTP request. The built-in fetch takes longer to load than a small job's whole shuffle. */
export function request(
  url: URL | string,
  { body = [], silenceMs, ...options }: RequestOptions,
): Promise<http.IncomingMessage> {
  const target = new URL(url);
  const headers = { ...options.headers, 'content-length': body.reduce((total, part) => total + part.length, 0) };
  return new Promise((resolve, reject) => {
    const [client, trust] = target.protocol === 'https:' ? [https, { secureContext: defaultSecureContext() }] : [http];
    const outgoing = client.request(target, { ...options, ...trust, headers, timeout: silenceMs }, resolve);
    // Only an agent would put the timeout on the socket.
    if (options.createConnection) outgoing.setTimeout(silenceMs);
    outgoing.on('error', reject).on('timeout', () => outgoing.destroy(new Error(`${target.host} did not answer`)));
    for (const part of body) outgoing.write(part);
    outgoing.end();
  });
}

export async function bodyText(response: http.IncomingMessage): Promise<string> {
  return Buffer.concat(await response.toArray()).toString();
}

/** The body of a successful GET; undefined if the server says that there is no such thing. */
export async function getText(
  url: URL | string,
  { silenceMs = 5000, headers, send = request }: Partial<RequestOptions> & { send?: Send } = {},
): Promise<string | undefined> {
  const response = await send(new URL(url), { silenceMs, headers: { accept: 'application/json, */*', ...headers } });
  const text = await bodyText(response);
  if (response.statusCode === 200) return text;
  if (response.statusCode === 404 || response.statusCode === 410) return undefined;
  throw new Error(`${url} answered with status ${response.statusCode}`);
}
