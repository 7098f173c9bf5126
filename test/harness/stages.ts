import { DEFAULT_VERSION } from '../../bridge/hadoop/versions.ts';
import type { Shape } from './shape.ts';

export interface Stage {
  /** How the paths of its files begin, below test/, in the order in which they run. */
  files: string[];
  /** Its files share this cluster, one at a time. Without one, they run side by side. */
  cluster?: Shape;
  /** It needs large downloads, and runs only when its group is named. */
  isExtra?: boolean;
}

const faults = (...names: string[]) => names.map((name) => `faults/${name}.`);
/** Their jobs keep the cores busy, and they harm no service. */
const COMPUTING = faults('diagnosis', 'groups', 'java-jobs', 'replay', 'rerun', 'security', 'sorting');
/** They mostly wait, for an outage to end or a worker to expire. */
const WAITING = faults(
  'brokers',
  'control-plane',
  'dashboard',
  'fallback',
  'kafka-kerberos',
  'map-ends',
  'queue',
  'schedulers',
);

const ON_BOTH = ['conformance/counters.', 'faults/mistakes.'];
const SERVICES = 'browser/services.';

/** A few run at a time, and each starts when an earlier one ends. Those that compute are left to fill the end. */
export const STAGES: Stage[] = [
  { files: ['versions/', 'hook/', 'frameworks/', ...ON_BOTH, 'faults-yarn/', SERVICES], cluster: { version: '3.3.5' } },
  { files: ['cluster/', 'faults/'], cluster: { version: DEFAULT_VERSION } },
  { files: [...WAITING, SERVICES], cluster: { version: DEFAULT_VERSION } },
  { files: ['conformance/', 'hook/', ...ON_BOTH, ...COMPUTING], cluster: { version: DEFAULT_VERSION, slots: 4 } },
  { files: ['site/'] },
  { files: ['lifecycle/'] },
  { files: ['versions/'], cluster: { version: '2.10.2', workers: 1 } },
  { files: ['versions/'], cluster: { version: '0.20.205.0', workers: 1 } },
  { files: ['unit/'] },
  { files: ['browser/'] },
  { files: ['extra/'], cluster: { version: '3.3.5' }, isExtra: true },
];

const STARTS = STAGES.flatMap(({ files }) => files);

/** The longest of the stages' beginnings that fits a file. */
function startOf(file: string) {
  const [start] = STARTS.filter((each) => file.startsWith(each)).sort((a, b) => b.length - a.length);
  if (!start) throw new Error(`No stage in test/harness/stages.ts runs test/${file}.`);
  return start;
}

export function filesOf({ files }: Stage, all: string[]): string[] {
  return files.flatMap((start) => all.filter((file) => startOf(file) === start));
}
