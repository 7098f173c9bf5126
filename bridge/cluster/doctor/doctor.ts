import type { Settings } from '../../config/schema.ts';
import { askDaemon } from '../control-plane.ts';
import { checkConf, checkJava, checkKafka, checkMaster, checkWebHdfs } from './client-checks.ts';
import { judgeControlPlane } from './control-checks.ts';
import { anyFailed, type Finding, note } from './finding.ts';
import { probeShuffle, probeWorkers, type RunJob } from './probe-jobs.ts';

export interface Examination {
  settings: Settings;
  /** Without it, no job is run. */
  runJob?: RunJob;
  say(line: string): void;
}

/**
 * Yields each finding as it is made. No job follows a failure: it would only fail more slowly, and a TaskTracker
 * signals a task's group whenever its JVM ends, so on a worker without the kill guard every job is a risk.
 */
export async function* examine({ settings, runJob, say }: Examination): AsyncGenerator<Finding> {
  const [java, conf, webHdfs, { finding: master, workers }, kafka, daemon] = await Promise.all([
    checkJava(settings, say),
    checkConf(settings),
    checkWebHdfs(settings),
    checkMaster(settings),
    checkKafka(settings),
    askDaemon(settings),
  ]);
  yield* [java, conf, webHdfs, master, kafka, ...judgeControlPlane(settings, daemon, workers)];

  if (!runJob) {
    yield note('workers', 'Not checked, as no job was run.', 'Leave out --no-jobs to check them.');
    return;
  }
  if (anyFailed([java, conf, webHdfs, master])) {
    yield note('workers', 'Not checked, as no job can run yet.', 'Fix the failures, then run "mrbridge doctor" again.');
    return;
  }
  say('Running probe jobs.');
  let findings = await probeWorkers(settings, runJob, workers);
  yield* findings;
  for (const mode of ['push', 'pull'] as const) {
    if (anyFailed([kafka, ...findings])) return;
    findings = await probeShuffle(settings, runJob, mode);
    yield* findings;
  }
}
