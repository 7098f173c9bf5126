import { defaultHome } from '../base/paths.ts';
import { hadoopClient, hadoopUser } from '../config/hadoop.ts';
import { loadClusterSettings } from '../config/settings.ts';
import { assertClusterAnswers } from '../hadoop/reachability.ts';
import { familyOf } from '../hadoop/versions.ts';
import { misplacedOption, parseArguments } from '../job/arguments.ts';
import type { JobOptions, JobResult } from '../job/events.ts';
import { serialisable } from '../job/outcome.ts';
import { withRestartClaim } from '../rerun/restart-claim.ts';
import type { JobRequest } from './request.ts';
import { startSubmitter } from './submitter.ts';

/**
 * Runs one Hadoop Streaming job, given Streaming's own arguments. It resolves however the job ends, and rejects with
 * a BridgeError only when mrbridge itself cannot get as far as submitting it.
 */
export function runStreamingJob(args: string[], options: JobOptions = {}): Promise<JobResult> {
  return runJob(args, options);
}

/** The same, but it resolves as soon as Hadoop has the job, with the state `detached` and the job's id. */
export function submitStreamingJob(args: string[], options: JobOptions = {}): Promise<JobResult> {
  return runJob(args, options, { detach: true });
}

export type Manner = Pick<JobRequest, 'rerun' | 'detach' | 'fallback' | 'claimRestart'>;

export async function runJob(args: string[], options: JobOptions, manner: Manner = {}): Promise<JobResult> {
  const result = await withRestartClaim(options.home ?? defaultHome(), (claimRestart) =>
    // JavaScript callers pass numbers too.
    untilOutcome(args.map(String), options, { ...manner, claimRestart }),
  );
  return serialisable(result);
}

async function untilOutcome(args: string[], options: JobOptions, manner: Manner): Promise<JobResult> {
  const startedAt = Date.now();
  const { home = defaultHome(), cwd = process.cwd(), signal, onEvent: emit = () => {} } = options;
  const settings = loadClusterSettings(home);
  const diagnosis = misplacedOption(parseArguments(args));
  if (diagnosis) return { exitCode: 1, state: 'refused', counters: {}, diagnosis };
  const client = await hadoopClient(settings, (line) => emit({ type: 'printed', stream: 'stderr', text: `${line}\n` }));
  // Hadoop's client would retry for ten seconds first, and then print a stack trace.
  if (args.includes('-input') && !args.includes('-fs')) await assertClusterAnswers(settings);
  for (let { fallback } = manner; ; ) {
    const submitter = startSubmitter(client, familyOf(settings), args, cwd, emit);
    try {
      // The Kafka and HDFS clients load, and the user logs in, while the JVM starts.
      const [{ submitJob }, user] = await Promise.all([import('./submit-job.ts'), hadoopUser(settings)]);
      const outcome = await submitJob(submitter, {
        args,
        cwd,
        home,
        user,
        settings,
        startedAt,
        ...manner,
        fallback,
        emit,
        signal,
      });
      // Only a job with a shuffle of the bridge's falls back, so there is one more round at most.
      if ('state' in outcome) return outcome;
      fallback = outcome;
    } finally {
      submitter.link.close();
    }
  }
}
