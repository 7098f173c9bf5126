import { parseArguments } from './arguments.ts';
import type { Diagnosis } from './outcome.ts';

/** Streaming looks for a class without a package only in its own. */
const PACKAGES: [RegExp, string][] = [
  [/^((KeyFieldBased|Hash|TotalOrder)Partitioner|NLineInputFormat|NullOutputFormat)$/, 'org.apache.hadoop.mapred.lib'],
  [/^SequenceFile(AsBinary)?OutputFormat$|^(Text|MapFile)OutputFormat$/, 'org.apache.hadoop.mapred'],
];

/** For a job that Streaming could not parse: one of Hadoop's classes that it names without the package. */
export function shortClassName(args: string[]): Diagnosis | undefined {
  for (const { name, value = '' } of parseArguments(args)) {
    const home = /^(partitioner|(in|out)putformat)$/.test(name) && PACKAGES.find(([names]) => names.test(value))?.[1];
    if (home)
      return {
        cause: `Streaming cannot find the class ${value} by its short name.`,
        nextStep: `Use -${name} ${home}.${value}.`,
      };
  }
  return undefined;
}
