// Whether what an earlier job's maps wrote is what this job's would write. In doubt, it is not.

import { basename } from 'node:path';
import { cachedFilesOf, commandOf, type JobSpec, wordsOf } from '../job/job-spec.ts';
import { NEW_WITH_EACH_JOB, OF_MAP_JVM, OF_REDUCERS, OF_RUNNING, OF_SHIPPING } from './inert-properties.ts';
import { type Source, sourcesIn, wayToFile, wayToProperty } from './map-code.ts';
import { localFilesOf, type Stamps } from './stamps.ts';

export interface Changes {
  /** In how the input is read, or the output divided and sorted. */
  keySettings: string[];
  /** In the programs and all that they can see. The user may vouch for these. */
  programs: string[];
  /** Why those of them count that would not otherwise concern the maps. */
  doubts: string[];
  /** How the maps may depend on what is new with each job. The user may vouch for these too. */
  unrepeated: string[];
  /** Whether a map's output may depend on its number. */
  numbered: boolean;
}

interface Version extends Pick<JobSpec, 'conf'>, Pick<Stamps, 'files'> {
  /** Whether it is known what the job left in its output folder. */
  outputSeen: boolean;
}

const OF_KEYS =
  /^(mapred|mapreduce|stream|map|num|key|textinputformat)\..*(partition|comparator|groupfn|separator|key\.fields|reduce\.tasks|reduces$|input\.?format|recordreader|delimiter|ignoreKey|(writer|reader|key|value)\.class)/;
const PLAIN_NAMES: Record<string, string> = {
  'stream.map.streamprocessor': 'the mapper',
  'stream.combine.streamprocessor': 'the combiner',
  'mapred.combiner.class': 'the combiner',
  'stream.reduce.streamprocessor': 'the reducer',
  'mapred.reducer.class': 'the reducer',
  'stream.addenvironment': '-cmdenv',
};
const SCRIPT = /\.(py|pl|rb|sh|bash|awk|[cm]?js|r|php|lua|sed|tcl)$/i;
const TASK_NUMBER = /task[._](partition|id|attempt)|tip[._]id/;

function differing(before: ReadonlyMap<string, string>, after: ReadonlyMap<string, string>): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter((name) => before.get(name) !== after.get(name));
}

/** A reducer's data files are left out, since a mapper might find those by a pattern. */
function reducerScripts({ conf }: Pick<JobSpec, 'conf'>): string[] {
  const words = wordsOf(commandOf({ conf }, 'reduce') ?? '').flatMap((word) => word.split(/[\s|;&]+/));
  return words.filter((word, i) => i === 0 || SCRIPT.test(word)).map((word) => basename(word));
}

/** All the names of a property that concerns a map only if the map's own code reads it. */
function inertNames(name: string, earlier: Version, { conf }: JobSpec): string[] | undefined {
  if (name.startsWith('mrbridge.')) return [name];
  if (OF_REDUCERS.has(name) && conf.get('mapred.combiner.class') === undefined) return OF_REDUCERS.get(name);
  const [before, after] = [earlier.conf, conf].map((each) => (each.get(name) ?? '').replace(/-Xm[sx]\w+/g, '').trim());
  return OF_MAP_JVM.has(name) && before === after ? OF_MAP_JVM.get(name) : OF_RUNNING.get(name);
}

/** The maps' commands, their variables, and the values of those of `properties` that the user may have set. */
function givenSources(spec: JobSpec, properties: [string, string][], scripts: string[]): Source[] {
  const own = properties.filter(
    ([name, value]) =>
      spec.args.some((arg) => arg.includes(`${name}=`)) || scripts.some((script) => value.includes(script)),
  );
  return [
    { label: 'the mapper', text: commandOf(spec, 'map') ?? '', kind: 'shell' },
    { label: 'the combiner', text: commandOf(spec, 'combine') ?? '', kind: 'shell' },
    { label: '-cmdenv', text: spec.conf.get('stream.addenvironment') ?? '', kind: 'shell' },
    ...own.map(([label, text]): Source => ({ label, text, kind: 'code' })),
  ];
}

/** All that the maps may run, and for each of the reducer's `scripts` that is among it, why. */
function reachOfMaps(spec: JobSpec, given: Source[], scripts: string[]) {
  const paths = new Map<string, string | undefined>(localFilesOf(spec));
  for (const { name, isArchive } of cachedFilesOf(spec)) if (isArchive || !paths.has(name)) paths.set(name, undefined);
  const sources = [
    ...given,
    ...[...paths].flatMap(([name, path]) => (scripts.includes(name) ? [] : sourcesIn(name, path))),
  ];
  const reached = new Map<string, string>();
  for (const source of sources) {
    for (const script of scripts) {
      const way = reached.has(script) ? undefined : wayToFile(source, script);
      if (!way) continue;
      reached.set(script, way);
      if (paths.has(script)) sources.push(...sourcesIn(script, paths.get(script)));
    }
  }
  return { sources, reached };
}

/** Code that cannot be examined is let off where the folder shows that it wrote nothing there. */
function unrepeated({ conf, outputSeen }: Version, sources: Source[]): string[] {
  const legible = sources.filter(({ text }) => text !== undefined);
  const folder = conf.get('mapred.output.dir')?.replace(/^\w+:(\/\/[^/]*)?/, '');
  const leadsToFolder = ({ text }: Source): boolean =>
    text === undefined || /output[._]?dir/i.test(text) || (folder !== undefined && text.includes(folder));
  const writer = outputSeen ? undefined : sources.find(leadsToFolder);
  const named = wayToProperty(legible, [...NEW_WITH_EACH_JOB.keys()]);
  return [
    ...(named ? [`${named}, which a rerun does not repeat`] : []),
    ...(writer ? [`${writer.label} may have written to the output folder`] : []),
  ];
}

export function changesSince(earlier: Version, spec: JobSpec, stamps: Pick<Stamps, 'files'>): Changes {
  const { conf } = spec;
  const inert = (name: string): string[] | undefined => inertNames(name, earlier, spec);
  const scripts = [...new Set([earlier, spec].flatMap(reducerScripts))].filter(
    (name) => name in earlier.files || name in stamps.files,
  );
  const seen = [...conf.properties].filter(([name]) => !OF_SHIPPING.has(name) && !inert(name));
  const { sources, reached } = reachOfMaps(spec, givenSources(spec, seen, scripts), scripts);

  const properties = differing(earlier.conf.properties, conf.properties).filter((name) => !OF_SHIPPING.has(name));
  const active = properties.filter((name) => !inert(name));
  const files = differing(new Map(Object.entries(earlier.files)), new Map(Object.entries(stamps.files)));
  const plain = (name: string): string => PLAIN_NAMES[name] ?? conf.spelling(name);
  const suspects = [
    ...files.filter((name) => scripts.includes(name)).map((name) => [`the file ${name}`, reached.get(name)]),
    ...properties.filter(inert).map((name) => [plain(name), wayToProperty(sources, inert(name) ?? [])]),
  ].filter((suspect): suspect is [string, string] => suspect[1] !== undefined);
  const programs = [
    ...active.filter((name) => !OF_KEYS.test(name)).map(plain),
    ...files.filter((name) => !scripts.includes(name)).map((name) => `the file ${name}`),
    ...suspects.map(([what]) => what),
  ];
  return {
    keySettings: [...new Set(active.filter((name) => OF_KEYS.test(name)).map(plain))],
    programs: [...new Set(programs)],
    doubts: [...new Set(suspects.map(([, why]) => why))],
    unrepeated: unrepeated(earlier, sources),
    numbered: sources.some(({ text }) => text === undefined || TASK_NUMBER.test(text)),
  };
}
