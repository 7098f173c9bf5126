import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { readIfPermitted, writeAtomically } from '../base/files.ts';
import { PRIVATE_FILE } from './home.ts';
import type { Settings } from './schema.ts';

export function tokenFile(home: string): string {
  return join(home, 'daemon.token');
}

/** The operator's: the one that is set, or else the one that a daemon of this home has made. Empty for anybody else. */
export function knownToken(home: string, settings: Settings): string {
  return settings['daemon.token'] || (readIfPermitted(tokenFile(home))?.trim() ?? '');
}

/** What the daemon asks of an operator. It makes one if it must. */
export function requiredToken(home: string, settings: Settings): string {
  if (!knownToken(home, settings))
    writeAtomically(tokenFile(home), `${randomBytes(24).toString('hex')}\n`, PRIVATE_FILE);
  return knownToken(home, settings);
}
