import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { BridgeError } from '../base/errors.ts';
import { writeAtomically } from '../base/files.ts';
import { packagePath } from '../base/paths.ts';

/** Above Linux's highest process id, so no such group exists; but a faulty `kill` reads it as -1. */
export const ABSENT_GROUP = '-19999999';

export function installKillGuard(folder: string): void {
  const guard = join(folder, 'kill');
  writeAtomically(guard, readFileSync(packagePath('hadoop-conf', 'kill'), 'utf8'));
  chmodSync(guard, 0o755);
}

/** Proves, with signal 0 alone, that the `kill` on this PATH takes a process group for what it is. */
export async function assertKillIsSafe(path: string): Promise<void> {
  const options = { env: { PATH: path, LC_ALL: 'C' }, extendEnv: false, reject: false };
  const { exitCode, stderr } = await execa('kill', ['-0', ABSENT_GROUP], options);
  if (exitCode === 1 && stderr.includes(`(${ABSENT_GROUP})`)) return;
  throw new BridgeError(
    'REFUSED',
    'The kill guard does not work, and without it a TaskTracker may end every process of this user. ' +
      'It needs /bin/bash, and MRBRIDGE_HOME on a file system that allows programs to run.',
  );
}
