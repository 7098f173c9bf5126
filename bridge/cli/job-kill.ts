import { pause } from '../base/waiting.ts';
import { hadoopClient } from '../config/hadoop.ts';
import type { Settings } from '../config/schema.ts';
import type { Master } from '../hadoop/master.ts';
import { unknownJob } from './job-source.ts';
import { say } from './terminal.ts';

const END_MS = 30_000;
const POLL_MS = 200;

/** Waits for the job to end, so that a script can go on to remove its output. */
export async function killJob(settings: Settings, master: Master, job: string, recorded: boolean): Promise<void> {
  let state = await master.stateOf(job);
  if (state === 'unknown' && !recorded) throw unknownJob(job);
  if (state !== 'running') return say(`${job} has already ended${state === 'unknown' ? '' : `: ${state}`}.`);
  await master.kill(job, () => hadoopClient(settings, say));
  for (const deadline = Date.now() + END_MS; state === 'running' && Date.now() < deadline; ) {
    await pause(POLL_MS);
    state = await master.stateOf(job);
  }
  if (state === 'running') say(`${job} is still ending. Follow it with "mrbridge job status ${job}".`);
  else say(state === 'killed' ? `Killed ${job}.` : `${job} ended before it could be killed: ${state}.`);
}
