import { KIB } from '../base/units.ts';
import { NO_TICKET, RUN_KINIT } from '../hadoop/client/helper.ts';
import { parseAttempt } from '../hadoop/ids.ts';
import type { LogName, LogRange, Master } from '../hadoop/master.ts';
import { commandOf, type JobSpec, type Stage } from '../job/job-spec.ts';
import { oldClassName } from '../job/newer-names.ts';
import type { Diagnosis } from '../job/outcome.ts';
import { splitterOf } from '../records/dialect.ts';
import { type Evidence, probableCause } from './causes.ts';
import { fingerprintsOf, type MaskedJob, maskDiagnosis } from './masking.ts';
import { obstacleIn } from './obstacles.ts';
import { describeInput, describeSplit, inputOf } from './pieces.ts';
import type { FailedAttempt } from './remote-job.ts';

/** What a diagnosis needs to know of a job. */
export type DiagnosedJob = Pick<JobSpec, 'conf' | 'files' | 'cwd'> & MaskedJob;

const STDERR_LINES = 20;
const LAST_WORDS = /(?:Error|Exception) running child[\s:]*([\s\S]*)/;
export const ROLES: Record<Stage, Evidence['role']> = { map: 'Mapper', combine: 'Combiner', reduce: 'Reducer' };
/** Streaming prints its own Java stack traces into the task's stderr. */
const STREAMING_TRACE = /^java\.\S+(: .*)?\n(\tat .*\n)*?\tat org\.apache\.hadoop\..*\n(\t.*\n|Caused by: .*\n)*/gm;

/** What LastRecords.java adds to it. */
const LAST_RECORDS = /mrbridge: (records in|last output)=.*\n?/g;
/** What Group.java puts before the words of each program, where several share a stderr. */
const MEMBER_START = /mrbridge: running (attempt\w+)(?: split=(.*))?\n?/g;
const PROGRAM_FAILED = /subprocess failed with code|Broken pipe|failed to report status|taskTimedOut: true/;

export function stageOf({ attempt = '', details = '' }: Pick<Diagnosis, 'attempt' | 'details'>): Stage {
  if (/The combiner failed|CombinerRunner/.test(details)) return 'combine';
  return (parseAttempt(attempt)?.isMap ?? true) ? 'map' : 'reduce';
}

export function endOf(stderr: string): string {
  return stderr.trimEnd().split('\n').slice(-STDERR_LINES).join('\n');
}

export function keyOf({ conf }: Pick<JobSpec, 'conf'>, stage: Stage, line: string): string {
  const bytes = Buffer.from(line);
  return bytes.toString(
    'utf8',
    0,
    splitterOf(conf, stage === 'map' ? 'map' : 'reduce').keyLength(bytes, 0, bytes.length),
  );
}

/** How far the program had come: in the adapter's words, or else in Streaming's. */
function lastRecords(
  spec: DiagnosedJob,
  stage: Stage,
  { stderr, stdout, hadoops }: Record<'stderr' | 'stdout' | 'hadoops', string>,
): Partial<Diagnosis> {
  const last = (pattern: RegExp, text: string): string[] | undefined => [...text.matchAll(pattern)].at(-1);
  const own = last(/mrbridge: records in=(\d+) out=(-?\d+)(?: of=(\w+))?(?: split=(.*))?/g, stderr);
  const started = last(MEMBER_START, stderr) ?? last(MEMBER_START, stdout);
  // Streaming also logs its counts along the way, but never at the start of a line.
  const [, given, written] = own ?? last(/^R\/W\/S=(\d+)\/(\d+)/gm, hadoops) ?? [];
  const line = (last(/mrbridge: last output=(.*)/g, stderr) ?? last(/^last tool output: \|(.*)\|$/gm, hadoops))?.[1];
  return {
    member: own?.[3] ?? started?.[1],
    ...inputOf(spec.conf, own?.[4] ?? started?.[2], { stdout, hadoops }),
    recordsIn: given ? Number(given) : undefined,
    recordsOut: Number(written) >= 0 ? Number(written) : undefined,
    lastKey: line === undefined || written === '0' ? undefined : keyOf(spec, stage, line),
  };
}

/** Adds the way to the record, where a program failed on input that can be had again. */
export function withReplay(diagnosis: Diagnosis, keepsShuffle: boolean): Diagnosis {
  const { attempt, command, split, pieces, details = '' } = diagnosis;
  const hasInput = stageOf(diagnosis) === 'reduce' ? keepsShuffle : (split ?? pieces) !== undefined;
  return command && hasInput && PROGRAM_FAILED.test(details)
    ? { ...diagnosis, replay: `mrbridge job replay ${attempt}` }
    : diagnosis;
}

/** Gathers what the worker knows of a failed attempt, and names the probable cause. */
export async function diagnose(spec: DiagnosedJob, failure: FailedAttempt, master: Master): Promise<Diagnosis> {
  const { attempt, web } = failure;
  // The worker may be the thing that failed, and Hadoop's own account is enough to go on.
  const log = async (name: LogName, range: LogRange): Promise<string> =>
    (await master.readLog(web, attempt, name, range).catch(() => undefined)) ?? '';
  const isMap = parseAttempt(attempt)?.isMap ?? true;
  const [sharedStderr, stdout, syslog] = await Promise.all([
    log('stderr', { last: 32 * KIB }),
    log('stdout', { last: (isMap ? 256 : 8) * KIB }),
    // Hadoop 3 logs its whole class path before it names the split.
    isMap ? log('syslog', { first: 128 * KIB }) : '',
  ]);
  // A TaskTracker can lose a task's last words, but the task has also written them to its own log.
  const details = failure.details || (LAST_WORDS.exec(await log('syslog', { last: 32 * KIB }))?.[1] ?? '');
  const stage = stageOf({ attempt, details });
  const command = commandOf(spec, stage);
  const lastStart = [...sharedStderr.matchAll(MEMBER_START)].at(-1)?.index;
  const rawStderr = sharedStderr.slice(lastStart);
  const { member, ...records } = lastRecords(spec, stage, {
    stderr: rawStderr,
    stdout,
    hadoops: `${syslog}\n${details}`,
  });
  const stderr = endOf(rawStderr.replace(STREAMING_TRACE, '').replace(LAST_RECORDS, '').replace(MEMBER_START, ''));
  const host = URL.canParse(web) ? new URL(web).hostname : undefined;
  const finding = probableCause({ spec, role: ROLES[stage], command, input: records.input, stderr, details });
  const facts = {
    attempt,
    ...(member && member !== attempt && { member }),
    command,
    host,
    ...records,
    stderr: stderr || undefined,
    details,
  };
  return maskDiagnosis({ ...finding, obstacle: obstacleIn(details), ...facts }, fingerprintsOf(spec));
}

/** For a job that Hadoop would not take. */
export function diagnoseRefusal(message: string, details: string | undefined): Diagnosis {
  const cause = message.split('\n')[0].replace(/^(\w+\.)+\w+(Exception|Error): /, '');
  const newClass = /org\.apache\.hadoop\.mapreduce\.lib\.[\w.]+\w/.exec(message)?.[0];
  const steps: [RegExp, string][] = [
    [NO_TICKET, `Your Kerberos ticket is missing or has expired. ${RUN_KINIT}`],
    [
      /Job directory .* already exists/,
      'The JobTracker has restarted, and gave an id out again. Submit the job again.',
    ],
    [
      /already exists/,
      'Choose another -output, or remove that one with "mrbridge fs -rmr". If a failed job left it, "mrbridge job rerun" takes it over.',
    ],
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
  return {
    cause,
    nextStep: nextStep ?? "Run it with -verbose to see Hadoop's full account.",
    obstacle: obstacleIn(message),
    details,
  };
}

function describeMember(member: string): string {
  const { isMap, number } = parseAttempt(member) ?? {};
  return `${isMap ? 'split' : 'partition'} ${number}`;
}

export function formatDiagnosis(diagnosis: Diagnosis): string {
  const { cause, nextStep, command, host, attempt, member, recordsIn, recordsOut, lastKey, stderr, replay } = diagnosis;
  const counts = Object.entries({ in: recordsIn, out: recordsOut }).filter(([, count]) => count !== undefined);
  const facts = Object.entries({
    Command: command,
    Host: host,
    Attempt: attempt,
    Running: member && describeMember(member),
    Input: describeInput(diagnosis),
    Split: describeSplit(diagnosis),
    Records: counts.map(([way, count]) => `${count} ${way}`).join(', '),
    'Last key written': lastKey === undefined ? undefined : JSON.stringify(lastKey),
  }).filter(([, value]) => value);
  return [
    `Probable cause: ${cause}`,
    ...facts.map(([name, value]) => `  ${name}: ${value}`),
    ...(stderr ? ['  End of stderr:', ...stderr.split('\n').map((line) => `    ${line}`)] : []),
    `Next step: ${nextStep}`,
    ...(replay ? [`To see the record that broke it: ${replay}`] : []),
  ].join('\n');
}
