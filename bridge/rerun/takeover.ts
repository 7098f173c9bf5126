import { posix } from 'node:path';
import type { SavedJob } from './saved-job.ts';

/** Hadoop may still be writing these as a job ends, but names the job in all that it puts there. */
const HADOOPS_OWN = /^_(logs|temporary)(\/|$)/;
const PART = /^part-(\d+)(\.\w+)?(\/|$)/;

/** What was in a job's output folder at its end that a mapper may have put there, and no kept output brings back. */
export function besideParts({ facts, end }: SavedJob): string[] {
  const [folder, ...paths] = Object.keys(end?.output ?? {}).sort();
  const names = paths.map((path) => posix.relative(folder, path));
  return names.filter((name) => !HADOOPS_OWN.test(name) && !(Number(PART.exec(name)?.[1]) < facts.reducers));
}

function isLeftBy({ job, madeOutput, end }: SavedJob, path: string, name: string, stamp: string): boolean {
  if (!madeOutput || end?.state === 'succeeded') return false;
  if (/^(|_logs(\/history)?|_temporary)$/.test(name) || end?.output?.[path] === stamp) return true;
  return HADOOPS_OWN.test(name) && new RegExp(`${job.slice('job'.length)}(?!\\d)`).test(name);
}

/**
 * Why a rerun may not remove an output folder, which holds `stamps`, itself included. It may if all of that was left
 * by one of `jobs`, which have ended.
 */
export function takeoverObstacle(stamps: Record<string, string>, jobs: SavedJob[]): string | undefined {
  const paths = Object.keys(stamps).sort();
  const [folder] = paths;
  const nameOf = (path: string): string => posix.relative(folder, path);
  if (stamps[folder] !== 'folder') return 'it is a file';
  if (paths.some((path) => nameOf(path) === '_SUCCESS')) return 'it holds _SUCCESS';
  // A folder that holds something is judged by that.
  const parents = new Set(paths.map((path) => posix.dirname(path)));
  const leaves = paths.filter((path) => !parents.has(path));
  const unexplained = jobs.map((job) => leaves.find((path) => !isLeftBy(job, path, nameOf(path), stamps[path])));
  if (unexplained.includes(undefined)) return undefined;
  const name = nameOf(unexplained.at(-1) as string);
  return name ? `it holds ${name}, which the failed job is not known to have written` : 'no failed job made it';
}
