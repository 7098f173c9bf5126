import * as z from 'zod/mini';
import { JobConf } from '../hadoop/conf/job-conf.ts';
import type { Family } from '../hadoop/family.ts';
import { parseArguments, valuesOf } from '../job/arguments.ts';
import { commandOf, type JobSpec, type Stage } from '../job/job-spec.ts';
import { describeObstacle, type Obstacle } from '../job/obstacle.ts';
import { partitionsByFields } from '../records/dialect.ts';
import { headOf } from './causes/programs.ts';
import type { DiagnosedJob } from './diagnosis.ts';
import { fingerprintsOf, MAX_FINGERPRINTS, maskCommand, maskPath } from './masking.ts';

const MAX_WORDS = 100;
const MAX_WORD_LENGTH = 2000;

export const boundedCount = z.int().check(z.gte(0), z.lte(1_000_000));
export const boundedText = z.string().check(z.maxLength(4096));
const boundedWords = z.array(boundedText).check(z.maxLength(MAX_WORDS));

/** What a job is, as its client tells it. It is only ever shown: nothing runs a command from here. */
export const JobDescription = z.object({
  /** Streaming's arguments, with secrets masked. */
  command: boundedWords,
  input: boundedWords,
  output: boundedText,
  /** Why it does not take the shuffle that was asked for. */
  fallback: z.optional(boundedText),
  /** Whether only some fields of a key choose its reducer. */
  partitionsByFields: z.boolean(),
  mapper: z.optional(boundedText),
  combiner: z.optional(boundedText),
  reducer: z.optional(boundedText),
  /** Whether `command` is a jar or a main class instead, and what follows that. */
  isJava: z.optional(z.boolean()),
  /** Whether its Hadoop has the property names of Hadoop 2. */
  knowsNewNames: z.optional(z.boolean()),
  /** The same as `fallback`, as the code of an Obstacle. */
  obstacle: z.optional(boundedText),
  /** What another process needs to diagnose it: some properties, and each shipped file's #! line or line end. */
  properties: z.record(boundedText, z.string()),
  files: z.record(boundedText, boundedText),
  hasSecrets: z.optional(z.boolean()),
  /** What it must mask in a diagnosis. A short value can be worked out from these, so they are never journalled. */
  secrets: z.optional(z.array(z.tuple([boundedCount, z.number()])).check(z.maxLength(MAX_FINGERPRINTS))),
});
export type JobDescription = z.output<typeof JobDescription>;

const DIAGNOSED =
  /^stream\.(num\.)?(map|combine|reduce)\.(streamprocessor|output\.(field|key)\.)|^tmparchives$|\.(cache\.archives|input\.format\.class|record\.delimiter)$/;
const OF_MEMORY =
  /^mapred(uce)?\.((job\.|admin\.)?(map|reduce)\.)?((child\.)?java\.opts|(resource\.)?memory[.a-z-]*|job\.heap\.memory-mb\.ratio)$/;

/** Pig's own come first, since it points Hadoop's at a temporary folder. */
const INPUTS = ['pig.input.dirs', 'mapred.input.dir', 'mapreduce.input.fileinputformat.inputdir'];
const OUTPUTS = ['pig.reduce.output.dirs', 'pig.map.output.dirs', 'mapred.output.dir'];

function firstOf(conf: JobConf, names: string[]): string | undefined {
  return names.map((name) => conf.get(name)).find(Boolean);
}

function cut(text: string): string {
  return text.length > MAX_WORD_LENGTH ? `${text.slice(0, MAX_WORD_LENGTH - 1)}…` : text;
}

function few(words: string[]): string[] {
  return words.length > MAX_WORDS ? [...words.slice(0, MAX_WORDS - 1), '…'] : words;
}

function classOf(conf: JobConf, stage: Stage, role: string): string | undefined {
  return (
    conf.get(`mapreduce.job.${stage}.class`) ?? conf.get(`mapreduce.${stage}.class`) ?? conf.get(`mapred.${role}.class`)
  );
}

export function describeJob(spec: JobSpec, obstacle: Obstacle | undefined): JobDescription {
  const { args, conf, files } = spec;
  const secrets = fingerprintsOf(spec);
  const shown = (text: string): string => cut(maskCommand(text, secrets));
  const shownPath = (path: string): string => cut(maskPath(path));
  const options = parseArguments(spec.driver ? [] : args);
  const program = (stage: Stage, option: string): string | undefined => {
    const text = commandOf(spec, stage) ?? (spec.driver ? classOf(conf, stage, option) : valuesOf(options, option)[0]);
    return text && shown(text);
  };
  const lineOf = (path: string): string => /^#!.{0,200}\r?\n|\r\n/.exec(headOf(path))?.[0] ?? '';
  const properties = [...conf.properties]
    .filter(([name]) => DIAGNOSED.test(name) || OF_MEMORY.test(name))
    .map(([name, value]) => {
      // A JVM's other options may hold secrets.
      if (name.endsWith('java.opts')) return [name, value && (value.match(/-Xmx\w+/g)?.at(-1) ?? '-')];
      const command = name.endsWith('streamprocessor') && commandOf(spec, name.split('.')[1] as Stage);
      return [name, command ? new URLSearchParams({ '': shown(command) }).toString().slice(1) : shown(value)];
    });
  return {
    command: few(args).map(shown),
    isJava: spec.driver && true,
    knowsNewNames: conf.knowsNewNames,
    mapper: program('map', 'mapper'),
    combiner: program('combine', 'combiner'),
    reducer: program('reduce', 'reducer'),
    input: few(firstOf(conf, INPUTS)?.split(/(?<!\\),/) ?? []).map(shownPath),
    output: shownPath(firstOf(conf, OUTPUTS) ?? spec.output),
    fallback: obstacle && shown(describeObstacle(obstacle)),
    obstacle: obstacle?.code,
    partitionsByFields: partitionsByFields(conf),
    properties: Object.fromEntries(properties),
    files: Object.fromEntries(files.slice(0, MAX_WORDS).map(({ name, path }) => [name, shown(lineOf(path))])),
    secrets: secrets.length <= MAX_FINGERPRINTS ? secrets : undefined,
    hasSecrets: secrets.length > 0,
  };
}

/** For a process that has only the description, or not even that. */
export function diagnosedJobOf(description: JobDescription | undefined, family: Family): DiagnosedJob {
  return {
    conf: new JobConf(Object.entries(description?.properties ?? {}), family),
    profile: { family },
    files: Object.entries(description?.files ?? {}).map(([name, head]) => ({ name, head, path: '', inJar: false })),
    cwd: '/nonexistent',
    secrets: description?.secrets ?? [],
    hasUnknownSecrets: description?.hasSecrets && !description.secrets,
  };
}
