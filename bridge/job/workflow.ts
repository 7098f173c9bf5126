// Pig and Hive tell each job which script or query it is a step of, in Hadoop's mapreduce.workflow properties.

import type { JobConf } from '../hadoop/conf/job-conf.ts';

const MAX_LENGTH = 200;

/** The job's name with its aliases or its stage, and the id that it shares with the other steps. */
export function asStep(name: string, conf: JobConf): { name: string; workflow?: string } {
  const workflow = conf.get('mapreduce.workflow.id')?.slice(-MAX_LENGTH);
  if (!workflow) return { name };
  // Pig numbers the relations that have no alias.
  const aliases = conf
    .get('pig.alias')
    ?.split(',')
    .filter((alias) => !/^\d/.test(alias))
    .join();
  const step = (aliases || conf.get('mapreduce.workflow.node.name'))?.slice(0, MAX_LENGTH);
  return { name: step && !name.endsWith(`(${step})`) ? `${name} (${step})` : name, workflow };
}

/** The same jobs, with the steps of a workflow where its first one is. */
export function byWorkflow<Job extends { workflow?: string }>(jobs: Job[]): Job[] {
  const groups = new Map<unknown, Job[]>();
  for (const job of jobs) {
    const group = groups.get(job.workflow ?? job) ?? [];
    groups.set(job.workflow ?? job, group);
    group.push(job);
  }
  return [...groups.values()].flat();
}

/** Both make their ids end in a UUID. */
export function shortWorkflow(workflow: string): string {
  return workflow.replace(/^.*-[\da-f]{4}(?=[\da-f]{8}$)/, '');
}
