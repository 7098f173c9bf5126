import { promisify } from 'node:util';
import { BridgeError, messageOf } from '../../base/errors.ts';
import { authorities } from '../../base/trust.ts';
import type { WebHdfs } from './webhdfs.ts';

export interface DirectoryEntry {
  name: string;
  owner: string;
  modified: number;
  bytes: number;
}

interface Status {
  pathSuffix?: string;
  localName?: string;
  length?: number;
  len?: number;
  owner: string;
  modificationTime: number;
}

interface Listing {
  FileStatuses?: { FileStatus: Status[] };
  /** The dialect of 0.20.205. */
  HdfsFileStatus?: Status[];
}

/** Makes a directory, and its parents, in which every user may create a folder. `mode` is in octal digits. */
export async function ensureSharedDirectory(hdfs: WebHdfs, path: string, mode: string): Promise<void> {
  if (await hdfs.query(path, 'GETFILESTATUS')) return;
  // The package knows neither Kerberos nor a second NameNode.
  if (hdfs.options.login || hdfs.options.url.includes(',')) return hdfs.setUpDirectory('MKDIRS', path, mode);
  // The package takes a tenth of a second to load, which only a cluster's first job should pay.
  const { default: webhdfs } = await import('webhdfs');
  const { protocol, hostname: host, port, pathname } = new URL(hdfs.options.url);
  const secure = protocol === 'https:';
  const server = { protocol, host, port: Number(port) || (secure ? 443 : 80), user: hdfs.options.user, path: pathname };
  // Like Hadoop's own clients, it goes past any proxy that the environment names.
  const client = webhdfs.createClient(server, {
    timeout: 20_000,
    proxy: false,
    ca: secure ? authorities() : undefined,
  });
  try {
    await promisify(client.mkdir).call(client, path.split('/').map(encodeURIComponent).join('/'), mode);
  } catch (error) {
    throw new BridgeError(
      'UNREACHABLE',
      `HDFS at ${hdfs.options.url} could not create ${path}: ${messageOf(error)}. ` +
        'Check that WebHDFS is enabled and that this user may write to mrbridge.hdfs.directory.',
      { cause: error },
    );
  }
}

/** Empty if the directory does not exist. */
export async function listDirectory(hdfs: WebHdfs, path: string): Promise<DirectoryEntry[]> {
  const listing = (await hdfs.query(path, 'LISTSTATUS')) as Listing | undefined;
  return (listing?.FileStatuses?.FileStatus ?? listing?.HdfsFileStatus ?? []).map((status) => ({
    name: status.pathSuffix ?? status.localName ?? '',
    owner: status.owner,
    modified: status.modificationTime,
    bytes: status.length ?? status.len ?? 0,
  }));
}
