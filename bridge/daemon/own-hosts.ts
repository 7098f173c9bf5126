import { lookupService } from 'node:dns/promises';
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { BridgeError } from '../base/errors.ts';
import type { Settings } from '../config/schema.ts';

function hostIn(address: string): string {
  const url = address.includes('//') ? address : `http://${address}`;
  return URL.canParse(url) ? new URL(url).hostname.replace(/^\[|\]$|\.$/g, '') : '';
}

/** Refuses a request for a name that is not the daemon's: a page elsewhere may have had its own name pointed here. */
export function hostCheck(settings: Settings): (request: Pick<IncomingMessage, 'headers' | 'socket'>) => Promise<void> {
  const named = [settings['daemon.address'], settings.jobtracker, ...settings['resourcemanager.url'].split(',')];
  const own = new Set(['localhost', hostname(), ...named, ...settings['daemon.hosts'].split(/[\s,;]+/)].map(hostIn));
  own.delete('');
  const reverseNames = new Map<string, Promise<string | undefined>>();
  return async ({ headers, socket: { localAddress = '' } }) => {
    const host = hostIn(headers.host ?? '');
    if (own.has(host) || isIP(host)) return;
    const reverseName =
      reverseNames.get(localAddress) ??
      lookupService(localAddress, 0).then(
        (service) => hostIn(service.hostname),
        () => undefined,
      );
    reverseNames.set(localAddress, reverseName);
    if (host === (await reverseName)) return;
    const next = 'Use its IP address, or add the name to mrbridge.daemon.hosts.';
    throw new BridgeError('REFUSED', `The daemon does not go by the name "${host}". ${next}`);
  };
}
