import { BridgeError } from '../../base/errors.ts';

/** The value of the first of these property names that the site files have. */
export type Lookup = (...spellings: string[]) => string | undefined;

export interface SiteAddresses {
  /** A URL without a path. Under HA it is a list with commas, and so is `master`. */
  nameNodeWeb: string;
  /** The JobTracker's IPC address, or the ResourceManager's URL. */
  master: string;
  /** The history server's URL. */
  history?: string;
  /** The JobTracker's scheduler class, if the site files name one. */
  scheduler?: string;
}

export const ANY_HOST = '0.0.0.0';
export const NAME_NODE_PORT = 8020;

/** Hadoop takes an address with or without a scheme, and with or without a port. */
export function addressOf(text: string, defaultPort: number, hostForAny = ANY_HOST): string {
  const match = /^(?:\w+:\/\/)?([\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?\/?$/i.exec(text);
  if (!match) throw new BridgeError('BAD_CONFIG', `"${text}" in the site files is not an address. Write host:port.`);
  return `${match[1] === ANY_HOST ? hostForAny : match[1]}:${match[2] ?? defaultPort}`;
}

export function hostOf(address: string): string {
  return address.replace(/:\d+$/, '');
}

/** What HA adds to the names of each server's properties. */
export function suffixes(ids: string | undefined, prefix: string): string[] | undefined {
  return ids?.match(/[^\s,]+/g)?.map((id) => `${prefix}.${id}`);
}

/** The same for each NameNode of a name service, with HA or without. */
export function membersOf(get: Lookup, service: string): string[] {
  return suffixes(get(`dfs.ha.namenodes.${service}`), `.${service}`) ?? [`.${service}`];
}
