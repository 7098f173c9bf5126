import { BridgeError } from '../base/errors.ts';
import type { HadoopClient } from './client/client.ts';
import type { Helper } from './client/helper.ts';
import type { WebLogin } from './web-login.ts';

export type JobEnd = 'succeeded' | 'failed' | 'killed';
/** `unknown` is a job that the master has never heard of, or has lost in a restart. */
export type JobState = 'running' | JobEnd | 'unknown';
export type AttemptState = 'running' | JobEnd;

export interface Attempt {
  attempt: string;
  state?: AttemptState;
  /** The web address of its worker, if Hadoop has said. */
  web?: string;
}

export interface AttemptLocations {
  attempts: Attempt[];
  /** Where to look for an attempt whose own worker is not known. */
  workers: string[];
  /** Workers that did not answer, and whose attempts are missing. */
  silent: string[];
}

export type LogName = 'stderr' | 'stdout' | 'syslog';
/** Which bytes of a log: so many from its start, or from its end. */
export type LogRange = { first: number } | { last: number };

/** It is asked for only where a JVM is needed. */
export type ClientCommand = () => Promise<HadoopClient>;

/** What a master may need beyond its address and a user's name. */
export interface MasterOptions {
  kerberos?: { helper: Helper; login: WebLogin };
  /** The history server's web address. */
  history?: string;
}

/** A task's container, beside its job's ApplicationMaster. */
export interface ContainerRequest {
  mb: number;
  cores: number;
  masterMb: number;
  queue: string;
}

/** The JobTracker or the ResourceManager, and the logs on its workers. */
export interface Master {
  version(): Promise<string>;
  countWorkers(): Promise<number>;
  /** Made from the random id that HDFS was given when it was formatted. */
  identity(hdfs: { nameNode: string; nameNodeWeb: string }): Promise<string>;
  stateOf(job: string): Promise<JobState>;
  /** Who submitted it. Undefined for a job that is unknown. */
  userOf(job: string): Promise<string | undefined>;
  /** By the master's clock, in milliseconds since 1970. Undefined where it does not say. */
  startOf(job: string): Promise<number | undefined>;
  endOf(job: string, helper: Helper): Promise<number | undefined>;
  unfinishedJobs(): Promise<string[]>;
  /** Absent where tasks have no containers. */
  grants?(requests: ContainerRequest[]): Promise<boolean[]>;
  /** How many of each the job's queue could be given at once. */
  containers?(requests: ContainerRequest[], countsCores: boolean): Promise<number[]>;
  /** Resolves once the kill is accepted, before the job has ended. */
  kill(job: string, client: ClientCommand): Promise<void>;
  attemptsOf(job: string, helper: Helper): Promise<AttemptLocations>;
  /** `web` is the attempt's worker. Undefined if there is no such log. */
  readLog(web: string, attempt: string, log: LogName, range: LogRange): Promise<string | undefined>;
}

export const MASTER_ANSWER_MS = 10_000;

export function needsKerberos(who: string): BridgeError {
  const next = 'Run "mrbridge attach" with site files that say so.';
  return new BridgeError('UNSUPPORTED', `${who} requires Kerberos, and this home is not set up for that. ${next}`);
}

/** Drops the JVM's and Hadoop's own chatter, which is not the program's. */
export function withoutChatter(log: string | undefined): string | undefined {
  return log?.replace(/^(NOTE: Picked up JDK_JAVA_OPTIONS|Picked up JAVA_TOOL_OPTIONS|log4j:WARN|SLF4J:).*\n?/gm, '');
}
