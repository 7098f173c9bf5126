// The limits that a task can meet: of time, memory, disk and counters.

import { formatBytes } from '../../base/units.ts';
import { jvmOptionsProperty, namedHeapBytes } from '../../hadoop/conf/task-jvm.ts';
import { OVER_MEMORY } from '../obstacles.ts';
import { ownPlaceIn } from './classes.ts';
import { type Case, type Cause, KILLED, type Rule } from './evidence.ts';

/** In the words of Hadoop 1, 2 and 3. */
const TIMED_OUT =
  /failed to report status for (\d+) seconds|Timed out after (\d+) secs|task timeout set: (\d+)s, taskTimedOut: true/;
export const TOO_MANY_COUNTERS = /Exceeded limits on number of counters|Too many counter|Counters Exceeded limit/i;
export const JVM_REFUSED = /Could not create the Java Virtual Machine|Error occurred during initialization of VM/;
export const OVER_QUOTA = /The \w+ quota .*?of \S+ is exceeded.*/;
export const FREE_QUOTA = 'Remove files from that folder, or ask its administrator to raise the quota.';

function timeout({ details, who, command, spec }: Case): Cause | undefined {
  const seconds = TIMED_OUT.exec(details)?.slice(1).find(Boolean);
  if (!seconds) return undefined;
  const report = command ? 'print "reporter:status:working" to stderr' : 'call progress() on its context or reporter';
  return {
    cause: `${who} timed out: it read, wrote and reported nothing for ${seconds} seconds.`,
    nextStep: `Have it ${report} now and then, or raise ${spec.conf.spelling('mapred.task.timeout')}.`,
  };
}

function tooManyCounters({ details, who }: Case): Cause | undefined {
  if (!TOO_MANY_COUNTERS.test(details)) return undefined;
  return {
    cause: `${who} created too many counters; a job may have 120 by default, Hadoop's own included.`,
    nextStep: 'Use a few fixed counter names, and write per-key counts as ordinary output.',
  };
}

/** Hadoop 3 works a heap that nobody has named out from the container's size. */
function raiseHeap({ spec: { conf, profile }, stage }: Case): string {
  const [heap, container] = [profile.family.heapBytes(conf, stage), profile.family.memoryProperty(conf, stage)];
  const now = heap ? ` (the heap is ${formatBytes(heap)})` : '';
  if (heap && container && !namedHeapBytes(conf, stage)) return `Raise ${container}, from which the heap follows${now}`;
  const options = conf.spelling(jvmOptionsProperty(conf, stage));
  return `Raise -Xmx in ${options}${now}${container ? `, and ${container} by as much` : ''}`;
}

function outOfHeap(c: Case): Cause | undefined {
  const { details, who, command, spec } = c;
  if (!/OutOfMemoryError|Java heap space|GC overhead limit exceeded/.test(details)) return undefined;
  if (/MapOutputBuffer\.<?init/.test(details)) {
    return {
      cause: "The map's sort buffer does not fit in its heap.",
      nextStep: `${raiseHeap(c)}, or lower ${spec.conf.spelling('io.sort.mb')}.`,
    };
  }
  if (!command) return { cause: `${who} ran out of memory${ownPlaceIn(details)}.`, nextStep: `${raiseHeap(c)}.` };
  return {
    cause: "The task's JVM ran out of memory, most likely on a very long line.",
    nextStep: `${raiseHeap(c)}, or skip such lines with ${spec.conf.spelling('mapred.linerecordreader.maxlength')}.`,
  };
}

/** Such as `1.8 GB of 512 MB physical memory`. */
export function usageIn(details: string): string | undefined {
  const kind = /beyond (?:the )?'?(physical|virtual)/i.exec(details)?.[1].toLowerCase();
  return kind && details.match(`[\\d.]+ \\w*B of [\\d.]+ \\w*B ${kind} memory`)?.[0];
}

function overMemoryLimit({ details, who, spec, stage }: Case): Cause | undefined {
  if (!OVER_MEMORY.test(details)) return undefined;
  const usage = usageIn(details);
  return {
    cause: `${who} was killed for going beyond its task's memory limit${usage ? `: it used ${usage}` : ''}.`,
    nextStep: `Raise ${spec.profile.family.memoryProperty(spec.conf, stage) ?? 'that limit'}, or have it hold less at once.`,
  };
}

/** Hadoop then ends all of the task's processes, and the task may still report the end of one. */
export const endedByHadoop: Rule = (facts) => timeout(facts) ?? overMemoryLimit(facts);

function outOfMemory({ stderr, exitStatus, who, spec, stage }: Case): Cause | undefined {
  const limit = spec.profile.family.memoryProperty(spec.conf, stage);
  const complained = /MemoryError|out of memory|std::bad_alloc|Cannot allocate memory/i.test(stderr);
  if (exitStatus !== KILLED && !complained) return undefined;
  return {
    cause: complained ? `${who} ran out of memory.` : `${who} was killed, most likely for running out of memory.`,
    nextStep: `Have it hold less at once, or ${limit ? `raise ${limit}` : 'give the workers more memory or fewer slots'}.`,
  };
}

/** A program may be a JVM too, but then it has an exit status. */
function jvmRefused({ details, stderr, exitStatus, spec: { conf }, stage }: Case): Cause | undefined {
  if (exitStatus !== undefined || !JVM_REFUSED.test(details + stderr)) return undefined;
  return {
    cause: "The task's JVM did not start with the options that it was given.",
    nextStep: `Check ${conf.spelling(jvmOptionsProperty(conf, stage))} against the workers' Java and memory.`,
  };
}

function outOfDisk({ details, who, spec }: Case): Cause | undefined {
  const quota = OVER_QUOTA.exec(details)?.[0];
  if (quota) return { cause: `${who} could not write to HDFS: ${quota}`, nextStep: FREE_QUOTA };
  if (/too much write to local file system/.test(details)) {
    return {
      cause: `${who} wrote more to its worker's disks than a task may.`,
      nextStep: 'Spread the work over more tasks, or raise mapreduce.task.local-fs.write-limit.bytes.',
    };
  }
  if (!/No space left on device|Could not find any valid local directory/.test(details)) return undefined;
  return {
    cause: "The worker's disks have no room for the task's files.",
    nextStep: `Free some space under its ${spec.profile.family.localFoldersProperty}, or spread the work over more tasks.`,
  };
}

export const LIMIT_RULES: Rule[] = [
  timeout,
  tooManyCounters,
  outOfHeap,
  overMemoryLimit,
  outOfMemory,
  jvmRefused,
  outOfDisk,
];
