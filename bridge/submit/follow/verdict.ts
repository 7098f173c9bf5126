// When a client ends its own job, and when it starts the job again on stock.

import { messageOf } from '../../base/errors.ts';
import type { ShuffleMode } from '../../job/events.ts';
import type { Diagnosis } from '../../job/outcome.ts';
import { decide, type Situation } from '../plan/fallback.ts';
import { MAX_MAPS, TOO_MANY_MAPS } from '../plan/plan.ts';
import type { Fallback } from '../restart.ts';
import type { ShuffleWatch } from './shuffle-watch.ts';
import type { Submission } from './submission.ts';

function situationOf({ facts, spec }: Submission, phase: Situation['phase']): Situation {
  return { shuffle: facts.shuffle as ShuffleMode, isDriver: spec.driver !== undefined, phase };
}

/** What only the client can see of a job that Hadoop would go on with. */
function* findings(
  { facts: { maps }, spec }: Submission,
  outage: Error | undefined,
  latest?: Diagnosis,
): Generator<Diagnosis> {
  if (maps > MAX_MAPS) {
    const cause = `The job has ${maps} maps, and the limit is ${MAX_MAPS}.`;
    const nextStep = `Raise ${spec.conf.spelling('mapred.min.split.size')}, or join small files.`;
    yield { cause, nextStep, obstacle: TOO_MANY_MAPS };
  }
  // The client's own view proves nothing, since it may have slept or lost its network. The latest failure must agree.
  if (outage && latest?.obstacle?.code === 'AGENT_FAILED' && latest.obstacle.error === 'UNREACHABLE') {
    const nextStep = 'Bring Kafka back, then run the job again.';
    yield { cause: messageOf(outage), nextStep, obstacle: { code: 'KAFKA_AWAY' } };
  }
}

/** Why the client should end a bridge job now. */
export function verdictOn(submission: Submission, watch: ShuffleWatch, diagnoses: Diagnosis[]): Diagnosis | undefined {
  const situation = situationOf(submission, 'running');
  return [...findings(submission, watch.outage, diagnoses.at(-1)), ...diagnoses].find(
    ({ obstacle }) => decide(obstacle, situation) !== 'proceed',
  );
}

/** Undefined unless the job is to start again on stock, by this client. */
export function claimFallback(submission: Submission, { obstacle }: Partial<Diagnosis> = {}): Fallback | undefined {
  const { signal, job, claimRestart } = submission;
  if (!obstacle || signal?.aborted || decide(obstacle, situationOf(submission, 'ended')) !== 'stock') return undefined;
  try {
    if (claimRestart?.(job.id, obstacle) === false) return undefined;
  } catch {
    // A home that cannot be written has no saved job, so nobody else can start it again.
  }
  return { obstacle, replaces: job.id };
}
