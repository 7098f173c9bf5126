import {
  existsSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { chmod } from 'node:fs/promises';
import { dirname } from 'node:path';
import { hasCode } from './errors.ts';

function readUnless(file: string, ...codes: string[]): string | undefined {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    if (hasCode(error, ...codes)) return undefined;
    throw error;
  }
}

export function readIfPresent(file: string): string | undefined {
  return readUnless(file, 'ENOENT');
}

/** Undefined for another user's private file too. */
export function readIfPermitted(file: string): string | undefined {
  return readUnless(file, 'ENOENT', 'EACCES');
}

export function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

/** Readers see the old content or the new, never half of it. */
export function writeAtomically(file: string, content: string, mode?: number): void {
  mkdirSync(dirname(file), { recursive: true });
  const temporary = `${file}.${process.pid}.tmp`;
  writeFileSync(temporary, content, { mode });
  renameSync(temporary, file);
}

/** Of several processes, only the first creates the file and is told true. It appears whole. */
export function createExclusively(file: string, content: string, mode: number): boolean {
  const temporary = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, content, { mode });
    linkSync(temporary, file);
    return true;
  } catch (error) {
    if (hasCode(error, 'EEXIST')) return false;
    throw error;
  } finally {
    rmSync(temporary, { force: true });
  }
}

/** Builds a cache folder unless it exists. It appears whole, so an interrupted or concurrent build does no harm. */
export async function cachedFolder(folder: string, build: (temporary: string) => Promise<void>): Promise<string> {
  if (existsSync(folder)) return folder;
  mkdirSync(dirname(folder), { recursive: true });
  const temporary = mkdtempSync(`${folder}.tmp-`);
  try {
    await build(temporary);
    await chmod(temporary, 0o755);
    renameSync(temporary, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(temporary, { recursive: true, force: true });
  }
  return folder;
}
