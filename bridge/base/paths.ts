import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A file of the installed package. This module sits two folders deep, in the source and in `dist` alike. */
export function packagePath(...parts: string[]): string {
  return join(fileURLToPath(new URL('../..', import.meta.url)), ...parts);
}

export function defaultHome(): string {
  return resolve(process.env.MRBRIDGE_HOME || join(homedir(), '.mrbridge'));
}

export function cachePath(...parts: string[]): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'mrbridge', ...parts);
}

/** What holds for every user of this machine. It has the settings files of a home. */
export function siteFolder(environment: NodeJS.ProcessEnv = process.env): string {
  return resolve(environment.MRBRIDGE_SITE || '/etc/mrbridge');
}
