import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BridgeError, hasCode } from '../base/errors.ts';

/** Lends `work` a private folder on this machine, and removes it afterwards. */
export async function withScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'mrbridge-local-'));
  try {
    return await work(folder);
  } catch (error) {
    if (!hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
    const where = (error as NodeJS.ErrnoException).path ?? tmpdir();
    const next = 'Free some, or point TMPDIR at a larger disk.';
    throw new BridgeError('DISK_FULL', `There is no room left for ${where}. ${next}`, { cause: error });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
