import type { Family } from '../../hadoop/family.ts';
import type { JobSpec } from '../../job/job-spec.ts';
import type { Diagnosis } from '../../job/outcome.ts';

/** What decides which properties and options a next step may name. */
export type Configured = Pick<JobSpec, 'conf'> & { profile: { family: Family } };

/** What is known of one failed attempt. */
export interface Evidence {
  spec: Configured & Pick<JobSpec, 'files' | 'cwd'>;
  role: 'Mapper' | 'Combiner' | 'Reducer';
  attempt?: string;
  command?: string;
  input?: string;
  stderr: string;
  details: string;
}

export type Cause = Pick<Diagnosis, 'cause' | 'nextStep'>;

/** The evidence, with what every rule wants worked out. */
export interface Case extends Evidence {
  /** Such as `Mapper "clean.py"`. */
  who: string;
  /** The kind of task. The bridge runs combiners in maps. */
  stage: 'map' | 'reduce';
  words: string[];
  exitStatus?: number;
  /** The errno with which the program could not be started. */
  startError?: number;
}

export type Rule = (facts: Case) => Cause | undefined;

/** The exit status after SIGKILL. */
export const KILLED = 137;

/** Only a streaming job has a stream.* property. */
export function isStreaming({ conf }: Pick<JobSpec, 'conf'>): boolean {
  return [...conf.properties.keys()].some((name) => name.startsWith('stream.'));
}
