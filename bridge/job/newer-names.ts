// What a job may say that only a later Hadoop than 0.20 or 1.x understands.

import { RENAMED } from '../hadoop/conf/job-conf.ts';
import type { Release } from '../hadoop/versions.ts';
import { comparatorProperties } from '../records/dialect.ts';
import type { JobSpec } from './job-spec.ts';
import type { Diagnosis } from './outcome.ts';

const NEW_API_CLASS = /^org\.apache\.hadoop\.mapreduce\.lib\.(?:partition|input|output)\.(\w+)$/;
const IN_MAPRED_LIB = /^(KeyFieldBased|NLine|Null|Hash|TotalOrder|Lazy)/;
/** Options and their values, and classes. */
const NEWER_ARGUMENTS = [
  /^--?(lazyOutput|background)$/,
  /^keyonlytext$/,
  /^org\.apache\.hadoop\..*\.(FixedLengthInputFormat|Combine(Text|SequenceFile)InputFormat|Lz4Codec|ZStandardCodec)$/,
  /^org\.apache\.hadoop\.mapred\.lib\.(LazyOutputFormat|BinaryPartitioner)$/,
];
const NEWER_PROPERTIES =
  /^(mapreduce\.|yarn\.|(fs\.defaultFS|dfs\.blocksize|textinputformat\.record\.delimiter|stream\.map\.input\.ignoreKey)$)/;
/** The names that Hadoop 1 already reads, in a Streaming job, though they begin with `mapreduce.`. */
const OLD_ENOUGH =
  /^mapreduce\.(admin\.|fileoutputcommitter\.marks|ifile\.|jobclient\.|jobtracker\.|user\.|workflow\.|reduce\.(input\.limit|shuffle\.(catch|connect|maxfetch|notify|read))|job\.(acl-|complete\.|counters\.|credentials\.|end-notification\.timeout|hdfs-servers|max\.split|restart\.|split\.))/;

/** The Hadoop 1 class for a Hadoop 2 class name. */
export function oldClassName(name: string): string | undefined {
  const simple = NEW_API_CLASS.exec(name)?.[1];
  return simple && `org.apache.hadoop.mapred.${IN_MAPRED_LIB.test(simple) ? 'lib.' : ''}${simple}`;
}

/** For a job that Streaming could not parse: the argument that is too new for it, if one is. */
export function newerArgument(args: string[], { family, version }: Release): Diagnosis | undefined {
  if (family.knowsNewNames) return undefined;
  const words = args.map((arg) => arg.replace(/^.*=/, ''));
  const newer = words.find((word) => NEWER_ARGUMENTS.some((pattern) => pattern.test(word)));
  const typedBytes = version.startsWith('0.') && args.includes('-io') ? '-io needs Hadoop 1.0.4 or later' : undefined;
  const needs = newer ? `${newer} needs Hadoop 2 or later` : typedBytes;
  if (needs) return { cause: `${needs}, and this is ${version}.`, nextStep: 'Leave it out, or use a later Hadoop.' };
  const renamed = args.find(oldClassName);
  return renamed
    ? { cause: `${renamed} is a Hadoop 2 class name.`, nextStep: `Use ${oldClassName(renamed)}.` }
    : undefined;
}

/** Warnings of properties and classes that Hadoop passes over in silence. */
export function* newerNames({ args, conf, profile }: JobSpec): Generator<string> {
  if (profile.family.knowsNewNames) return;
  const comparator = comparatorProperties(conf);
  for (const [oldName, newName] of RENAMED) {
    const value = conf.properties.get(newName);
    if (value !== undefined && value !== conf.get(oldName) && !Object.values(comparator).includes(newName)) {
      const working = `${oldName}=${oldClassName(value) ?? value}`;
      yield `${newName} is a Hadoop 2 name, which Hadoop ${profile.version} ignores. Use -D ${working}.`;
    }
  }
  const renamed = new Set(RENAMED.values());
  for (const name of new Set(args.flatMap((arg) => /^(?:-D)?([\w.-]+)=/.exec(arg)?.[1] ?? []))) {
    if (NEWER_PROPERTIES.test(name) && !OLD_ENOUGH.test(name) && !renamed.has(name))
      yield `${name} needs Hadoop 2 or later. Hadoop ${profile.version} ignores it.`;
  }
  const named = conf.get('mapred.output.key.comparator.class') ?? '';
  const working = oldClassName(named);
  if (working && !conf.get(comparator.options)) {
    yield `${named} is a Hadoop 2 class, which on Hadoop ${profile.version} ignores mapred.text.key.comparator.options. Use ${working}.`;
  }
}
