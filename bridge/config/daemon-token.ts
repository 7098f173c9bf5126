import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAddress } from '../base/address.ts';
import { hasCode } from '../base/errors.ts';
import { readIfPresent } from '../base/files.ts';
import type { Settings } from './schema.ts';

const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/i;

export function tokenFile(home: string): string {
  return join(home, 'daemon.token');
}

/** The one that is set, or else the one that a daemon of this home has made. Empty if this user has neither. */
export function knownToken(home: string, settings: Settings): string {
  try {
    return settings['daemon.token'] || (readIfPresent(tokenFile(home))?.trim() ?? '');
  } catch (error) {
    if (hasCode(error, 'EACCES')) return '';
    throw error;
  }
}

/** What the daemon asks for. Beyond loopback it always has one, which it makes if it must. */
export function requiredToken(home: string, settings: Settings): string {
  if (LOOPBACK.test(parseAddress(settings['daemon.address']).host)) return settings['daemon.token'];
  if (!knownToken(home, settings))
    writeFileSync(tokenFile(home), `${randomBytes(24).toString('hex')}\n`, { mode: 0o600 });
  return knownToken(home, settings);
}
