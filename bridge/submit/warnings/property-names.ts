// Properties that Hadoop passes over in silence, since their name is misspelt or their value is no number.

import { closest, distance } from 'fastest-levenshtein';
import { PREFIX, SCHEMA } from '../../config/schema.ts';
import { RENAMED } from '../../hadoop/conf/job-conf.ts';
import { parseArguments, splitAssignment, valuesOf } from '../../job/arguments.ts';
import type { JobSpec } from '../../job/job-spec.ts';

const STREAMING = ['map', 'reduce'].flatMap((stage) => [
  ...[`stream.${stage}.input.field.separator`, `stream.${stage}.output.field.separator`],
  ...[`stream.num.${stage}.output.key.fields`, `stream.${stage}.input`, `stream.${stage}.output`],
  ...[`mapreduce.${stage}.memory.mb`, `mapreduce.${stage}.env`],
]);
const OTHERS = [
  ...['stream.non.zero.exit.is.failure', 'stream.map.input.ignoreKey', 'num.key.fields.for.partition'],
  ...['mapred.child.java.opts', 'mapred.child.env', 'mapred.partitioner.class', 'textinputformat.record.delimiter'],
  // These two are as near to their twins as a slip would be.
  ...['mapred.max.split.size', 'mapreduce.input.fileinputformat.split.maxsize'],
];
const KNOWN = [...RENAMED].flat().concat(
  STREAMING,
  OTHERS,
  Object.keys(SCHEMA).map((name) => PREFIX + name),
);
const NUMERIC =
  /(\.(tasks|maps|reduces|fields|mb|factor|linespermap|numtasks|maxlength|(max)?attempts|timeout|(max)?percent)|\.(m..)?size|for\.partition)$/;
/** From this length, two edits are still a slip rather than another name. */
const LONG_NAME = 19;

export function* propertySlips({ args, profile }: JobSpec): Generator<string> {
  for (const [name, value] of valuesOf(parseArguments(args), 'D', 'jobconf').map(splitAssignment)) {
    // The bridge checks its own.
    if (name.toLowerCase().startsWith(PREFIX)) continue;
    const nearest = KNOWN.includes(name) ? name : closest(name.toLowerCase(), KNOWN);
    const given = profile.family.knowsNewNames ? value.trim() : value;
    if (nearest !== name && distance(name.toLowerCase(), nearest) <= (name.length < LONG_NAME ? 1 : 2))
      yield `Nothing reads the property ${name}. Did you mean ${nearest}?`;
    else if (nearest === name && NUMERIC.test(name) && !/^([+-]?(\d+|0x[\da-f]+))?$|\$\{/i.test(given))
      yield `${name} is "${value}", which is not a whole number, so Hadoop cannot use it. Write it in digits alone.`;
  }
}
