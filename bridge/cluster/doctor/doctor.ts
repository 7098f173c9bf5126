import type { Settings } from '../../config/schema.ts';
import { DaemonClient, TRUST_THE_DAEMON } from '../../daemon-client/daemon-client.ts';
import { checkAdapter, checkConf, checkJava, checkKerberos, checkMaster, checkWebHdfs } from './client-checks.ts';
import { judgeControlPlane } from './control-checks.ts';
import { anyFailed, type Finding, note } from './finding.ts';
import { checkKafka } from './kafka-checks.ts';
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
  const java = await checkJava(settings, say);
  const login = settings['hadoop.kerberos'] && java.status === 'ok' ? [await checkKerberos(settings)] : [];
  yield* [java, ...login];
  if (settings['hadoop.kerberos'] && anyFailed([java, ...login])) return;
  const [adapter, conf, webHdfs, { finding: master, workers }, kafka, daemon] = await Promise.all([
    java.status === 'ok' ? checkAdapter(settings) : undefined,
    checkConf(settings),
    checkWebHdfs(settings),
    checkMaster(settings),
    checkKafka(settings),
    new DaemonClient(settings).overview(),
  ]);
  yield* [
    ...(adapter ? [adapter] : []),
    conf,
    webHdfs,
    master,
    ...kafka,
    ...judgeControlPlane(settings, daemon, workers),
  ];
  if (daemon?.cluster === settings['cluster.id'] && !(await new DaemonClient(settings).dashboard()))
    yield note(
      'daemon',
      'It cannot be verified, so jobs tell it nothing and their records lack their data.',
      TRUST_THE_DAEMON,
    );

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
    if (anyFailed([...kafka, ...findings])) return;
    findings = await probeShuffle(settings, runJob, mode);
    yield* findings;
  }
}
