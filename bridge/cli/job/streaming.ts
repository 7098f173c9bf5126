import { constants } from 'node:os';
import { BridgeError } from '../../base/errors.ts';
import { defaultHome } from '../../base/paths.ts';
import { loadClusterSettings } from '../../config/settings.ts';
import { diagnosisOfMessage } from '../../diagnosis/causes/attempt.ts';
import type { JobEvent, JobResult } from '../../job/events.ts';
import type { Rerun } from '../../rerun/rerun.ts';
import { runJob } from '../../submit/run-job.ts';
import { chooseCluster, sayStock } from '../hadoop/conf.ts';
import { runOnTerminal, toolLaunch } from '../hadoop/tool.ts';
import { JobLog } from '../output/job-log.ts';
import { interruption, print } from '../output/terminal.ts';
import { printHelp, wantsHelp } from './help.ts';

const HELP = `Usage: mrbridge streaming [--json] [--detach] [generic options] [streaming options]

Runs a Hadoop Streaming job, with Hadoop's own arguments and exit codes.
Generic options (-D, -files, -archives, -libjars, -conf) come first. -info lists every option.
"mrbridge config" lists the settings that -D mrbridge.NAME=VALUE takes, and "mrbridge try" tries a job first.

  --json     end with the result as one line of JSON on stdout
  --detach   print only the job id on stdout, and return; follow it with "mrbridge job wait"

Examples:
  mrbridge streaming -input books -output counts -mapper map.py -reducer sum.py -file map.py -file sum.py
  mrbridge streaming -D mrbridge.shuffle=pull -input in -output out -mapper cat -reducer 'uniq -c'`;

export const OWN_FLAGS = ['--json', '--detach'];

/** Streaming's exit status for an I/O error during submission. */
const IO_ERROR = 5;

export async function streaming(given: string[], asHadoop: boolean): Promise<number> {
  const tool = given[0]?.toLowerCase();
  const args = tool === 'streamjob' ? given.slice(1) : given;
  if (wantsHelp(args)) return printHelp(HELP, args);
  const { settings, otherCluster } = await chooseCluster(loadClusterSettings(defaultHome()), 'hadoop');
  if (otherCluster) {
    const flag = OWN_FLAGS.find((each) => args.includes(each));
    const next = `Leave out that, or ${flag}.`;
    if (flag) throw new BridgeError('BAD_CONFIG', `${otherCluster} is not for the attached cluster. ${next}`);
    sayStock(otherCluster);
  } else if (tool !== 'dumptb' && tool !== 'loadtb') return submit(args, asHadoop);
  return runOnTerminal(await toolLaunch(settings, 'org.apache.hadoop.streaming.HadoopStreaming', given, !otherCluster));
}

/** On one line, so that it is also the last line. */
export function printResult(result: JobResult): void {
  process.stdout.write(`${JSON.stringify(result)}\n`);
}

/** Runs a job with its log on stderr, and returns the exit status. */
export async function submit(
  words: string[],
  asHadoop: boolean,
  { cwd, rerun }: { cwd?: string; rerun?: Rerun } = {},
): Promise<number> {
  const [json, detach] = OWN_FLAGS.map((flag) => words.includes(flag));
  const args = words.filter((word) => !OWN_FLAGS.includes(word));
  const log = new JobLog(asHadoop);
  const signal = interruption();
  signal.addEventListener('abort', () =>
    log.line('WARN', 'Killing the job and cleaning up. Interrupt again to leave at once.'),
  );
  const onEvent = (event: JobEvent): void =>
    log.event(event.type === 'printed' && (json || detach) ? { ...event, stream: 'stderr' } : event);
  let result: JobResult;
  try {
    result = await runJob(args, { cwd, signal, onEvent }, { rerun, detach });
    log.result(result, args.includes('-verbose') || args.includes('-debug'));
  } catch (error) {
    if (!(error instanceof BridgeError)) throw error;
    log.line('ERROR', `Error launching job. ${error.message}`);
    process.stderr.write('Streaming Command Failed!\n');
    const exitCode = error.code === 'UNREACHABLE' || error.code === 'REFUSED' ? IO_ERROR : 1;
    result = { exitCode, state: 'refused', counters: {}, diagnosis: diagnosisOfMessage(error.message) };
  }
  if (signal.aborted && result.exitCode !== 0)
    result.exitCode = 128 + constants.signals[signal.reason as NodeJS.Signals];
  if (json) printResult(result);
  else if (detach && result.job) print(result.job);
  return result.exitCode;
}
