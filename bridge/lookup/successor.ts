import { existsSync } from 'node:fs';
import { BridgeError, messageOf } from '../base/errors.ts';
import { pause } from '../base/waiting.ts';
import type { JobEvent, ShuffleMode } from '../job/events.ts';
import type { Obstacle } from '../job/obstacle.ts';
import { type ClaimRestart, withRestartClaim } from '../rerun/restart-claim.ts';
import { findSaved, type SavedJob, SavedJobs } from '../rerun/saved-job.ts';
import { decide } from '../submit/plan/fallback.ts';
import { restartNotice } from '../submit/restart.ts';
import type { Found } from './job-source.ts';

const POLL_MS = 250;
/** For another process that is starting the job again. */
const RIVAL_MS = 15 * 60_000;

interface Waiter {
  home: string;
  emit(event: JobEvent): void;
  signal: AbortSignal | undefined;
}

async function submitAgain(saved: SavedJob, obstacle: Obstacle, endedAt: number, waiter: Waiter): Promise<string> {
  if (!existsSync(saved.cwd))
    throw new BridgeError('NOT_FOUND', `It was submitted from ${saved.cwd}, which has gone. Submit it anew.`);
  // Stdout is for the result of the wait.
  const onEvent = (event: JobEvent): void =>
    waiter.emit(event.type === 'printed' ? { ...event, stream: 'stderr' } : event);
  const { runJob } = await import('../submit/run-job.ts');
  const { job, diagnosis } = await runJob(
    saved.args,
    { home: waiter.home, cwd: saved.cwd, onEvent },
    { detach: true, fallback: { obstacle, replaces: saved.job, unattended: { saved, endedAt } } },
  );
  if (job) return job;
  throw new BridgeError('REFUSED', `${diagnosis?.cause ?? 'Hadoop refused it.'} ${diagnosis?.nextStep ?? ''}`);
}

async function findOrSubmit(
  { summary: { job, state }, view }: Found,
  saved: SavedJob,
  waiter: Waiter,
  claimRestart: ClaimRestart,
): Promise<string | undefined> {
  const savedJobs = new SavedJobs(waiter.home);
  const situation = { shuffle: saved.facts.shuffle as ShuffleMode, isDriver: false, phase: 'ended' as const };
  for (const deadline = Date.now() + RIVAL_MS; Date.now() < deadline; await pause(POLL_MS, waiter.signal)) {
    waiter.signal?.throwIfAborted();
    const note = savedJobs.restartOf(job);
    if (note?.replacement) {
      waiter.emit({
        type: 'notice',
        message: `${job} has started again on Hadoop's own shuffle, as ${note.replacement}.`,
      });
      return note.replacement;
    }
    // A client that killed the job in order to start it again has left a note, whether it got further or not.
    const obstacle = note?.obstacle ?? (state === 'failed' ? view?.record.failure?.obstacle : undefined);
    if (!obstacle || decide(obstacle, situation) !== 'stock') return undefined;
    if (!claimRestart(job, obstacle)) continue;
    waiter.emit({ type: 'warning', message: restartNotice(job) });
    return submitAgain(saved, obstacle, view?.record.endedAt ?? Date.now(), waiter).catch(
      (error) => void waiter.emit({ type: 'warning', message: `${job} cannot start again. ${messageOf(error)}` }),
    );
  }
  const next = 'Wait for the job again, or end that process.';
  throw new BridgeError('UNREACHABLE', `Another process is still starting ${job} again on stock. ${next}`);
}

/**
 * For a job that has ended without success: the one that carries on for it on stock, which this submits if nobody else
 * has. Undefined if the job's end stands.
 */
export async function successorOf(found: Found, waiter: Waiter): Promise<string | undefined> {
  const saved = findSaved(waiter.home, found.summary.job);
  return saved && withRestartClaim(waiter.home, (claim) => findOrSubmit(found, saved, waiter, claim));
}
