import { promisify } from 'node:util';
import { BridgeError, messageOf } from '../../base/errors.ts';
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

/** Makes a directory, and its parents, in which every user may create a folder. */
export async function ensureSharedDirectory(hdfs: WebHdfs, path: string): Promise<void> {
  if (await hdfs.query(path, 'GETFILESTATUS')) return;
  // The package takes a tenth of a second to load, which only a cluster's first job should pay.
  const { default: webhdfs } = await import('webhdfs');
  const url = new URL(hdfs.options.url);
  const server = { host: url.hostname, port: Number(url.port), user: hdfs.options.user, path: url.pathname };
  const client = webhdfs.createClient(server, { timeout: 20_000 });
  try {
    await promisify(client.mkdir).call(client, path.split('/').map(encodeURIComponent).join('/'), '777');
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
