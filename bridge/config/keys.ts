import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BridgeError, messageOf } from '../base/errors.ts';
import { createExclusively, readIfPermitted, readIfPresent, writeAtomically } from '../base/files.ts';
import { KeyPair, PUBLIC_KEY } from '../base/key-pair.ts';
import { PRIVATE_FILE, PRIVATE_FOLDER, personalFolder } from './home.ts';
import type { Settings } from './schema.ts';

export const DAEMON_KEY = 'daemon.key';
/** In the daemon's home, and from there in the clients' homes or their Hadoop configuration directory. */
export const DAEMON_PUBLIC_KEY = 'mrbridge-daemon.pub';

/** Of several processes that find no key, the first one's holds for all. */
function createKey(file: string): string {
  mkdirSync(dirname(file), { recursive: true, mode: PRIVATE_FOLDER });
  createExclusively(file, new KeyPair().reveal(), PRIVATE_FILE);
  return readFileSync(file, 'utf8');
}

function keyIn(file: string): KeyPair {
  const revealed = readIfPresent(file) ?? createKey(file);
  try {
    return new KeyPair(revealed);
  } catch (error) {
    throw new BridgeError('BAD_FORMAT', `${file} is damaged: ${messageOf(error)}. Remove it, and a new key is made.`);
  }
}

/** Makes it the first time, and leaves its public half beside it. */
export function daemonKey(home: string): KeyPair {
  const key = keyIn(join(home, DAEMON_KEY));
  writeAtomically(join(home, DAEMON_PUBLIC_KEY), `${key.publicKey}\n`);
  return key;
}

/** What shows a daemon that a job is this user's. One who can keep none is known for as long as the process lives. */
export function userKey(home: string): KeyPair {
  try {
    return keyIn(join(personalFolder(home), 'user.key'));
  } catch {
    return new KeyPair();
  }
}

/** Whoever can write to either folder can already send this user's jobs anywhere. */
export function trustedDaemonKeys(settings: Settings): string[] {
  return [settings.home, settings['hadoop.conf']]
    .filter(Boolean)
    .flatMap((folder) => readIfPermitted(join(folder, DAEMON_PUBLIC_KEY))?.split(/\s+/) ?? [])
    .filter((word) => PUBLIC_KEY.test(word));
}
