/** Each is a mean over a job's tasks, from 0 to 1. */
export interface HadoopProgress {
  map: number;
  /** Two thirds of each reducer's figure are for its shuffle. */
  reduce: number;
  /** Of their last thirds alone. It cannot be worked out from `reduce`, since some may reduce while others wait. */
  reducing: number;
}

export const NO_PROGRESS: HadoopProgress = { map: 0, reduce: 0, reducing: 0 };

/** How far one reducer is past its shuffle. WatchedJob.java has this too. */
export function reducingOf(progress: number): number {
  return Math.max(0, 3 * progress - 2);
}

/** Of several views of a job, any of which may be behind. */
export function furthest(...views: HadoopProgress[]): HadoopProgress {
  const most = (figure: keyof HadoopProgress): number => Math.max(...views.map((view) => view[figure]));
  return { map: most('map'), reduce: most('reduce'), reducing: most('reducing') };
}
