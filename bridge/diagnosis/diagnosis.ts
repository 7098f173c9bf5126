import { KIB } from '../base/units.ts';
import { parseAttempt } from '../hadoop/ids.ts';
import type { LogName, LogRange, Master } from '../hadoop/master.ts';
import { commandOf, type JobSpec, type Stage } from '../job/job-spec.ts';
import type { Diagnosis } from '../job/outcome.ts';
import { splitterOf } from '../records/dialect.ts';
import { probableCause } from './causes/attempt.ts';
import type { Evidence } from './causes/evidence.ts';
import { type Asked, causeOfMessage, firstStatement } from './causes/job.ts';
import { messageIn, statementsIn } from './causes/stack-trace.ts';
import { fingerprintsOf, type MaskedJob, maskDiagnosis } from './masking.ts';
import { obstacleIn } from './obstacles.ts';
import { describeInput, describeSplit, inputOf } from './pieces.ts';
import type { FailedAttempt } from './remote-job.ts';

/** What a diagnosis needs to know of a job. */
export type DiagnosedJob = Evidence['spec'] & MaskedJob;

const STDERR_LINES = 20;
const LAST_WORDS = /(?:Error|Exception) running child[\s:]*([\s\S]*?)(?=\n\d{4}-\d\d-\d\d |$)/;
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
  // A TaskTracker can lose a task's last words, and of an Error Hadoop passes on no trace. The task's own log has both.
  const lastWords =
    /^(Error: |$)/.test(failure.details) && !/\n\s+at /.test(failure.details)
      ? LAST_WORDS.exec(await log('syslog', { last: 32 * KIB }))?.[1]
      : undefined;
  const details = [failure.details, lastWords].filter(Boolean).join('\n');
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
  const finding = probableCause({ spec, role: ROLES[stage], attempt, command, input: records.input, stderr, details });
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
export function diagnoseRefusal(message: string, details: string | undefined, job: Asked): Diagnosis {
  const unknown = {
    cause: firstStatement(message),
    nextStep: `Check the job's arguments, and the cluster with "mrbridge doctor".`,
  };
  return { ...(causeOfMessage(message, job) ?? unknown), obstacle: obstacleIn(message), details };
}

/** What Hadoop's account says beyond the cause and stderr, so that a diagnosis never says less than Hadoop's client. */
function unsaid({ cause, nextStep, stderr = '', details = '' }: Diagnosis): string[] {
  const said = `${cause} ${nextStep}\n${stderr}`;
  const inOurWords = (line: string): string => messageIn(line).replace(/.*subprocess failed with code/, 'exit status');
  return statementsIn(details).filter((line) => !said.includes(inOurWords(line)));
}

function block(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [`  ${title}:`, ...lines.map((line) => `    ${line}`)] : [];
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
    ...block('Hadoop says', unsaid(diagnosis)),
    ...block('End of stderr', stderr ? stderr.split('\n') : []),
    `Next step: ${nextStep}`,
    ...(replay ? [`To see the record that broke it: ${replay}`] : []),
  ].join('\n');
}
