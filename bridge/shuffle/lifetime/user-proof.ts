// A key is shown to be a Hadoop user's by a folder that HDFS lets only that user make: KEY, inside a folder of theirs
// that nobody else may write to. The outer folder's name would prove nothing, since without a sticky bit anybody can
// rename another user's.

import { shufflesDirectory } from '../../config/connections.ts';
import { connectHdfs, hadoopUser } from '../../config/hadoop.ts';
import type { Settings } from '../../config/schema.ts';
import { prepareDirectory } from './storage.ts';

const RETRY_TIMEOUT_MS = 2000;
const MODE = '755';

interface Status {
  owner: string;
  permission: string;
}

function folderOf(settings: Settings, user: string, key: string): string {
  return `${shufflesDirectory(settings, user)}/key-${key}`;
}

/** The proof stands while `work` runs. */
export async function withProof<T>(settings: Settings, user: string, key: string, work: () => Promise<T>): Promise<T> {
  const hdfs = connectHdfs(settings, user, RETRY_TIMEOUT_MS);
  const folder = folderOf(settings, user, key);
  await prepareDirectory(settings, hdfs);
  try {
    // One by one, since a parent that is made on the way takes the mode of the shared directory.
    for (const path of [folder, `${folder}/${key}`]) await hdfs.setUpDirectory('MKDIRS', path, MODE);
    return await work();
  } finally {
    await hdfs.remove(folder).catch(() => {});
  }
}

export async function isProven(settings: Settings, user: string, key: string): Promise<boolean> {
  const folder = folderOf(settings, user, key);
  const readAs = async (reader: string): Promise<boolean> => {
    const hdfs = connectHdfs(settings, reader, RETRY_TIMEOUT_MS);
    // The second is the dialect of 0.20.205.
    const answer = (await hdfs.query(folder, 'GETFILESTATUS')) as { FileStatus?: Status; HdfsFileStatus?: Status };
    const status = answer?.FileStatus ?? answer?.HdfsFileStatus;
    if (status?.owner !== user || ![MODE, 'rwxr-xr-x'].includes(status.permission)) return false;
    return (await hdfs.query(`${folder}/${key}`, 'GETFILESTATUS')) !== undefined;
  };
  // A directory in the user's own home may be closed to the daemon, unless it acts for them.
  return readAs(await hadoopUser(settings)).catch(() => readAs(user));
}
