import type { IncomingMessage } from 'node:http';
import { type RequestOptions, request } from '../../base/http.ts';

/** A request to FileServer.java, which writes and reads files with Hadoop's own client. */
export type OwnClient = (
  query: Record<string, string | number>,
  options?: Pick<RequestOptions, 'method' | 'body' | 'signal'>,
) => Promise<IncomingMessage>;

/** Hadoop's client waits a minute for a DataNode before it tries the next, and would start over if it were cut short. */
const SILENCE_MS = 180_000;

/** `access` is what the JVM has given: SECRET@HOST:PORT. Paths are in the file `system`, or else in the default one. */
export function ownClientAt(access: string, system = ''): OwnClient {
  const [secret, address] = access.split('@');
  return (query, options) => {
    const url = new URL(`http://${address}`);
    for (const [name, value] of Object.entries({ ...query, system })) url.searchParams.set(name, String(value));
    return request(url, { ...options, silenceMs: SILENCE_MS, headers: { authorization: `Bearer ${secret}` } });
  };
}
