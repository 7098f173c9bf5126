// What a job's maps could read when it was submitted, so that a rerun can tell what has changed.

import { createHash, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isFile } from '../base/files.ts';
import { MIB } from '../base/units.ts';
import { mapLimited } from '../base/waiting.ts';
import type { Submitter } from '../hadoop/client/submitter.ts';
import { cachedFilesOf, commandOf, type JobSpec, wordsOf } from '../job/job-spec.ts';

/** A stamp changes whenever its file does. */
export interface Stamps {
  /** By path. */
  input: Record<string, string>;
  /** By the name that a task knows it by. */
  files: Record<string, string>;
}

/** A larger file is stamped by its size and times, since reading it would delay every job. */
const MAX_HASHED_BYTES = 4 * MIB;

/** Hadoop may have packed either version of a file that changed after `startedAt`, so its stamp equals no other. */
export function stampLocal(path: string, startedAt: number): string {
  const status = statSync(path);
  if (status.ctimeMs > startedAt + 1) return randomUUID();
  const hash = createHash('sha256');
  if (status.isDirectory())
    for (const name of readdirSync(path).sort()) hash.update(`${name}/${stampLocal(join(path, name), startedAt)}/`);
  else if (status.isFile() && status.size <= MAX_HASHED_BYTES) hash.update(readFileSync(path));
  else hash.update([status.size, status.mtimeMs, status.ctimeMs].join());
  return hash.digest('base64url');
}

/** With files that the map commands name by an absolute path, which workers often share with the client. */
export function localFilesOf(spec: Pick<JobSpec, 'conf' | 'files'>): Map<string, string> {
  const named = wordsOf(`${commandOf(spec, 'map') ?? ''} ${commandOf(spec, 'combine') ?? ''}`).filter(
    (word) => isAbsolute(word) && !/^\/(dev|proc)\//.test(word) && isFile(word),
  );
  const cached = cachedFilesOf(spec).filter(({ uri }) => uri.startsWith('file:'));
  return new Map([
    ...spec.files.map(({ name, path }) => [name, path] as const),
    ...cached.map(({ name, uri }) => [name, fileURLToPath(uri)] as const),
    ...named.map((path) => [path, path] as const),
  ]);
}

/** To be taken before the job is submitted: whatever changes while its maps read then has another stamp later. */
export async function takeStamps(
  submitter: Submitter,
  spec: JobSpec,
  startedAt: number,
  signal?: AbortSignal,
): Promise<Stamps> {
  const list = async (about: string): Promise<Record<string, string>> =>
    (await submitter.ask('files', { about }, signal)).stamp;
  const remote = cachedFilesOf(spec).filter(({ uri }) => !uri.startsWith('file:'));
  const input = await list('input');
  const files = [
    ...(await mapLimited(remote, 1, async ({ name, uri }) => [name, JSON.stringify(await list(uri))])),
    ...[...localFilesOf(spec)].map(([name, path]) => [name, stampLocal(path, startedAt)]),
  ];
  return { input, files: Object.fromEntries(files) };
}
