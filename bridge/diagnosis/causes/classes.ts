// What goes wrong with a job's Java classes, and with the driver that names them.

import { type Case, type Cause, isStreaming, type Rule } from './evidence.ts';
import { thrownIn } from './stack-trace.ts';

const simpleName = (name: string): string => name.replace(/^.*\./, '');

/** Such as ` at Price.java, line 12`. Empty if the trace has none of the job's own code. */
export function ownPlaceIn(details: string): string {
  const thrown = thrownIn(details);
  return thrown?.isOwn ? ` at ${thrown.place}` : '';
}

function noConstructor({ details }: Case): Cause | undefined {
  const name = /NoSuchMethodException: (\S+)\.<init>\(\)/.exec(details)?.[1];
  if (!name) return undefined;
  return {
    cause: `Hadoop could not make an instance of ${name}: it has no constructor without arguments.`,
    nextStep: name.includes('$')
      ? 'Declare that nested class static, and give it such a constructor if it has others.'
      : 'Give it such a constructor.',
  };
}

function missingClass({ details, spec }: Case): Cause | undefined {
  const missing = /(?:ClassNotFoundException: (?:Class )?|NoClassDefFoundError: (?!Could not))([\w$./]+)/g;
  const name = [...details.matchAll(missing)].at(-1)?.[1].replaceAll('/', '.');
  if (!name) return undefined;
  const thrown = thrownIn(details);
  const cause = `The task could not find the class ${name}${thrown ? `, which ${thrown.method} needs at ${thrown.place}` : ''}.`;
  if (isStreaming(spec)) return { cause, nextStep: 'Ship its jar with -libjars.' };
  const shipIt = `put that library in the lib folder of the job's jar, or name it in the property tmpjars.`;
  return {
    cause,
    nextStep: thrown
      ? `Ship its library with the job: ${shipIt}`
      : `If it is your own, call setJarByClass in the driver, so that the job's jar is shipped. If it is a library's, ${shipIt}`,
  };
}

function undeclaredType({ details, who, spec }: Case): Cause | undefined {
  const ofMap = /Type mismatch in (?<part>key|value) from map: expected (?<declared>\S+), rec[ei]+ved (?<given>\S+)/;
  const ofOutput = /wrong (?<part>key|value) class: (?:class )?(?<given>\S+) is not (?:class )?(?<declared>\S+)/;
  const { part, declared, given } = (ofMap.exec(details) ?? ofOutput.exec(details))?.groups ?? {};
  if (!part || isStreaming(spec)) return undefined;
  const cause = `${who} wrote a ${part} of type ${simpleName(given)}${ownPlaceIn(details)}, but the driver declares ${simpleName(declared)}.`;
  if (/Combine/.test(details))
    return { cause, nextStep: 'A combiner must write the types that it reads. Give the job one that does, or none.' };
  const setter = `set${ofMap.test(details) ? 'Map' : ''}Output${part === 'key' ? 'Key' : 'Value'}Class`;
  return { cause, nextStep: `Call ${setter}(${simpleName(given)}.class) in the driver, or write the declared type.` };
}

function unfitKeyClass({ details }: Case): Cause | undefined {
  const name = /ClassCastException: (?:class|interface) (\S+)\n.*asSubclass.*\n.*getOutputKeyComparator/.exec(
    details,
  )?.[1];
  if (!name) return undefined;
  return {
    cause: `The driver declares ${name} as the class of the map's keys, and Hadoop cannot sort that.`,
    nextStep: 'Give setMapOutputKeyClass a WritableComparable, such as org.apache.hadoop.io.Text. Check the imports.',
  };
}

/** The cast is in the bridge method that javac writes, which Hadoop calls. */
function otherInputType({ details, who, stage }: Case): Cause | undefined {
  const cast =
    /ClassCastException: (?:class )?(\S+) cannot be cast to (?:class )?(\S+).*\n\s+at \S+\.(?:map|reduce)\(.*\n\s+at (?:\S+\/)?org\.apache\.hadoop\./;
  const [, given, wanted] = cast.exec(details) ?? [];
  if (!given) return undefined;
  const source = stage === 'map' ? "the driver's input format gives" : 'the mapper writes';
  return {
    cause: `${who} takes ${simpleName(wanted)}${ownPlaceIn(details)}, but was given ${simpleName(given)}.`,
    nextStep: `Declare its input types as those that ${source}.`,
  };
}

function noPartitionFile({ details, spec }: Case): Cause | undefined {
  if (!/Can't read partitions file|Wrong number of partitions in keyset|Split points are out of order/.test(details))
    return undefined;
  const property = spec.conf.knowsNewNames ? 'mapreduce.totalorderpartitioner.path' : 'total.order.partitioner.path';
  return {
    cause:
      'TotalOrderPartitioner needs a partition file with one key fewer than there are reducers, in order, and could not read one.',
    nextStep: `Name a sequence file of such keys in ${property}.`,
  };
}

function anyException({ details, who }: Case): Cause | undefined {
  const thrown = thrownIn(details);
  if (!thrown) return undefined;
  const { exception, method, place, isOwn } = thrown;
  return {
    cause: `${who} ended with a Java exception ${isOwn ? '' : `in ${method}, `}at ${place}: ${exception}`,
    nextStep: isOwn
      ? 'Mend the class, or the record that it failed on.'
      : "That class is a framework's. Mend what its message names, in the script, the settings or the input.",
  };
}

export const CLASS_RULES: Rule[] = [
  noConstructor,
  missingClass,
  undeclaredType,
  unfitKeyClass,
  otherInputType,
  noPartitionFile,
  anyException,
];
