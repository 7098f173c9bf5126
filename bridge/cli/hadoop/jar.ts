import { defaultHome } from '../../base/paths.ts';
import { hadoopClient } from '../../config/hadoop.ts';
import type { Settings } from '../../config/schema.ts';
import { formatDiagnosis } from '../../diagnosis/diagnosis.ts';
import { javaParts } from '../../hadoop/client/java-parts.ts';
import { assertClusterAnswers } from '../../hadoop/reachability.ts';
import { familyOf } from '../../hadoop/versions.ts';
import { DriverJobs, type JobListener } from '../../submit/driver-jobs.ts';
import { JobLog } from '../output/job-log.ts';
import { say } from '../output/terminal.ts';
import { runOnTerminal } from './tool.ts';

/** Hadoop's own client prints progress, failed attempts and counters, if the driver wants them. This adds the rest. */
function listenerFor(job: string): JobListener {
  const log = new JobLog(true, 'mrbridge');
  const about = job && ` for ${job}`;
  return {
    event(event) {
      if (event.type === 'planned')
        log.line('INFO', `Shuffle: ${event.shuffle}${event.reason ? ` (${event.reason})` : ''}${about}`);
      else if (event.type === 'warning' || event.type === 'waiting') log.event(event);
    },
    result({ state, diagnosis }) {
      if (state === 'failed' && diagnosis) log.line('ERROR', `${job} has failed.\n${formatDiagnosis(diagnosis)}`);
    },
  };
}

/** `hadoop jar`, with each job that it submits going through the bridge. Returns the driver's exit status. */
export async function runJar(settings: Settings, args: string[]): Promise<number> {
  if (!settings['hadoop.command']) await assertClusterAnswers(settings);
  const client = await hadoopClient(settings, say, []);
  const jobs = new DriverJobs({ home: defaultHome(), settings, args, listenerFor });
  const launch = client('org.mrbridge.Driver', [javaParts(familyOf(settings)).adapterJar, ...args]);
  try {
    return await runOnTerminal({ ...launch, env: { ...launch.env, ...(await jobs.listen()) } });
  } finally {
    await jobs.close();
  }
}
