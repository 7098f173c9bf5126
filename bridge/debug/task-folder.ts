import { chmodSync, constants, cpSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BridgeError, messageOf } from '../base/errors.ts';
import { cachedFilesOf, type JobSpec } from '../job/job-spec.ts';
import type { JobFiles } from './job-files.ts';

async function unpack(archive: string, uri: string, to: string): Promise<void> {
  const { execa } = await import('execa');
  mkdirSync(to);
  const [program, ...args] = /\.(zip|jar)$/i.test(uri) ? ['unzip', '-q', archive] : ['tar', '-xf', archive];
  await execa(program, args, { cwd: to }).catch((error) => {
    throw new BridgeError(
      'BAD_FORMAT',
      `${uri} could not be unpacked: ${messageOf(error)} Check it, and that ${program} is installed.`,
    );
  });
}

/** Fills a task's working directory with the job's files as they are now, and with nothing else. */
export async function fillTaskFolder(
  folder: string,
  spec: Pick<JobSpec, 'conf' | 'files'>,
  files: JobFiles,
): Promise<void> {
  mkdirSync(folder);
  const copy = (path: string, to: string): void => {
    if (!existsSync(path))
      throw new BridgeError('NOT_FOUND', `${path} is to be shipped with the job, and does not exist. Check the path.`);
    cpSync(path, to, { recursive: true, dereference: true, mode: constants.COPYFILE_FICLONE });
  };
  for (const { path, name } of spec.files) copy(path, join(folder, name));
  for (const [i, { uri, name, isArchive }] of cachedFilesOf(spec).entries()) {
    const target = join(folder, name);
    if (existsSync(target)) continue;
    const local = isArchive ? `${folder}-archive-${i}` : target;
    if (uri.startsWith('file:')) copy(fileURLToPath(uri), local);
    else await files.fetch(uri, local);
    if (isArchive) await unpack(local, uri, target);
  }
  // Hadoop does the same for what it ships.
  for (const name of readdirSync(folder)) chmodSync(join(folder, name), 0o755);
}
