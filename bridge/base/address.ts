import { BridgeError } from './errors.ts';

export interface Address {
  host: string;
  port: number;
}

export function parseAddress(text: string): Address {
  const match = /^\[?([\w.:-]+?)\]?:(\d{1,5})$/.exec(text);
  if (!match || Number(match[2]) > 65535) {
    throw new BridgeError('BAD_CONFIG', `"${text}" is not an address. Write it as host:port.`);
  }
  return { host: match[1], port: Number(match[2]) };
}

export function formatAddress({ host, port }: Address): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}
