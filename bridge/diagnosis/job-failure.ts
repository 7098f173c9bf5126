import { parseAttempt } from '../hadoop/ids.ts';
import type { Obstacle } from '../job/obstacle.ts';
import type { Diagnosis } from '../job/outcome.ts';
import { type Configured, isStreaming } from './causes/evidence.ts';
import { causeOfMessage, firstStatement } from './causes/job.ts';
import { obstacleIn } from './obstacles.ts';
import type { JobStatus } from './remote-job.ts';

/** A TaskTracker can lose an attempt's account, so the latest that has one speaks for them all. */
export function mostTelling(diagnoses: Diagnosis[]): Diagnosis | undefined {
  return diagnoses.findLast(({ details }) => details) ?? diagnoses.at(-1);
}

/** The bridge's part in a task's failure. If it has cost the task even one attempt, that might have succeeded on stock. */
function obstacleOf(reason: string, attempts: Diagnosis[]): Obstacle | undefined {
  const found = obstacleIn(reason) ?? attempts.findLast((each) => each.obstacle)?.obstacle;
  const members = new Set(attempts.map(({ attempt = '', member = attempt }) => parseAttempt(member)?.number));
  // A job with no agent has only itself to blame for its memory, but on stock each member has attempts of its own.
  return members.size > 1 && (!found || found.code === 'OVER_MEMORY') ? { code: 'SHARED_ATTEMPTS' } : found;
}

export function whyItEnded({ end, reason = '' }: JobStatus, all: Diagnosis[], job: Configured): Diagnosis | undefined {
  // Hadoop names the task that used up its attempts; other failures may have been retried with success.
  const task = /task_(\d+_\d+_[mr]_\d+)/.exec(reason)?.[1];
  const itsAttempts = all.filter(({ attempt }) => task && attempt?.includes(task));
  const blamed = mostTelling(itsAttempts);
  const known = blamed ? undefined : causeOfMessage(reason, { ...job, isStreaming: isStreaming(job) });
  // On YARN, a job whose tasks fit no container kills itself.
  if (end === 'succeeded' || (end === 'killed' && !blamed && !known)) return undefined;
  const unknown = { cause: `Hadoop failed the job: ${firstStatement(reason)}`, nextStep: "See the master's log." };
  const other = mostTelling(all);
  const details = other && task ? other.details : [reason, other?.details].filter(Boolean).join('\n');
  const diagnosis: Diagnosis = blamed ?? { ...unknown, ...other, ...known, details };
  const obstacle = obstacleOf(reason, itsAttempts);
  return obstacle ? { ...diagnosis, obstacle } : diagnosis;
}
