import { BridgeError } from '../base/errors.ts';
import { counted } from '../base/format.ts';
import { MIB, sum } from '../base/units.ts';
import { loadSettings, withJobProperties } from '../config/settings.ts';
import { formatDiagnosis, ROLES } from '../diagnosis/diagnosis.ts';
import { familyOf, TESTED_VERSIONS } from '../hadoop/versions.ts';
import { type Option, valuesOf } from '../job/arguments.ts';
import { commandOf, type JobSpec } from '../job/job-spec.ts';
import { segmentBlocks } from '../records/collect/segment-blocks.ts';
import { dialectOf } from '../records/dialect.ts';
import { SortedRunStore } from '../records/merge/sorted-run-store.ts';
import { unknownOrder } from '../submit/plan/plan.ts';
import { droppedAll, warningsFor } from '../submit/warnings/warnings.ts';
import { profileOf } from '../toolchain/profiles.ts';
import { findCulprit } from './culprit.ts';
import { attemptName, LocalJob, type LocalOptions, passesThrough, type Step, StepFailure } from './local-job.ts';
import { LocalMap } from './local-map.ts';
import { locate, type MapInput } from './map-input.ts';
import { Rows } from './rows.ts';
import { type SampleSize, sampleInput, withLocalInputs } from './sample-input.ts';
import { propertiesInFiles, specToTry } from './try-spec.ts';

export interface TryRequest extends LocalOptions, SampleSize {
  options: Option[];
  cwd: string;
  /** How many to show of each stage. */
  rows: number;
  print(text: string): void;
  warn(message: string): void;
}

const JOB = 'job_000000000000_0000';
/** Each costs a start of the reducer, and of the combiner for each file. */
const MAX_PARTITIONS = 8;
const STORE_BYTES = 16 * MIB;

/** Runs the maps, shows what they wrote, and returns it by partition. */
async function map(
  job: LocalJob,
  samples: MapInput[],
  { rows, print, warn }: TryRequest,
  read: number,
): Promise<Map<number, SortedRunStore>> {
  const reducers = job.spec.conf.int('mapred.reduce.tasks', 1);
  const stores = new Map<number, SortedRunStore>();
  const written = { map: new Rows(rows), combine: new Rows(rows) };
  const steps = samples.map((sample, i): Step => ({ stage: 'map', attempt: attemptName(JOB, true, i), ...sample }));
  let runs = 0;
  const task =
    reducers > 0 &&
    new LocalMap(job, reducers, {
      onOutput: (stage, chunk) => written[stage].add(chunk),
      wants(partition) {
        const { order } = dialectOf(job.spec.conf, reducers);
        if (stores.size < MAX_PARTITIONS && !stores.has(partition))
          stores.set(partition, new SortedRunStore({ budgetBytes: STORE_BYTES, folders: [job.scratch], order }));
        return stores.has(partition);
      },
      async onRun(partition, table, ids) {
        written.combine.endLine();
        const blocks = Array.from(segmentBlocks(table, ids, { records: 0, recordBytes: 0 }), (block) =>
          Buffer.from(block),
        );
        await stores.get(partition)?.add(runs++, sum(blocks.map(({ length }) => length)), blocks);
      },
    });
  try {
    for (const step of steps) {
      await (task ? task.run(step) : job.run(step, (chunk) => written.map.add(chunk)));
      written.map.endLine();
    }
  } finally {
    print(written.map.text('Map output'));
  }
  if (task && commandOf(job.spec, 'combine')) print(written.combine.text('Combiner output'));
  if (read > 0 && written.map.count === 0) warn(droppedAll(read));
  if (stores.size === MAX_PARTITIONS && reducers > MAX_PARTITIONS)
    warn(`Only ${MAX_PARTITIONS} of the ${reducers} partitions are tried.`);
  return stores;
}

async function reduce(
  job: LocalJob,
  partition: number,
  store: SortedRunStore,
  { rows, print }: TryRequest,
): Promise<void> {
  const input = job.writeLines(store.merged());
  store.close();
  const [given, written] = [new Rows(rows), new Rows(rows)];
  for await (const chunk of input.stream()) given.add(chunk);
  print(given.text(`Sorted input of reducer ${partition}`));
  if (!commandOf(job.spec, 'reduce') || input.size === 0) return;
  try {
    await job.run({ stage: 'reduce', attempt: attemptName(JOB, false, partition), input }, (chunk) =>
      written.add(chunk),
    );
  } finally {
    written.endLine();
    print(written.text(`Output of reducer ${partition}`));
  }
}

async function runStages(job: LocalJob, inputs: string[], request: TryRequest): Promise<void> {
  const { samples, files } = await sampleInput(job, inputs, request);
  let read = 0;
  for (const { pieces, input } of samples) {
    const rows = new Rows(request.rows);
    for await (const chunk of input.stream()) rows.add(chunk);
    const others = pieces.length > 1 ? ` and of ${counted(pieces.length - 1, 'more file')}` : '';
    request.print(rows.text(`Input, from the start of ${pieces[0].path}${others}`));
    read += rows.count;
  }
  const unread = files - sum(samples.map(({ pieces }) => pieces.length));
  if (unread > 0) request.print(`(${counted(unread, 'more file')} not read)`);
  const stores = await map(job, samples, request, read);
  for (const [partition, store] of [...stores].sort(([a], [b]) => a - b)) await reduce(job, partition, store, request);
  const inJava = (['combine', 'reduce'] as const).filter(
    (stage) =>
      !commandOf(job.spec, stage) &&
      (stage === 'reduce' ? !passesThrough(job.spec) : job.spec.conf.get('mapred.combiner.class')),
  );
  for (const stage of inJava) request.warn(`The ${ROLES[stage].toLowerCase()} is a Java class, which is not tried.`);
}

async function explain(job: LocalJob, failure: StepFailure): Promise<string> {
  const culprit = await findCulprit(job, failure);
  if (!culprit) return formatDiagnosis(failure.diagnosis);
  const { path = failure.diagnosis.input, place = `key ${JSON.stringify(culprit.key)}` } =
    (await locate(job, failure.step, culprit)) ?? {};
  return [
    formatDiagnosis({ ...failure.diagnosis, input: path }),
    `The record that breaks the ${ROLES[failure.step.stage].toLowerCase()} (${place}):`,
    culprit.text,
  ].join('\n');
}

async function specOf({ home, options, cwd }: TryRequest): Promise<JobSpec> {
  const settings = loadSettings(home);
  // With no cluster, the latest release knows every name that the job might use.
  const profile = settings['cluster.id']
    ? { version: settings['hadoop.version'], family: familyOf(settings) }
    : profileOf(TESTED_VERSIONS[TESTED_VERSIONS.length - 1]);
  const spec = specToTry(options, cwd, profile, await propertiesInFiles(options, cwd));
  const remoteInput = valuesOf(options, 'input').find((path) => !path.startsWith('file:'));
  if (remoteInput && !settings['cluster.id']) {
    const what = `${remoteInput} is not on this machine, and ${home} has no cluster to read it from.`;
    throw new BridgeError('NOT_FOUND', `${what} Check the path, or run "mrbridge cluster up" or "mrbridge attach".`);
  }
  withJobProperties(settings, spec.conf.properties);
  return spec;
}

/** Takes the first lines of a job's input through all of its stages, on this machine. Returns why it failed, if it did. */
export async function tryJob(given: TryRequest): Promise<string | undefined> {
  const request = { ...given, options: withLocalInputs(given.options, given.cwd) };
  const spec = await specOf(request);
  for (const message of warningsFor(spec)) request.warn(message);
  const obstacle = spec.conf.int('mapred.reduce.tasks', 1) > 0 && unknownOrder(spec.conf);
  if (obstacle)
    throw new BridgeError(
      'UNSUPPORTED',
      `The job cannot be tried here, since ${obstacle}. Submit it on a small input instead.`,
    );
  return LocalJob.with(spec, request, (job) =>
    runStages(job, valuesOf(request.options, 'input'), request).then(
      () => undefined,
      (error) => (error instanceof StepFailure ? explain(job, error) : Promise.reject(error)),
    ),
  );
}
