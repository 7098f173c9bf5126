// Which HDFS holds the bridge's folder. It need not be the default file system.

import { BridgeError } from '../../base/errors.ts';
import { lookupIn, type Properties } from './properties.ts';
import type { Lookup } from './site-addresses.ts';

export interface HdfsPlace {
  /** hdfs://NAME-SERVICE or hdfs://HOST:PORT. */
  uri: string;
  /** As that file system knows it, not as a mount table does. */
  directory: string;
}

/** Hadoop 1 takes host:port alone for HDFS. */
const HDFS = /^(?:hdfs:\/\/([^/]+)|([^/]+:\d+))(\/.*)?$/;

export function defaultFileSystem(get: Lookup): string {
  return get('fs.defaultFS', 'fs.default.name') ?? 'file:///';
}

function placeOf(url: string | undefined): HdfsPlace | undefined {
  const [, named, bare, path = ''] = HDFS.exec(url ?? '') ?? [];
  return (named ?? bare) ? { uri: `hdfs://${named ?? bare}`, directory: path.replace(/\/+$/, '') } : undefined;
}

/** The targets of a ViewFs client's links by their paths, with that of its fallback under the empty one. */
function mountsIn(properties: Properties, get: Lookup): Map<string, string> {
  const [, scheme, table] = /^(\w+):(?:\/\/([^/:]*))?/.exec(defaultFileSystem(get)) ?? [];
  if (scheme !== 'viewfs' && !get(`fs.${scheme}.impl`)?.includes('.View')) return new Map();
  const prefix = `fs.viewfs.mounttable.${table || (get('fs.viewfs.mounttable.default.name.key') ?? 'default')}.link`;
  const mounts = Object.keys(properties).flatMap((name): [string, string][] => {
    const link = name.startsWith(prefix) && /^(?:Fallback|MergeSlash|\.(\/.*?)\/*)$/.exec(name.slice(prefix.length));
    return link ? [[link[1] ?? '', get(name) ?? '']] : [];
  });
  return new Map(mounts);
}

function resolve(directory: string, mounts: Map<string, string>): HdfsPlace | undefined {
  const [link] = [...mounts.keys()]
    .filter((path) => `${directory}/`.startsWith(`${path}/`))
    .sort((a, b) => b.length - a.length);
  const target = placeOf(mounts.get(link));
  return target && { uri: target.uri, directory: target.directory + directory.slice(link.length) };
}

/** Every HDFS that the site files name, the likeliest to be the cluster's own first. */
function* candidates(get: Lookup, mounts: Map<string, string>): Generator<string | undefined> {
  yield* mounts.size > 0 ? mounts.values() : [defaultFileSystem(get)];
  const own = get('dfs.namenode.rpc-address') ?? get('dfs.internal.nameservices', 'dfs.nameservices');
  yield own && `hdfs://${own.split(/[\s,]/)[0]}`;
}

/** `directory` is where a client is to see the folder. `given` is the user's own choice, with or without a path. */
export function chooseHdfs(properties: Properties, directory: string, given?: string): HdfsPlace {
  if (given) {
    const place = placeOf(given);
    if (place) return { uri: place.uri, directory: place.directory || directory };
    throw new BridgeError('BAD_CONFIG', `--hdfs cannot be "${given}". Write hdfs://NAME or hdfs://NAME/FOLDER.`);
  }
  const get = lookupIn(properties);
  const mounts = mountsIn(properties, get);
  const mounted = resolve(directory, mounts);
  if (mounted) return mounted;
  for (const url of candidates(get, mounts)) {
    const place = placeOf(url);
    if (place) return { uri: place.uri, directory };
  }
  const what = `The default file system is ${defaultFileSystem(get)}, and the site files name no HDFS. mrbridge needs one folder there.`;
  const next = "Give --conf the directory that the cluster's own clients use, or name it with --hdfs hdfs://HOST:PORT.";
  throw new BridgeError('UNSUPPORTED', `${what} ${next}`);
}
