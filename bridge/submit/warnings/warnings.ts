import { basename, delimiter, isAbsolute, join, normalize, resolve } from 'node:path';
import { isFile } from '../../base/files.ts';
import { counted } from '../../base/format.ts';
import { cachedFilesOf, commandOf, type JobSpec, type Stage, shellOperatorIn, wordsOf } from '../../job/job-spec.ts';
import { newerNames } from '../../job/newer-names.ts';
import type { Counters } from '../../job/outcome.ts';
import { comparatorSpecs, partitionerSpecs } from '../../records/dialect.ts';
import type { KeySpec } from '../../records/keys/key-specs.ts';
import { propertySlips } from './property-names.ts';

function specsOrNone(read: () => KeySpec[] | undefined): KeySpec[] | undefined {
  try {
    return read();
  } catch {
    return []; // The plan says why they cannot be read.
  }
}

function* keyFields({ conf }: JobSpec): Generator<string> {
  const keyFieldCount = Math.max(1, conf.int('stream.num.map.output.key.fields', 1));
  // With another separator inside the key, there is no telling how many fields it has.
  const countable =
    (conf.get('stream.map.output.field.separator') ?? '\t') === (conf.get('map.output.key.field.separator') ?? '\t');
  const uses = [
    {
      role: 'partitioner',
      specs: specsOrNone(() => partitionerSpecs(conf)),
      properties: ['mapred.text.key.partitioner.options', 'num.key.fields.for.partition'],
      remedy: '-partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner',
    },
    {
      role: 'comparator',
      specs: specsOrNone(() => comparatorSpecs(conf)),
      properties: ['mapred.text.key.comparator.options'],
      remedy: `-D ${conf.spelling('mapred.output.key.comparator.class')}=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator`,
    },
  ];
  for (const { role, specs, properties, remedy } of uses) {
    const given = properties.find((name) => conf.get(name));
    if (given && !specs) yield `${conf.spelling(given)} has no effect without its ${role} class. Add ${remedy}.`;
    const options = conf.get(properties[0]) ?? '';
    // For a comparator's last option, running to the end is harmless, and often meant.
    const open = (role === 'partitioner' ? specs : specs?.slice(0, -1))?.find(
      (key) => key.endField === 0 && !key.numeric && (!countable || key.beginField < keyFieldCount),
    );
    if (open && options.includes('-k')) {
      yield `The ${role}'s -k${open.beginField} runs from that field to the end of the key. ` +
        `For the field alone, use -k${open.beginField},${open.beginField}.`;
    }
    const field = Math.max(0, ...(specs ?? []).map((key) => Math.max(key.beginField, key.endField)));
    if (countable && field > keyFieldCount) {
      yield `The ${role}'s -k options name field ${field}, beyond the key, which has ${keyFieldCount}. ` +
        `Add -D stream.num.map.output.key.fields=${field}.`;
    }
  }
}

function* wholeKeyPartitions({ conf }: JobSpec): Generator<string> {
  const fields = conf.int('stream.num.map.output.key.fields', 1);
  const hashesWholeKey = conf.get('mapred.partitioner.class')?.endsWith('.HashPartitioner') ?? true;
  const asked = conf.get('mapred.text.key.partitioner.options') ?? conf.get('num.key.fields.for.partition');
  if (fields > 1 && conf.int('mapred.reduce.tasks', 1) > 1 && hashesWholeKey && !asked) {
    yield `The key has ${fields} fields and all of them choose the reducer, so records that share only the first go to ` +
      `different ones. For a secondary sort, add -D ${conf.spelling('mapred.text.key.partitioner.options')}=-k1,1 and ` +
      '-partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner.';
  }
}

/** The word of a command that is a file in the client's folder, and will not be in the task's. */
export function unshippedIn(spec: Pick<JobSpec, 'conf' | 'files' | 'cwd'>, command: string): string | undefined {
  const shipped = [...spec.files, ...cachedFilesOf(spec)].map(({ name }) => name);
  const onPath = (name: string): boolean =>
    (process.env.PATH ?? '').split(delimiter).some((folder) => isAbsolute(folder) && isFile(join(folder, name)));
  return wordsOf(command).find((word, i) => {
    if (isAbsolute(word) || shipped.includes(normalize(word).split('/')[0]) || !isFile(resolve(spec.cwd, word)))
      return false;
    return i === 0 ? word.includes('/') || !onPath(word) : word.includes('.');
  });
}

function* commands(spec: JobSpec): Generator<string> {
  for (const [stage, role] of Object.entries({ map: 'mapper', combine: 'combiner', reduce: 'reducer' })) {
    const command = commandOf(spec, stage as Stage) ?? '';
    const operator = shellOperatorIn(command);
    if (operator)
      yield `The ${role} will get "${operator}" as a plain argument, since Streaming runs commands with no shell. Wrap it in sh -c '…'.`;
    const word = unshippedIn(spec, command);
    if (!word) continue;
    yield spec.files.some(({ name }) => name === basename(word))
      ? `The ${role} names "${word}", but a shipped file loses its folders. Call it "${basename(word)}".`
      : `The ${role} names "${word}", which is here but is not shipped with the job. Add -file ${word}.`;
  }
}

function* cutVariables({ args }: JobSpec): Generator<string> {
  for (const [i, value] of args.entries()) {
    if (!/^--?cmdenv$/.test(args[i - 1] ?? '') || !/ \S/.test(value)) continue;
    const name = value.split('=', 1)[0];
    yield `-cmdenv ${name} will be cut at its first space. Pass it as -D ${name}="…", which reaches the task whole.`;
  }
}

function* lostFiles({ files, profile }: JobSpec): Generator<string> {
  const seen = new Map<string, string>();
  for (const { path, name, inJar } of files) {
    if (/\s/.test(name) && profile.family.sortsShippedFiles) {
      yield `The shipped file "${name}" will not reach the task, because its name has a space. Rename it.`;
    } else if (inJar && /\.(jar|zip|class)$/.test(name) && profile.family.sortsShippedFiles) {
      const folder = name.endsWith('.class') ? 'classes' : 'lib';
      yield `The shipped file "${name}" will reach the task as ${folder}/${name}. Use -files to keep its name.`;
    } else if ((seen.get(name) ?? path) !== path) {
      yield `Two shipped files are named "${name}", and only one will reach the task. Rename one, or use -files path#name.`;
    }
    seen.set(name, path);
  }
}

/** Likely mistakes that Hadoop passes over in silence. They never change what the job does. */
export function warningsFor(spec: JobSpec): string[] {
  return [commands, keyFields, wholeKeyPartitions, propertySlips, newerNames, cutVariables, lostFiles].flatMap(
    (check) => [...check(spec)],
  );
}

export function droppedAll(records: number): string {
  return `The maps read ${counted(records, 'record')} and wrote none. Check that -input is what the mapper expects.`;
}

/** For a job that has succeeded. */
export function noMapOutput(counters: Counters): string[] {
  const { 'Map input records': read = 0n, 'Map output records': written = 0n } = counters['Map-Reduce Framework'] ?? {};
  return read > 0n && written === 0n ? [droppedAll(Number(read))] : [];
}
