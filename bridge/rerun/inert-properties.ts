// Properties by which Hadoop does not change what a map writes. Each is listed by name: a pattern would take in a
// user's own too.

import { RENAMED } from '../hadoop/conf/job-conf.ts';

/** By each of its names: all the names of that property. */
function byName(names: string[]): ReadonlyMap<string, string[]> {
  const spellings = names.map((listed) => listed.split(' ').flatMap((name) => [name, RENAMED.get(name) ?? []].flat()));
  return new Map(spellings.flatMap((all) => all.map((name) => [name, all] as const)));
}

/** They list shipped files, whose stamps say what has changed, and may differ with every submission. */
export const OF_SHIPPING = byName([
  'tmpfiles',
  'tmparchives',
  'tmpjars',
  'mapred.jar mapreduce.job.jar',
  'mapred.cache.files',
  'mapred.cache.archives',
  'mapred.create.symlink',
  'mapred.used.genericoptionsparser mapreduce.client.genericoptionsparser.used',
]);

/** They decide where, when and how often tasks run, which splits there are, or what happens after the shuffle. */
export const OF_RUNNING = byName([
  'mapred.job.name',
  'mapred.job.priority',
  'mapred.job.queue.name',
  'mapred.map.max.attempts',
  'mapred.reduce.max.attempts',
  'mapred.max.map.failures.percent',
  'mapred.max.reduce.failures.percent',
  'mapred.task.timeout',
  'mapred.map.tasks.speculative.execution',
  'mapred.reduce.tasks.speculative.execution',
  'mapred.reduce.slowstart.completed.maps',
  'mapred.job.map.memory.mb mapreduce.map.memory.mb',
  'mapred.job.reduce.memory.mb mapreduce.reduce.memory.mb',
  'mapred.child.ulimit',
  'mapred.map.child.ulimit',
  'mapred.reduce.child.ulimit',
  'mapred.reduce.child.java.opts',
  'mapred.map.task.debug.script mapreduce.map.debug.script',
  'mapred.reduce.task.debug.script mapreduce.reduce.debug.script',
  'mapred.input.dir mapreduce.input.fileinputformat.inputdir',
  'mapred.map.tasks',
  'mapred.min.split.size',
  'mapred.max.split.size mapreduce.input.fileinputformat.split.maxsize',
  'stream.reduce.streamprocessor',
  'mapred.reducer.class',
  'mapred.output.dir',
  'mapred.output.format.class',
  'mapred.output.compress',
  'mapred.output.compression.codec',
  'mapred.output.compression.type',
  'mapred.textoutputformat.separator',
  'mapreduce.output.lazyoutputformat.outputformat',
]);

/** Only in a job with no combiner, which is a reducer to Streaming. */
export const OF_REDUCERS = byName([
  'stream.reduce.input',
  'stream.reduce.input.field.separator',
  'stream.reduce.input.writer.class',
  'stream.reduce.output',
  'stream.reduce.output.field.separator',
  'stream.reduce.output.reader.class',
  'stream.num.reduce.output.key.fields',
]);

/** Only as far as they size the heap. Another option may set an encoding or a time zone. */
export const OF_MAP_JVM = byName(['mapred.child.java.opts', 'mapred.map.child.java.opts']);

/** What a rerun does not repeat, though no option has changed: its id, how many maps it has, and its emptied folder. */
export const NEW_WITH_EACH_JOB = byName(['mapred.job.id', 'mapred.map.tasks', 'mapred.output.dir']);
