import { BridgeError } from '../../base/errors.ts';
import { CANNOT_TELL } from '../../diagnosis/follower.ts';
import { waitForJob } from '../../lookup/by-id.ts';
import { JobLog } from '../output/job-log.ts';
import { say } from '../output/terminal.ts';
import { printResult } from './streaming.ts';

/** Returns the exit status. Ctrl-C ends the wait alone. */
export async function wait(job: string, json: boolean): Promise<number> {
  const log = new JobLog(false);
  try {
    const result = await waitForJob(job, { onEvent: (event) => log.event(event) });
    log.result(result, false);
    if (json) printResult(result);
    return result.exitCode;
  } catch (error) {
    // A scheduler must not take this for the job's own failure.
    if (!(error instanceof BridgeError)) throw error;
    say(`mrbridge: ${error.message}`);
    return CANNOT_TELL;
  }
}
