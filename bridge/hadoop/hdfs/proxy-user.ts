import { bodyText } from '../../base/http.ts';
import { type WebLogin, withParameter } from '../web-login.ts';
import { deniesAccess, faultIn } from './faults.ts';

/** A ticket names its holder, so under HADOOP_PROXY_USER each request must say whom it is for. */
export function asProxied(proxied: () => Promise<string | undefined>, login: WebLogin): WebLogin {
  return async (url, options) => {
    const user = await proxied();
    return login(user && !url.searchParams.has('doas') ? withParameter(url, 'doas', user) : url, options);
  };
}

/** Tries its own rights first, which do for HDFS's superuser, and then as a proxy for `user`. */
export function onBehalfOf(user: string, login: WebLogin): WebLogin {
  return async (url, options) => {
    const response = await login(url, options);
    if (response.statusCode !== 403) return response;
    // A standby and a NameNode in safe mode answer with this status too.
    const text = await bodyText(response);
    if (!deniesAccess(text)) throw faultIn(response, text);
    return login(withParameter(url, 'doas', user), options);
  };
}
