import type { Diagnosis } from '../job/outcome.ts';
import { obstacleIn } from './obstacles.ts';
import type { JobStatus } from './remote-job.ts';

/** A TaskTracker can lose an attempt's account, so the latest that has one speaks for them all. */
export function mostTelling(diagnoses: Diagnosis[]): Diagnosis | undefined {
  return diagnoses.findLast(({ details }) => details) ?? diagnoses.at(-1);
}

export function whyItEnded({ end, reason = '' }: JobStatus, all: Diagnosis[]): Diagnosis | undefined {
  // Hadoop names the task that used up its attempts; other failures may have been retried with success.
  const task = /task_(\d+_\d+_[mr]_\d+)/.exec(reason)?.[1];
  const itsAttempts = all.filter(({ attempt }) => task && attempt?.includes(task));
  const blamed = mostTelling(itsAttempts);
  if (end === 'succeeded' || (end === 'killed' && !blamed)) return undefined;
  if (/counter/i.test(reason) && !blamed) {
    return { cause: `The job has too many counters: ${reason}`, nextStep: 'Use a few fixed counter names.' };
  }
  const fallback = {
    cause: `Hadoop failed the job: ${reason.split('\n')[0]}`,
    nextStep: "See the master's log.",
    details: reason,
  };
  const diagnosis: Diagnosis = blamed ?? mostTelling(all) ?? fallback;
  // If the bridge has cost that task even one attempt, the task might have succeeded on stock.
  const obstacle = obstacleIn(reason) ?? itsAttempts.findLast((each) => each.obstacle)?.obstacle;
  return obstacle ? { ...diagnosis, obstacle } : diagnosis;
}
