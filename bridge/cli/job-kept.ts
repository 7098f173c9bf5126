import { BridgeError, hasCode, messageOf } from '../base/errors.ts';
import { defaultHome } from '../base/paths.ts';
import { hadoopUser } from '../config/hadoop.ts';
import type { Settings } from '../config/schema.ts';
import { withJobProperties } from '../config/settings.ts';
import type { Master } from '../hadoop/master.ts';
import { Cleaner } from '../shuffle/cleaner.ts';
import { keptUntil } from '../shuffle/keeping.ts';
import { ShuffleStorage } from '../shuffle/storage.ts';
import { type SavedJob, SavedJobs } from '../submit/saved-job.ts';
import type { Found, JobSource } from './job-source.ts';
import { say } from './terminal.ts';

/** Undefined for another user's job too. */
function savedJob(job: string): SavedJob | undefined {
  try {
    return new SavedJobs(defaultHome()).find(job);
  } catch (error) {
    if (hasCode(error, 'REFUSED', 'EACCES')) return undefined;
    throw error;
  }
}

async function withStorage<T>(
  settings: Settings,
  saved: SavedJob | undefined,
  use: (storage: ShuffleStorage) => Promise<T>,
): Promise<T> {
  const storage = new ShuffleStorage(withJobProperties(settings, Object.entries(saved?.conf ?? {})));
  return use(storage).finally(() => storage.close());
}

/** By the shuffle's own log, since anybody may have freed it. */
export async function keptUntilOf({ summary, view }: Found, settings: Settings): Promise<number | undefined> {
  const saved = savedJob(summary.job);
  const shuffle = saved?.shuffle ?? view?.record.run;
  const ms = shuffle?.keep?.[summary.state === 'succeeded' ? 'succeededMs' : 'failedMs'];
  if (!shuffle || !ms || summary.state === 'running') return undefined;
  return withStorage(settings, saved, ({ kafka }) => keptUntil(kafka, shuffle, Date.now())).catch((error) => {
    say(`There is no telling whether its map output is kept. ${messageOf(error)}`);
    return undefined;
  });
}

export async function forgetJob(job: string, jobs: JobSource, settings: Settings, master: Master): Promise<void> {
  const saved = savedJob(job);
  const shuffle = saved ? saved.shuffle : (await jobs.find(job)).view?.record.run;
  if (!shuffle) return say(`Nothing is kept of ${job}.`);
  if (!saved && shuffle.user !== (await hadoopUser(settings)))
    throw new BridgeError(
      'REFUSED',
      `${job} is ${shuffle.user}'s job. Ask them to forget it, or wait until its time is up.`,
    );
  const [wasThere, gone] = await withStorage(settings, saved, async (storage) => {
    const cleaner = new Cleaner(storage, master);
    const remains = await cleaner.find(shuffle);
    return [remains.job !== undefined, await cleaner.forget(remains)];
  });
  if (!gone)
    throw new BridgeError('REFUSED', `${job} is still running. End it first, with "mrbridge job kill ${job}".`);
  if (saved) new SavedJobs(defaultHome()).dropKept(job);
  say(wasThere ? `Freed the map output of ${job}.` : `Nothing is kept of ${job}.`);
}
