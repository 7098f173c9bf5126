import { KIB } from '../base/units.ts';
import { NO_TICKET, RUN_KINIT } from '../hadoop/helper.ts';
import { parseAttempt } from '../hadoop/ids.ts';
import type { LogName, LogRange, Master } from '../hadoop/master.ts';
import { type Evidence, probableCause } from './causes.ts';
import type { Diagnosis } from './events.ts';
import { commandOf, type JobSpec, type Stage } from './job-spec.ts';
import { oldClassName } from './newer-names.ts';
import type { FailedAttempt } from './remote-job.ts';

const STDERR_LINES = 20;
const LAST_WORDS = /(?:Error|Exception) running child[\s:]*([\s\S]*)/;
const ROLES: Record<Stage, Evidence['role']> = { map: 'Mapper', combine: 'Combiner', reduce: 'Reducer' };
/** Streaming prints its own Java stack traces into the task's stderr. */
const STREAMING_TRACE = /^java\.\S+(: .*)?\n(\tat .*\n)*?\tat org\.apache\.hadoop\..*\n(\t.*\n|Caused by: .*\n)*/gm;

/** Gathers what the worker knows of a failed attempt, and names the probable cause. */
export async function diagnose(spec: JobSpec, failure: FailedAttempt, master: Master): Promise<Diagnosis> {
  const { attempt, web } = failure;
  // The worker may be the thing that failed, and Hadoop's own account is enough to go on.
  const log = async (name: LogName, range: LogRange): Promise<string> =>
    (await master.readLog(web, attempt, name, range).catch(() => undefined)) ?? '';
  const isMap = parseAttempt(attempt)?.isMap ?? true;
  const [rawStderr, syslog] = await Promise.all([
    log('stderr', { last: 32 * KIB }),
    // Hadoop 3 logs its whole class path before it names the split.
    isMap ? log('syslog', { first: 128 * KIB }) : '',
  ]);
  // A TaskTracker can lose a task's last words, but the task has also written them to its own log.
  const details = failure.details || (LAST_WORDS.exec(await log('syslog', { last: 32 * KIB }))?.[1] ?? '');
  const stage = /The combiner failed|CombinerRunner/.test(details) ? 'combine' : isMap ? 'map' : 'reduce';
  const command = commandOf(spec, stage);
  const input = /Processing split: (.+):\d+\+\d+$/m.exec(syslog)?.[1];
  const stderr = rawStderr.replace(STREAMING_TRACE, '').trimEnd().split('\n').slice(-STDERR_LINES).join('\n');
  const host = URL.canParse(web) ? new URL(web).hostname : undefined;
  const finding = probableCause({ spec, role: ROLES[stage], command, input, stderr, details });
  return { ...finding, attempt, command, host, input, stderr: stderr || undefined, details };
}

/** For a job that Hadoop would not take. */
export function diagnoseRefusal(message: string, details: string | undefined): Diagnosis {
  const cause = message.split('\n')[0].replace(/^(\w+\.)+\w+(Exception|Error): /, '');
  const newClass = /org\.apache\.hadoop\.mapreduce\.lib\.[\w.]+\w/.exec(message)?.[0];
  const steps: [RegExp, string][] = [
    [NO_TICKET, `Your Kerberos ticket is missing or has expired. ${RUN_KINIT}`],
    [/already exists/, 'Choose another -output, or remove that one with "mrbridge fs -rmr".'],
    [
      /Input path does not exist|matches 0 files/i,
      'Check -input; it names a path in HDFS. Upload with "mrbridge fs -put".',
    ],
    [/Not a file/, 'Hadoop does not look into subfolders. Name them with a pattern, such as dir/*/.'],
    [/does not exist/, 'Check the path.'],
    [/safe mode|not yet RUNNING/i, 'The cluster is still starting. Try again in a moment.'],
    [/Connection refused|ConnectException/, 'Check the cluster with "mrbridge cluster status" or "mrbridge doctor".'],
  ];
  const working = newClass && oldClassName(newClass);
  const nextStep = working ? `Use ${working}.` : steps.find(([pattern]) => pattern.test(message))?.[1];
  return { cause, nextStep: nextStep ?? "Run it with -verbose to see Hadoop's full account.", details };
}

export function formatDiagnosis({ cause, nextStep, command, host, attempt, input, stderr }: Diagnosis): string {
  const facts = Object.entries({ Command: command, Host: host, Attempt: attempt, Input: input }).filter(
    ([, value]) => value,
  );
  return [
    `Probable cause: ${cause}`,
    ...facts.map(([name, value]) => `  ${name}: ${value}`),
    ...(stderr ? ['  End of stderr:', ...stderr.split('\n').map((line) => `    ${line}`)] : []),
    `Next step: ${nextStep}`,
  ].join('\n');
}
