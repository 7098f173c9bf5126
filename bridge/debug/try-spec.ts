import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { BridgeError } from '../base/errors.ts';
import type { Properties } from '../hadoop/conf/properties.ts';
import type { Release } from '../hadoop/versions.ts';
import { hasScheme, type Option, splitAssignment, unknownOption, valuesOf, writeArguments } from '../job/arguments.ts';
import { type JobSpec, jobSpecOf } from '../job/job-spec.ts';

const JAVA_CLASS = /^([a-z]\w*\.){2,}[A-Z][\w$]*$/;
const AGGREGATE = 'org.apache.hadoop.mapred.lib.aggregate.ValueAggregatorReducer';
const ROLES = { map: 'mapper', combine: 'combiner', reduce: 'reducer' };

function assertUsable(options: Option[]): void {
  const unknown = unknownOption(options);
  if (unknown) throw new BridgeError('BAD_CONFIG', `${unknown.cause} ${unknown.nextStep}`);
  const reducers = valuesOf(options, 'numReduceTasks').find((value) => !/^\d+$/.test(value));
  if (reducers !== undefined)
    throw new BridgeError('BAD_CONFIG', `-numReduceTasks cannot be "${reducers}". Use a whole number.`);
  for (const name of ['input', 'mapper'])
    if (valuesOf(options, name).length === 0)
      throw new BridgeError('BAD_CONFIG', `There is nothing to try without -${name}. Add it.`);
}

/** What StreamJob would make of these options, as far as running the programs needs it, with no JVM. */
export function specToTry(options: Option[], cwd: string, profile: Release, fromFiles: Properties = {}): JobSpec {
  assertUsable(options);
  const one = (name: string): string | undefined => valuesOf(options, name)[0];
  const uris = (name: string): string =>
    valuesOf(options, name)
      .map((path) =>
        hasScheme(path) ? path : path.replace(/^[^#]*/, (file) => pathToFileURL(resolve(cwd, file)).href),
      )
      .join();
  const given = valuesOf(options, 'D', 'jobconf').map(splitAssignment);
  const conf: Record<string, string> = {
    ...fromFiles,
    ...Object.fromEntries(given),
  };
  const reducers = one('reducer') === 'NONE' ? '0' : one('numReduceTasks');
  const set = {
    tmpfiles: uris('files'),
    tmparchives: uris('archives'),
    'mapred.partitioner.class': one('partitioner'),
    'mapred.cache.files': valuesOf(options, 'cacheFile').join(),
    'mapred.cache.archives': valuesOf(options, 'cacheArchive').join(),
    'mapred.input.format.class': one('inputformat') ?? one('inputreader') ?? 'org.apache.hadoop.mapred.TextInputFormat',
    'mapred.reduce.tasks': reducers,
    'mapreduce.job.reduces': profile.family.knowsNewNames ? reducers : undefined,
    'stream.addenvironment': [conf['stream.addenvironment'] ?? [], valuesOf(options, 'cmdenv')].flat().join(' '),
    'stream.map.output': one('io'),
  };
  for (const [name, value] of Object.entries(set)) if (value) conf[name] = value;
  for (const [stage, role] of Object.entries(ROLES)) {
    const command = one(role);
    if (command === undefined || command === 'NONE') continue;
    if (command === 'aggregate' || JAVA_CLASS.test(command))
      conf[`mapred.${role}.class`] = command === 'aggregate' ? AGGREGATE : command;
    else conf[`stream.${stage}.streamprocessor`] = encodeURIComponent(command);
  }
  // Hadoop's client, if it is needed to read the input, wants an output but never makes it.
  const args = writeArguments(one('output') ? options : [...options, { name: 'output', value: 'unused' }]);
  return jobSpecOf(
    {
      conf,
      file: Object.fromEntries(valuesOf(options, 'file').entries()),
      plainCommit: false,
      inputBytes: -1,
      uber: false,
    },
    args,
    cwd,
    profile,
  );
}

/** Those of the job's -conf files. */
export async function propertiesInFiles(options: Option[], cwd: string): Promise<Properties> {
  const files = valuesOf(options, 'conf').map((file) => resolve(cwd, file));
  return files.length > 0 ? (await import('../hadoop/conf/site-xml.ts')).readSiteFiles(files) : {};
}
