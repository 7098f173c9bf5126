import {
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { chmod } from 'node:fs/promises';
import { dirname, join } from 'node:path';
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

/** In a cache folder: a line for each file that it was built with, with its size and name. */
export const CONTENTS = '.contents';

function lineFor(folder: string, name: string): string {
  const status = lstatSync(join(folder, name), { throwIfNoEntry: false });
  return `${status?.isFile() ? status.size : status && 0} ${name}`;
}

function isDamaged(folder: string): boolean {
  const lines = readIfPresent(join(folder, CONTENTS))?.split('\n') ?? [];
  const isChanged = (line: string): boolean => line !== '' && line !== lineFor(folder, line.replace(/^\S* /, ''));
  return lines.some(isChanged);
}

/**
 * Builds a cache folder unless it exists with all of its files. It appears whole, so an interrupted or concurrent build
 * does no harm.
 */
export async function cachedFolder(folder: string, build: (temporary: string) => Promise<void>): Promise<string> {
  if (isDamaged(folder)) rmSync(folder, { recursive: true, force: true });
  if (existsSync(folder)) return folder;
  mkdirSync(dirname(folder), { recursive: true });
  const temporary = mkdtempSync(`${folder}.tmp-`);
  try {
    await build(temporary);
    const lines = readdirSync(temporary).map((name) => lineFor(temporary, name));
    writeFileSync(join(temporary, CONTENTS), lines.join('\n'));
    await chmod(temporary, 0o755);
    renameSync(temporary, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(temporary, { recursive: true, force: true });
  }
  return folder;
}
