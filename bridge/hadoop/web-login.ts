import type { IncomingMessage } from 'node:http';
import { BridgeError } from '../base/errors.ts';
import { request, type Send } from '../base/http.ts';
import type { Helper } from './client/helper.ts';

/** Makes a request to one of Hadoop's web servers, and tells it who is asking. */
export type WebLogin = Send;

export function withParameter(url: URL, name: string, value: string): URL {
  const copy = new URL(url);
  copy.searchParams.set(name, value);
  return copy;
}

export function wantsKerberos({ statusCode, headers }: IncomingMessage): boolean {
  return statusCode === 401 && /negotiate/i.test(headers['www-authenticate'] ?? '');
}

/** Hadoop's simple authentication, which takes the caller's word. */
export function loginByName(user: string): WebLogin {
  return (url, options) => request(withParameter(url, 'user.name', user), options);
}

/** SPNEGO, where a server asks for it: many a site with Kerberos leaves YARN's pages on simple authentication. */
export function loginByKerberos(helper: Helper, user: () => Promise<string>): WebLogin {
  /** By origin. A server's cookie spares the JVM for hours. */
  const cookies = new Map<string, string>();
  return async (url, options) => {
    const send = (proof: object): Promise<IncomingMessage> =>
      request(url, { ...options, headers: { ...options.headers, ...proof } });
    const cookie = cookies.get(url.origin);
    const first = await (cookie ? send({ cookie }) : loginByName(await user())(url, options));
    if (!wantsKerberos(first)) return first;
    first.resume();
    const response = await send({
      authorization: `Negotiate ${await helper.ask('negotiate', { about: url.hostname })}`,
    });
    const given = response.headers['set-cookie']?.findLast((each) => /^hadoop\.auth=[^;]/.test(each));
    if (given) cookies.set(url.origin, given.split(';')[0]);
    if (response.statusCode !== 401) return response;
    response.resume();
    const next = "Check this machine's clock, and that the site files call the server by the name in its principal.";
    throw new BridgeError('REFUSED', `${url.host} has not taken the Kerberos ticket. ${next}`);
  };
}
