import { getText } from '../base/http.ts';
import { parseAttempt } from './ids.ts';
import { attemptsOnNode, nodeManagers, readContainerLog } from './node-managers.ts';
import type { HadoopProfile } from './versions.ts';

export type LogName = 'stderr' | 'stdout' | 'syslog';

/** Which bytes of a log: so many from its start, or from its end. */
export type Part = { first: number } | { last: number };

/** The JVM's and Hadoop's own chatter, which is not the program's. */
const NOISE = /^(NOTE: Picked up JDK_JAVA_OPTIONS|Picked up JAVA_TOOL_OPTIONS|log4j:WARN|SLF4J:).*\n/gm;

async function fromTaskTracker(web: string, attempt: string, log: LogName, part: Part): Promise<string | undefined> {
  const range =
    'first' in part ? { start: '0', end: String(part.first) } : { start: String(-part.last - 1), end: '-1' };
  const query = new URLSearchParams({ attemptid: attempt, filter: log, plaintext: 'true', ...range });
  return getText(new URL(`/tasklog?${query}`, web));
}

async function fromNodeManager(web: string, attempt: string, log: LogName, part: Part): Promise<string | undefined> {
  for await (const found of attemptsOnNode(web, parseAttempt(attempt)?.job ?? '')) {
    if (found.attempt === attempt)
      return readContainerLog(web, found.container, log, 'first' in part ? part.first : -part.last);
  }
  return undefined;
}

/**
 * Where the logs may be of an attempt whose completion event gives the address `web`. On YARN that is the shuffle
 * service's, which has none, so they are with a NodeManager of the same host.
 */
export async function logServers(
  family: HadoopProfile['family'],
  web: string,
  resourceManagerUrl: string,
): Promise<string[]> {
  if (family === 'classic') return [web];
  return (await nodeManagers(resourceManagerUrl)).filter((node) => new URL(node).hostname === new URL(web).hostname);
}

/** Part of one attempt's log, from the worker at `web`; undefined if that worker does not have it. */
export async function readTaskLog(
  family: HadoopProfile['family'],
  web: string,
  attempt: string,
  log: LogName,
  part: Part,
): Promise<string | undefined> {
  const text = await (family === 'classic' ? fromTaskTracker : fromNodeManager)(web, attempt, log, part);
  return text?.replace(NOISE, '');
}
