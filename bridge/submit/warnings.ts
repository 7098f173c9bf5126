import { comparatorSpecs, partitionerSpecs } from '../records/dialect.ts';
import type { KeySpec } from '../records/key-specs.ts';
import type { JobSpec } from './job-spec.ts';
import { newerNames } from './newer-names.ts';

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
      remedy: '-D mapred.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator',
    },
  ];
  for (const { role, specs, properties, remedy } of uses) {
    const given = properties.find((name) => conf.get(name));
    if (given && !specs) yield `${given} has no effect without its ${role} class. Add ${remedy}.`;
    const field = Math.max(0, ...(specs ?? []).map((key) => Math.max(key.beginField, key.endField)));
    if (countable && field > keyFieldCount) {
      yield `The ${role}'s -k options name field ${field}, beyond the key, which has ${keyFieldCount}. ` +
        `Add -D stream.num.map.output.key.fields=${field}.`;
    }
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
  return [keyFields, newerNames, cutVariables, lostFiles].flatMap((check) => [...check(spec)]);
}
