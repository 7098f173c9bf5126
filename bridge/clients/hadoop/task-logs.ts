import { getText } from '../../base/http.ts';
import { parseAttempt } from './ids.ts';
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

/** A NodeManager files logs by container, and only a container's own log says which attempt it ran. */
async function fromNodeManager(web: string, attempt: string, log: LogName, part: Part): Promise<string | undefined> {
  const cluster = parseAttempt(attempt)?.job.slice('job_'.length);
  const read = async (container: string, name: LogName, size: number): Promise<string | undefined> => {
    const text = await getText(new URL(`/ws/v1/node/containers/${container}/logs/${name}?size=${size}`, web));
    return text && /LogContents:\n([\s\S]*?)\n?End of LogType/.exec(text)?.[1];
  };
  const listing = await getText(new URL(`/logs/application_${cluster}/`, web));
  for (const container of new Set(listing?.match(/container_[e\d_]+\d/g))) {
    if (!(await read(container, 'launch_container.sh' as LogName, -4096))?.includes(attempt)) continue;
    return read(container, log, 'first' in part ? part.first : -part.last);
  }
  return undefined;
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
