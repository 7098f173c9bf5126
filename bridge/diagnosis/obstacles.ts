// Hadoop passes a task's failure on as text. This is the one place that turns such text into a code.

import type { Obstacle } from '../job/obstacle.ts';

/** What the adapter and the agent begin their failures with, as in `mrbridge [OVERRIDDEN reducers=2] The site …`. */
const MARKED = /mrbridge \[(\w+)((?: \w+=\d+)*)\] (.*)/;
/** The workers' Java or Hadoop is not what the client's probe saw. */
const UNLINKED =
  /^(?=.*(?:mrbridge|Bridge(?:Task|Program)|FamilyTask)).*?((?:NoSuch(?:Method|Field)|IncompatibleClassChange|AbstractMethod|IllegalAccess|UnsupportedClassVersion)Error[^\n]*)/s;
/** The agent counts against the limit too, so the job may fit without it. */
export const OVER_MEMORY = /beyond .*memory.limit/i;
/** YARN stops such a container with SIGTERM, and the task may report its program's end before YARN says why. */
const TERMINATED = /subprocess failed with code 143/;
export const FETCH_FAILURES = /Too many fetch.failures/;

export interface MarkedFailure {
  code: string;
  fields: Record<string, number | undefined>;
  message: string;
}

export function markedFailureIn(details: string): MarkedFailure | undefined {
  const [, code, fields, message] = MARKED.exec(details) ?? [];
  if (code === undefined) return undefined;
  const pairs = [...fields.matchAll(/(\w+)=(\d+)/g)].map(([, name, value]) => [name, Number(value)]);
  return { code, fields: Object.fromEntries(pairs), message };
}

/** The bridge's part in a failure, from Hadoop's account of it. Undefined where the job itself is at fault. */
export function obstacleIn(details: string): Obstacle | undefined {
  const marked = markedFailureIn(details);
  if (marked) return obstacleOf(marked);
  const unlinked = UNLINKED.exec(details)?.[1];
  if (unlinked) return { code: 'UNLINKED', detail: unlinked };
  if (FETCH_FAILURES.test(details)) return { code: 'OUTPUT_LOST' };
  return OVER_MEMORY.test(details) || TERMINATED.test(details) ? { code: 'OVER_MEMORY' } : undefined;
}

function obstacleOf({ code, fields, message }: MarkedFailure): Obstacle {
  const [detail] = message.split('. ');
  if (code === 'OVERRIDDEN' || code === 'UNACCOUNTED') return { code, detail, reducers: fields.reducers || undefined };
  if (code === 'UNLINKED') return { code, detail };
  return code === 'DATA_LOST' ? { code: 'OUTPUT_LOST' } : { code: 'AGENT_FAILED', error: code };
}
