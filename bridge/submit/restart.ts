// A streaming job that the bridge could not finish starts again on stock, by its client or by whoever waits for it.

import { BridgeError } from '../base/errors.ts';
import type { Submitter } from '../hadoop/client/submitter.ts';
import type { JobSpec } from '../job/job-spec.ts';
import type { Obstacle } from '../job/obstacle.ts';
import type { SavedJob } from '../rerun/saved-job.ts';
import { localFilesOf, stampLocal } from '../rerun/stamps.ts';
import { takeoverObstacle } from '../rerun/takeover.ts';

/** Why a job is to go to stock. */
export interface Fallback {
  obstacle: Obstacle;
  /** The job that it takes the place of, if that was submitted. */
  replaces?: string;
  /** That job, where its client had gone and its output folder is still there. */
  unattended?: { saved: SavedJob; endedAt: number };
}

export function restartNotice(job: string): string {
  return `The bridge could not finish ${job}, so the job starts again on Hadoop's own shuffle.`;
}

/** Whoever waits may have other settings than the client had, and files may have been edited since. */
function changeSince({ facts, conf, stamps }: SavedJob, spec: JobSpec, user: string): string | undefined {
  if (user !== facts.user) return `it was submitted as ${facts.user}, not as ${user}`;
  const output = 'mapred.output.dir';
  if (spec.conf.get(output) !== conf[spec.conf.spelling(output)]) return 'its arguments now name another output folder';
  const edited = [...localFilesOf(spec)].find(
    ([name, path]) => stamps && stamps.files[name] !== stampLocal(path, Date.now()),
  );
  return edited && `${edited[1]} has changed`;
}

/** Checks that this is still the same job, and removes what it left. Otherwise Hadoop refuses its output folder. */
export async function takeOverUnattended(
  { saved, endedAt }: NonNullable<Fallback['unattended']>,
  spec: JobSpec,
  user: string,
  submitter: Submitter,
): Promise<void> {
  const change = changeSince(saved, spec, user);
  if (change) throw new BridgeError('REFUSED', `It is no longer the same job: ${change}. Submit it anew.`);
  if (!saved.madeOutput) return;
  const { stamp } = await submitter.ask('files', { about: 'output' });
  if (Object.keys(stamp).length === 0) return;
  // The job made the folder, so what was written there before it ended is taken for its own.
  const left = Object.entries(stamp).filter(([, sizeAtTime]) => !(Number(sizeAtTime.split('@')[1]) > endedAt));
  const end = { state: 'failed' as const, at: endedAt, output: Object.fromEntries(left), failures: [] };
  if (!takeoverObstacle(stamp, [{ ...saved, end }])) await submitter.ask('discard');
}
