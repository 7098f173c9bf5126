// The three figures that a user is shown of a job, each from 0 to 1.

import { type HadoopProgress, reducingOf } from '../hadoop/progress.ts';
import type { Progress } from '../job/events.ts';

/** A reducer that has read all of its input is still at work. */
const MOST_UNFINISHED = 0.99;

/** Half for the maps' tags, half for the reducers' receipts. */
export function shuffleProgress(tags: number, maps: number, receipts: number, reducers: number): number {
  return ((maps > 0 ? tags / maps : 1) + receipts / reducers) / 2;
}

/** Of a job that runs. `shuffle` is the bridge's own figure, where it has one. */
export function shownProgress(hadoops: HadoopProgress, shuffle?: number): Progress {
  // The mean's own last third is never more than the mean of the last thirds, and may be newer.
  const reducing = Math.max(hadoops.reducing, reducingOf(hadoops.reduce));
  return {
    map: hadoops.map,
    shuffle: shuffle ?? Math.max(0, Math.min(1, (3 * hadoops.reduce - reducing) / 2)),
    // As a job fails, Hadoop counts its reducers as complete. Only those that have their input can have got anywhere.
    reduce: Math.max(0, Math.min(reducing, 2 * (shuffle ?? 1) - 1, MOST_UNFINISHED)),
  };
}
