import { counted, formatCount, formatDuration, formatProgress, formatZonedTime } from '../base/format.ts';
import { shellWord } from '../base/shell.ts';
import { formatBytes, sum } from '../base/units.ts';
import type { JobRecord } from '../history/job-record.ts';
import { heaviestKeys, type PlacedKey } from '../history/skew.ts';
import { type JobView, progressOf } from '../history/views.ts';
import { diagnoseLoss } from '../job/outcome.ts';
import { shortWorkflow } from '../job/workflow.ts';

const MOST_KEYS = 5;

/** Taken from the analysis, since a browser's clock need not agree with the daemon's. */
export function elapsedOf({ analysis }: JobView): number {
  return sum(analysis.phases.map(({ ms }) => ms));
}

function tasksOf({ maps, reducers, splits, reduceTasks }: JobRecord): string {
  return [
    counted(maps, 'map') + (splits ? ` for ${counted(splits, 'split')}` : ''),
    counted(reduceTasks ?? reducers, 'reducer') + (reduceTasks ? ` for ${counted(reducers, 'partition')}` : ''),
  ].join(', ');
}

/** The headline figures, the same in the terminal and on the page. Those that a job does not have are left out. */
export function factsOf(view: JobView): [label: string, value: string][] {
  const { record, analysis } = view;
  const tagged = Object.keys(record.tags).length > 0;
  const stages = Object.entries(progressOf(view)).slice(0, record.reducers > 0 ? 3 : 1);
  const facts: [string, string | false | undefined][] = [
    ['User', record.user],
    ['Workflow', record.workflow && shortWorkflow(record.workflow)],
    ['Started', formatZonedTime(record.startedAt)],
    ['Time', formatDuration(elapsedOf(view))],
    ['Tasks', tasksOf(record)],
    [
      'Progress',
      record.state !== 'succeeded' && stages.map(([stage, done]) => `${stage} ${formatProgress(done)}`).join(' '),
    ],
    ['Shuffle', record.shuffle],
    ['Records', tagged && formatCount(analysis.records)],
    ['Pushed', tagged && formatBytes(analysis.pushedBytes)],
    ['Pulled', tagged && formatBytes(analysis.pulledBytes)],
  ];
  return facts.flatMap(([label, value]) => (value ? [[label, value]] : []));
}

/** What the job was: its programs and paths. */
export function commandFactsOf({ description }: JobRecord): [label: string, value: string][] {
  const { mapper, combiner, reducer, input, output, fallback } = description ?? {};
  const facts = {
    Mapper: mapper,
    Combiner: combiner,
    Reducer: reducer,
    Input: input?.join(', '),
    Output: output,
    'On stock': fallback,
  };
  return Object.entries(facts).flatMap(([label, value]) => (value ? [[label, value]] : []));
}

export function diagnosisOf({ job, state, diagnosis }: JobRecord): string | undefined {
  if (state !== 'unknown') return diagnosis;
  const { cause, nextStep } = diagnoseLoss(job);
  return [
    `${cause}\nNext step: ${nextStep}`,
    ...(diagnosis ? ['Before that, an attempt failed.', diagnosis] : []),
  ].join('\n');
}

/** As a shell would take it. */
export function commandLineOf({ description }: JobRecord): string | undefined {
  if (!description) return undefined;
  const { isJava, command } = description;
  const launcher = ['mrbridge-hadoop', ...(/^[\w.$]+(?<!\.jar)$/.test(command[0]) ? [] : ['jar'])];
  return [...(isJava ? launcher : ['mrbridge', 'streaming']), ...command].map(shellWord).join(' ');
}

export function shownKeys(record: JobRecord): PlacedKey[] {
  return heaviestKeys(record).slice(0, MOST_KEYS);
}

/** Undefined once the table of heaviest keys is as good as it will get. */
export function keysCaveat({
  state,
  tags,
  maps,
  receipts,
  reducers,
  reduceTasks,
  attempts,
}: JobRecord): string | undefined {
  const tagged = Object.keys(tags).length;
  if (tagged < maps)
    return `${state === 'running' ? 'So far, from' : 'From'} ${formatCount(tagged)} of ${counted(maps, 'map')}.`;
  const reached = Object.values(attempts).flatMap(({ partitions = {} }) => Object.entries(partitions));
  const fed = new Set(reached.flatMap(([partition, step]) => (step === 'fed' ? partition : [])));
  if (fed.size >= Math.max(reducers, Object.keys(receipts).length)) return undefined;
  return `Maps report every key with a large share. Lighter ones are known from ${fed.size} of ${counted(reducers, reduceTasks ? 'partition' : 'reducer')}.`;
}
