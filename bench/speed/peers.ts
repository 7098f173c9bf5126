// Whom the bridge is held against on each workload.

import { suitsSpark } from '../support/spark.ts';
import type { Workload } from '../workloads.ts';

const ENGINES = ['stock', 'uber', 'tez', 'spark'] as const;
const TUNINGS = ['default', 'tuned'] as const;

export type Engine = (typeof ENGINES)[number];

export interface Peer {
  name: string;
  engine: Engine;
  tuning: (typeof TUNINGS)[number];
}

export const PEER_CHOICES: string[] = [
  ...ENGINES,
  ...TUNINGS,
  ...ENGINES.flatMap((engine) => TUNINGS.map((tuning) => `${engine}-${tuning}`)),
];

const jobsOf = (workload: Workload): string[][] => workload.jobs('input', 'work', 'data');

function canRun(engine: Engine, workload: Workload, version: string): boolean {
  if (engine === 'stock') return true;
  if (!version.startsWith('3.') || workload.script) return false;
  if (engine === 'uber') return workload.small !== undefined;
  if (workload.isJava) return engine === 'tez' && workload.suitsTez === true;
  return engine === 'tez' || jobsOf(workload).every(suitsSpark);
}

/** The likely fastest come first, since their times are the limits of the rest. `choices` are of PEER_CHOICES. */
export function peersOf(workload: Workload, version: string, choices: string[]): Peer[] {
  const order: Engine[] =
    workload.small === 'many files' ? ['spark', 'tez', 'uber', 'stock'] : ['uber', 'tez', 'spark', 'stock'];
  const engines = order.filter((engine) => canRun(engine, workload, version));
  return TUNINGS.flatMap((tuning) =>
    engines
      .filter((engine) => [engine, tuning, `${engine}-${tuning}`].some((choice) => choices.includes(choice)))
      .map((engine) => ({ name: `${engine} ${tuning}`, engine, tuning })),
  );
}

/** Spark has a partitioner and a line format of its own. Without reducers, Tez too is held only to the same records. */
export function writesStocksParts({ engine }: Peer, workload: Workload): boolean {
  const isMapOnly = !workload.isJava && jobsOf(workload).every((args) => !args.includes('-reducer'));
  return engine !== 'spark' && !(engine === 'tez' && isMapOnly);
}
