import { chmodSync, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { hasCode } from '../base/errors.ts';
import { siteFolder } from '../base/paths.ts';

export const PRIVATE_FOLDER = 0o700;
export const PRIVATE_FILE = 0o600;

const OTHERS_ANYTHING = 0o077;
const OTHERS_READ_OR_WRITE = 0o066;
const STICKY = 0o1000;
/** What stays closed in a home that is shared. */
const PRIVATE_PARTS = ['journal', 'logs', 'run', 'saved-jobs', 'daemon.token', 'daemon.key', 'user.key'];

/** Undefined for what is absent, or another user's. */
function ownMode(path: string): number | undefined {
  try {
    const { uid, mode } = statSync(path);
    return uid === process.getuid?.() ? mode : undefined;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'EACCES')) return undefined;
    throw error;
  }
}

/** Returns whether it was open. A sticky folder, such as /tmp, is everybody's on purpose. */
function closeToOthers(path: string, unwanted = OTHERS_ANYTHING): boolean {
  const mode = ownMode(path) ?? 0;
  if ((mode & unwanted) === 0 || mode & STICKY) return false;
  try {
    chmodSync(path, mode & PRIVATE_FOLDER);
    return true;
  } catch (error) {
    // A volume that is mounted read-only, or has no modes.
    if (hasCode(error, 'EROFS', 'EPERM', 'ENOTSUP')) return false;
    throw error;
  }
}

/**
 * Closes a cluster's home to other users. No umask gives mode 711 or 710, so an attached home that has one is shared on
 * purpose, and others may go on reading its settings. A local cluster's never is: it holds HDFS's and Kafka's files.
 */
export function makeHomePrivate(home: string, isLocal: boolean): void {
  if (isLocal || home !== siteFolder()) closeToOthers(home, isLocal ? OTHERS_ANYTHING : OTHERS_READ_OR_WRITE);
  for (const part of PRIVATE_PARTS) {
    const path = join(home, part);
    if (closeToOthers(path) && part === 'journal')
      for (const name of readdirSync(path)) closeToOthers(join(path, name));
  }
}

/** Where this user keeps what is theirs alone: the home, unless that is another user's. */
export function personalFolder(home: string): string {
  return ownMode(home) === undefined ? join(homedir(), '.mrbridge') : home;
}
