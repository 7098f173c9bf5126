import { pause } from '../base/waiting.ts';
import { hadoopClient } from '../config/hadoop.ts';
import type { JobState } from '../hadoop/master.ts';
import { replacementOf } from '../rerun/saved-job.ts';
import type { JobAccess } from './access.ts';
import { unknownJob } from './job-source.ts';

const END_MS = 30_000;
const POLL_MS = 200;

/** Waits a while for the job to end, so that a script can go on to remove its output. Returns its state by then. */
export async function kill(named: string, { home, settings, master, jobs, say }: JobAccess): Promise<JobState> {
  const job = replacementOf(home, named) ?? named;
  let state = await master.stateOf(job);
  const recorded = state === 'unknown' ? await jobs.recorded(job) : undefined;
  if (state === 'unknown' && !recorded) throw unknownJob(job);
  if (state !== 'running') {
    say(`${job} has already ended${state === 'unknown' ? '' : `: ${state}`}.`);
    return recorded?.summary.state ?? state;
  }
  await master.kill(job, () => hadoopClient(settings, say));
  for (const deadline = Date.now() + END_MS; state === 'running' && Date.now() < deadline; ) {
    await pause(POLL_MS);
    state = await master.stateOf(job);
  }
  if (state === 'running') say(`${job} is still ending. Follow it with "mrbridge job status ${job}".`);
  else say(state === 'killed' ? `Killed ${job}.` : `${job} ended before it could be killed: ${state}.`);
  return state;
}
