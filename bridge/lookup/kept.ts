import { BridgeError, messageOf } from '../base/errors.ts';
import { hadoopUser } from '../config/hadoop.ts';
import type { Settings } from '../config/schema.ts';
import { withJobProperties } from '../config/settings.ts';
import { JobNotes } from '../rerun/job-notes.ts';
import { findSaved, type SavedJob, SavedJobs } from '../rerun/saved-job.ts';
import { Cleaner } from '../shuffle/lifetime/cleaner.ts';
import { keptUntil } from '../shuffle/lifetime/keeping.ts';
import { ShuffleStorage } from '../shuffle/lifetime/storage.ts';
import type { JobAccess } from './access.ts';
import type { Found } from './job-source.ts';

async function withStorage<T>(
  settings: Settings,
  saved: SavedJob | undefined,
  use: (storage: ShuffleStorage) => Promise<T>,
): Promise<T> {
  const storage = new ShuffleStorage(withJobProperties(settings, Object.entries(saved?.conf ?? {})));
  return use(storage).finally(() => storage.close());
}

/** By the shuffle's own log, since anybody may have freed it. */
export async function keptUntilOf(
  { summary, view }: Found,
  { home, settings, say }: JobAccess,
): Promise<number | undefined> {
  const saved = findSaved(home, summary.job);
  const shuffle = saved?.shuffle ?? view?.record.run;
  const ms = shuffle?.keep?.[summary.state === 'succeeded' ? 'succeededMs' : 'failedMs'];
  if (!shuffle || !ms || summary.state === 'running') return undefined;
  return withStorage(settings, saved, ({ kafka }) => keptUntil(kafka, shuffle, Date.now())).catch((error) => {
    say(`There is no telling whether its map output is kept. ${messageOf(error)}`);
    return undefined;
  });
}

export async function forgetJob(job: string, { home, jobs, settings, master, say }: JobAccess): Promise<void> {
  const saved = findSaved(home, job);
  const shuffle = saved ? saved.shuffle : (await jobs.find(job, false)).view?.record.run;
  if (!shuffle) return say(`Nothing is kept of ${job}.`);
  if (!saved && shuffle.user !== (await hadoopUser(settings)))
    throw new BridgeError(
      'REFUSED',
      `${job} is ${shuffle.user}'s job. Ask them to forget it, or wait until its time is up.`,
    );
  const [wasThere, gone] = await withStorage(settings, saved, async (storage) => {
    const cleaner = new Cleaner(storage, master);
    const stored = await cleaner.find(shuffle);
    return [stored.job !== undefined, await cleaner.forget(stored)];
  });
  if (!gone)
    throw new BridgeError('REFUSED', `${job} is still running. End it first, with "mrbridge job kill ${job}".`);
  if (saved) new SavedJobs(home).dropKept(job);
  say(wasThere ? `Freed the map output of ${job}.` : `Nothing is kept of ${job}.`);
}

/** Does for one of the user's own jobs what its client would have done at the end, had it stayed. Unless it `mayKeep`, nothing is kept. */
export async function tidyAfter(
  { summary: { job }, view }: Found,
  { home, settings, master }: JobAccess,
  mayKeep: boolean,
): Promise<void> {
  const saved = findSaved(home, job);
  const { state = 'unknown', counters, failure, endedAt = Date.now() } = view?.record ?? {};
  if (!saved || saved.end || state === 'running' || state === 'unknown') return;
  await withStorage(settings, saved, async (storage) => {
    const cleaner = new Cleaner(storage, master);
    const own = withJobProperties(settings, Object.entries(saved.conf));
    if (saved.shuffle) await cleaner[mayKeep ? 'cleanOwn' : 'forgetOwn'](saved.shuffle, job);
    const notes = new JobNotes(new SavedJobs(home), saved, own);
    notes.end({ state, at: endedAt, counters, failure, failures: failure ? [failure] : [] }, cleaner);
    await notes.freeDue(cleaner);
  });
}
