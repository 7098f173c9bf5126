export interface AttemptId {
  job: string;
  /** The task, such as `m_000003`. */
  task: string;
  isMap: boolean;
  number: number;
}

export const JOB_ID = /^job_\d+_\d+$/;

/** As Hadoop spells it, which also takes a number without its leading zeros. Undefined for what is no job id. */
export function canonicalJobId(text: string): string | undefined {
  return JOB_ID.test(text) ? text.replace(/\d+$/, (number) => String(BigInt(number)).padStart(4, '0')) : undefined;
}

export function parseAttempt(attempt: string): AttemptId | undefined {
  const match = /^attempt_(\d+_\d+)_(([mr])_(\d+))_\d+$/.exec(attempt);
  return match
    ? { job: `job_${match[1]}`, task: match[2], isMap: match[3] === 'm', number: Number(match[4]) }
    : undefined;
}

export function taskOf(attempt: string): string {
  return attempt.replace('attempt', 'task').replace(/_\d+$/, '');
}

/** Each ApplicationMaster of a job numbers a task's attempts from the next thousand. */
const ATTEMPTS_PER_MASTER = 1000;

export function haveSameMaster(attempt: string, other: string): boolean {
  const masterOf = (id: string): number => Math.floor(Number(id.split('_').at(-1)) / ATTEMPTS_PER_MASTER);
  return masterOf(attempt) === masterOf(other);
}
