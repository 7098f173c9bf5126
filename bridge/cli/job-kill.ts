import { parseAddress } from '../base/address.ts';
import { BridgeError } from '../base/errors.ts';
import { pause, withDeadline } from '../base/waiting.ts';
import { currentUser } from '../config/connections.ts';
import type { Settings } from '../config/schema.ts';
import { JobTrackerClient } from '../hadoop/ipc/job-protocol.ts';
import type { Master } from '../hadoop/master.ts';
import { runHadoopTool } from './hadoop-tool.ts';
import { unknownJob } from './job-source.ts';
import { say } from './terminal.ts';

const ANSWER_MS = 10_000;
const END_MS = 30_000;
const POLL_MS = 200;

async function requestKill({ jobtracker }: Settings, job: string): Promise<void> {
  if (!jobtracker) {
    // Hadoop's client goes through the application master, which removes the job's unfinished output.
    if ((await runHadoopTool('org.apache.hadoop.mapred.JobClient', ['-kill', job])) === 0) return;
    throw new BridgeError('REFUSED', `Hadoop did not kill ${job}. Its reason is above.`);
  }
  const client = new JobTrackerClient(parseAddress(jobtracker), currentUser());
  try {
    await withDeadline(ANSWER_MS, undefined, (signal) => client.killJob(job, signal));
  } finally {
    client.close();
  }
}

/** Waits for the job to end, so that a script can go on to remove its output. */
export async function killJob(settings: Settings, master: Master, job: string, recorded: boolean): Promise<void> {
  let state = await master.stateOf(job);
  if (state === 'unknown' && !recorded) throw unknownJob(job);
  if (state !== 'running') return say(`${job} has already ended${state === 'unknown' ? '' : `: ${state}`}.`);
  await requestKill(settings, job);
  for (const deadline = Date.now() + END_MS; state === 'running' && Date.now() < deadline; ) {
    await pause(POLL_MS);
    state = await master.stateOf(job);
  }
  if (state === 'running') say(`${job} is still ending. Follow it with "mrbridge job status ${job}".`);
  else say(state === 'killed' ? `Killed ${job}.` : `${job} ended before it could be killed: ${state}.`);
}
