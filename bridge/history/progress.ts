// The three figures that a user is shown of a job, each from 0 to 1.

import type { Progress } from '../job/events.ts';

/** Hadoop gives the shuffle the first two thirds of a reducer's progress. */
const REDUCING_FROM = 2 / 3;

/** Half for the maps' tags, half for the reducers' receipts. */
export function shuffleProgress(tags: number, maps: number, receipts: number, reducers: number): number {
  return ((maps > 0 ? tags / maps : 1) + receipts / reducers) / 2;
}

/** Divides Hadoop's own figure for the reducers. `shuffle` is the bridge's, where it has one. */
export function shownProgress(map: number, hadoopReduce: number, shuffle?: number): Progress {
  return {
    map,
    shuffle: shuffle ?? Math.min(1, hadoopReduce / REDUCING_FROM),
    // As a job fails, Hadoop counts its reducers as complete. Only those that have their input can have got anywhere.
    reduce: Math.max(0, Math.min((hadoopReduce - REDUCING_FROM) / (1 - REDUCING_FROM), 2 * (shuffle ?? 1) - 1)),
  };
}
