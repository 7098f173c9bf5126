import type { Obstacle } from './obstacle.ts';

/** Values by group and name, as Hadoop displays them. */
export type Counters = Record<string, Record<string, bigint>>;

/** Why a job failed. Whatever could not be found out is left out. */
export interface Diagnosis {
  cause: string;
  nextStep: string;
  /** Present where the bridge may be at fault, and absent where the job is. */
  obstacle?: Obstacle;
  attempt?: string;
  /** In a grouped task: the attempt that the program was told it is, which has its split's or partition's number. */
  member?: string;
  command?: string;
  host?: string;
  input?: string;
  /** The bytes of `input` that the map read. */
  split?: { start: number; length: number };
  /** In a combined split, the last that the mapper had read: a line of `input`, or else a record of `split`, from 1. */
  line?: number;
  record?: number;
  /** For a split of several files. `input` is then the last of them that the mapper had begun to read. */
  combined?: { count: number; first: string; last: string };
  /** Each of those, as PATH:START+LENGTH. The daemon is not told. */
  pieces?: string[];
  /** How many records the program had been given, some of which it may not have read yet, and how many it wrote. */
  recordsIn?: number;
  recordsOut?: number;
  /** The last that it wrote. */
  lastKey?: string;
  /** The command that finds the record which broke it. */
  replay?: string;
  /** The end of the program's stderr. */
  stderr?: string;
  /** Hadoop's own account, Java stack trace and all. */
  details?: string;
}

/** For a job whose state is `unknown`. */
export function diagnoseLoss(job: string): Diagnosis {
  return {
    cause: `The master has lost ${job}, as it does in a restart, so there is no telling how it ended.`,
    nextStep: 'Look for _SUCCESS in its output. If that is missing, remove the output and submit the job again.',
  };
}

/** The same in JSON, where a value beyond 2^53 is its digits in a string. */
export type JsonCounters = Record<string, Record<string, number | string>>;

/** Users name their own counters, so no name may meet Object's prototype. */
export function mapValues<A, B>(entries: Record<string, A>, change: (value: A) => B): Record<string, B> {
  return Object.assign(
    Object.create(null),
    Object.fromEntries(Object.entries(entries).map(([name, value]) => [name, change(value)])),
  );
}

export function countersToJson(counters: Counters): JsonCounters {
  return mapValues(counters, (group) =>
    mapValues(group, (value) => (Number.isSafeInteger(Number(value)) ? Number(value) : String(value))),
  );
}

export function countersFromJson(counters: JsonCounters): Counters {
  return mapValues(counters, (group) => mapValues(group, BigInt));
}

/** Lets JSON.stringify take a result, which it would refuse for its bigints. A copy made by spreading it does too. */
export function serialisable<T extends { counters: Counters }>(result: T): T {
  const { counters } = result;
  Object.defineProperty(result, 'toJSON', { value: () => ({ ...result, counters: countersToJson(counters) }) });
  if (!('toJSON' in counters)) Object.defineProperty(counters, 'toJSON', { value: () => countersToJson(counters) });
  return result;
}
