// Streaming's command line, for where no JVM is there to read it. Hadoop's own parser has the last word on a job.

import { resolve } from 'node:path';
import { closest } from 'fastest-levenshtein';
import type { Diagnosis } from './outcome.ts';

export interface Option {
  /** Without its dashes; empty for a word that belongs to no option. */
  name: string;
  value?: string;
}

/** Hadoop reads these only before any of Streaming's own. */
const GENERIC = ['D', 'conf', 'fs', 'jt', 'files', 'libjars', 'archives', 'tokenCacheFile'];
const FLAGS = ['verbose', 'info', 'help', 'debug', 'inputtagged', 'lazyOutput', 'background'];
/** Each may be followed by several values. */
const LISTS = ['input', 'file', 'cacheFile', 'cacheArchive'];
/** Their values are separated by commas. */
const PATH_LISTS = ['files', 'libjars', 'archives'];
const OPTION_NAMES = [
  ...[...GENERIC, ...FLAGS, ...LISTS, 'output', 'mapper', 'combiner', 'reducer', 'numReduceTasks', 'partitioner'],
  ...['inputformat', 'outputformat', 'inputreader', 'io', 'jobconf', 'cmdenv', 'mapdebug', 'reducedebug', 'dfs'],
  'additionalconfspec',
];

export function hasScheme(path: string): boolean {
  return /^[a-z][\w+.-]*:\//i.test(path);
}

/** One entry for each value, those of a list included. */
export function parseArguments(args: string[]): Option[] {
  const options: Option[] = [];
  for (let i = 0; i < args.length; i++) {
    const [, name = '', attached] = /^--?(D(?=.*=)|\w+$)(.+)?/s.exec(args[i]) ?? [];
    const last = options.at(-1)?.name ?? '';
    if (name === '')
      options.push({ name: LISTS.includes(last) && !args[i].startsWith('-') ? last : '', value: args[i] });
    else if (FLAGS.includes(name)) options.push({ name });
    else {
      const value: string | undefined = attached ?? args[++i];
      for (const each of PATH_LISTS.includes(name) && value ? value.split(',') : [value])
        options.push({ name, value: each });
    }
  }
  return options;
}

export function valuesOf(options: Option[], ...names: string[]): string[] {
  return options.flatMap(({ name, value }) => (names.includes(name) && value !== undefined ? value : []));
}

/** With the generic options first. */
export function writeArguments(options: Option[]): string[] {
  const lists = PATH_LISTS.map((name) => ({ name, value: valuesOf(options, name).join() })).filter(
    ({ value }) => value,
  );
  const rest = options.filter(({ name }) => !PATH_LISTS.includes(name));
  const isGeneric = ({ name }: Option): boolean => GENERIC.includes(name);
  return [...rest.filter(isGeneric), ...lists, ...rest.filter((option) => !isGeneric(option))].flatMap(
    ({ name, value }) => [...(name ? [`-${name}`] : []), ...(value === undefined ? [] : [value])],
  );
}

/** The name and value in `name=value`. */
export function splitAssignment(text: string): [string, string] {
  const [name, ...rest] = text.split('=');
  return [name, rest.join('=')];
}

export function shippedName(path: string): string {
  return path.replace(/\/+$/, '').replace(/^.*[/#]/s, '');
}

/** Equal for two options of which the later replaces the earlier. */
function slotOf({ name, value = '' }: Option): string {
  const [property] = splitAssignment(value);
  if (name === 'D' || name === 'jobconf')
    return /^(mapred\.reduce\.tasks|mapreduce\.job\.reduces)$/.test(property)
      ? 'numReduceTasks'
      : `property ${property}`;
  if (name === 'cmdenv') return `variable ${property}`;
  return name !== 'input' && [...LISTS, ...PATH_LISTS].includes(name) ? `file ${shippedName(value)}` : name;
}

/** Lays options that were given in `cwd` over a job's own. */
export function mergeOptions(earlier: Option[], given: Option[], cwd: string): Option[] {
  const absolute = given.map(({ name, value }) => {
    const isLocal = ['file', 'conf', ...PATH_LISTS].includes(name) && value && !hasScheme(value);
    return { name, value: isLocal ? resolve(cwd, value) : value };
  });
  const waiting = new Set(absolute);
  const merged = earlier.flatMap((option) => {
    const replacing = absolute.filter((each) => slotOf(each) === slotOf(option));
    return replacing.length > 0 ? replacing.filter((each) => waiting.delete(each)) : option;
  });
  return [...merged, ...waiting];
}

/** Streaming would answer this with "Unrecognized option", and a page of usage. */
export function misplacedOption(options: Option[]): Diagnosis | undefined {
  const names = options.map(({ name }) => name);
  const first = names.findIndex((name) => !GENERIC.includes(name));
  const late = first < 0 ? undefined : names.slice(first).find((name) => GENERIC.includes(name));
  if (!late || !OPTION_NAMES.includes(names[first])) return undefined;
  return {
    cause: `-${late} comes after -${names[first]}, and Hadoop reads generic options only before Streaming's own.`,
    nextStep: `Put -${late} first, straight after "streaming".`,
  };
}

export function unknownOption(options: Option[]): Diagnosis | undefined {
  const { name, value } = options.find((option) => !OPTION_NAMES.includes(option.name)) ?? {};
  if (name === undefined) return undefined;
  return name === ''
    ? { cause: `"${value}" belongs to no option.`, nextStep: 'Quote a command that has spaces.' }
    : { cause: `Streaming has no option -${name}.`, nextStep: `Did you mean -${closest(name, OPTION_NAMES)}?` };
}

/** For a job that Streaming has answered with its usage. Undefined if that was asked for. */
export function usageError(options: Option[]): Diagnosis | undefined {
  if (options.some(({ name }) => name === 'info' || name === 'help')) return undefined;
  const missing = ['input', 'output'].find((name) => valuesOf(options, name).length === 0);
  const cause = missing ? `The job has no -${missing}.` : "Streaming did not take the job's arguments.";
  return unknownOption(options) ?? { cause, nextStep: missing ? 'Add it.' : 'See what it has printed.' };
}
