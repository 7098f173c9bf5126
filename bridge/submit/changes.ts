// Whether what an earlier job's maps wrote is what this job's would write. In doubt, it is not.

import { readFileSync, statSync } from 'node:fs';
import { basename, parse } from 'node:path';
import { isFile } from '../base/files.ts';
import { MIB } from '../base/units.ts';
import { commandOf, type JobSpec, wordsOf } from '../streaming/job-spec.ts';
import { localFilesOf, type Stamps } from './stamps.ts';

export interface Changes {
  /** In how the input is read, or the output divided and sorted. */
  keySettings: string[];
  /** In the programs and all that they can see. The user may vouch for these. */
  programs: string[];
  /** Whether a map's output may depend on its number. */
  numbered: boolean;
}

type Version = Pick<JobSpec, 'conf'> & Pick<Stamps, 'files'>;

/** Properties that decide where, when and how often tasks run, or what happens after the shuffle, or are stamped. */
const OF_NO_EFFECT = [
  /^(mrbridge\.|tmp(files|archives|jars)$|stream\.reduce\.streamprocessor$|mapred\.reducer\.class$)/,
  /^mapred(uce)?\.(job\.)?(jar|cache\..*|create\.symlink|name|priority|queue\.?name|maps|map\.tasks|input\.dir)$/,
  /^mapred(uce)?\..*(attempts|timeout|speculative.*|slowstart.*|failures\..*percent|java\.opts|memory\.mb|ulimit)$/,
  /^mapred(uce)?\.(output\.(dir|compress.*|format\.class|\w+outputformat\..*)|textoutputformat\..*)$/,
  /^mapred(uce)?\..*(\.inputdir|split\.(size|m..size)|genericoptionsparser.*|\.(reduce|map)debug\.script)$/,
];
/** A combiner is a reducer to Streaming. */
const OF_REDUCERS = /^stream\.(num\.)?reduce\./;
const OF_KEYS =
  /^(mapred|mapreduce|stream|map|num|key|textinputformat)\..*(partition|comparator|groupfn|separator|key\.fields|reduce\.tasks|reduces$|input\.?format|recordreader|delimiter|ignoreKey|(writer|reader|key|value)\.class)/;
const PLAIN_NAMES: Record<string, string> = {
  'stream.map.streamprocessor': 'the mapper',
  'stream.combine.streamprocessor': 'the combiner',
  'mapred.combiner.class': 'the combiner',
  'stream.addenvironment': '-cmdenv',
};
const SCRIPT = /\.(py|pl|rb|sh|bash|awk|[cm]?js|r|php|lua|sed|tcl)$/i;
const TASK_NUMBER = /task[._](partition|id|attempt)|tip[._]id|map[._]tasks|job[._]maps/;
const MAX_READ_BYTES = 4 * MIB;

function differing(before: ReadonlyMap<string, string>, after: ReadonlyMap<string, string>): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter((name) => before.get(name) !== after.get(name));
}

/** A reducer's data files are left out, since a mapper might find those by a pattern. */
function reducerScripts({ conf }: Version): string[] {
  const words = wordsOf(commandOf({ conf }, 'reduce') ?? '').flatMap((word) => word.split(/[\s|;&]+/));
  return words.filter((word, i) => i === 0 || SCRIPT.test(word)).map((word) => basename(word));
}

/** By its name, or as a module. */
function mentions(text: string, name: string): boolean {
  const stem = parse(name).name.replace(/\W/g, '\\$&');
  const asModule = new RegExp(`^\\s*(from|import|use)\\s.*\\b${stem}\\b|['"/]${stem}['"]|-m ${stem}\\b`, 'm');
  return (name.includes('.') && text.includes(name)) || asModule.test(text) || text.split(/[^\w.-]+/).includes(name);
}

function codeIn(path: string): string {
  return isFile(path) && statSync(path).size <= MAX_READ_BYTES
    ? readFileSync(path, 'latin1').replace(/^[ \t]*(#|\/\/).*/gm, '')
    : '';
}

export function changesSince(earlier: Version, spec: JobSpec, stamps: Stamps): Changes {
  const { conf } = spec;
  const combines = conf.get('mapred.combiner.class') !== undefined;
  const counts = (name: string): boolean =>
    !OF_NO_EFFECT.some((pattern) => pattern.test(name)) && (combines || !OF_REDUCERS.test(name));
  const properties = differing(earlier.conf.properties, conf.properties).filter(counts);
  const named = (names: string[]): string[] => [
    ...new Set(names.map((name) => PLAIN_NAMES[name] ?? conf.spelling(name))),
  ];

  // A reducer's script is the reducer's alone until something that a map can see leads to it.
  const local = localFilesOf(spec);
  const aside = new Set([...reducerScripts(earlier), ...reducerScripts({ conf, files: stamps.files })]);
  const given = [...conf.properties].filter(
    ([name]) => counts(name) && spec.args.some((arg) => arg.includes(`${name}=`)),
  );
  const texts = [
    ...[commandOf(spec, 'map') ?? '', commandOf(spec, 'combine') ?? '', conf.get('stream.addenvironment') ?? ''],
    ...given.map(([, value]) => value),
    ...[...local].filter(([name]) => !aside.has(name)).map(([, path]) => codeIn(path)),
  ];
  for (const text of texts) {
    for (const name of aside) {
      if (!mentions(text, name)) continue;
      aside.delete(name);
      texts.push(codeIn(local.get(name) ?? ''));
    }
  }
  const files = differing(new Map(Object.entries(earlier.files)), new Map(Object.entries(stamps.files)));
  return {
    keySettings: named(properties.filter((name) => OF_KEYS.test(name))),
    programs: [
      ...named(properties.filter((name) => !OF_KEYS.test(name))),
      ...files.filter((name) => !aside.has(name)).map((name) => `the file ${name}`),
    ],
    numbered: texts.some((text) => TASK_NUMBER.test(text)),
  };
}
