/** Hadoop 1 property names, each with the name that Hadoop 2 gave it, less the leading `mapreduce.`. */
const NEW_NAMES: Record<string, string> = {
  'io.sort.factor': 'task.io.sort.factor',
  'io.sort.mb': 'task.io.sort.mb',
  'key.value.separator.in.input.line': 'input.keyvaluelinerecordreader.key.value.separator',
  'map.input.file': 'map.input.file',
  'map.input.length': 'map.input.length',
  'map.input.start': 'map.input.start',
  'map.output.key.field.separator': 'map.output.key.field.separator',
  'mapred.cache.archives': 'job.cache.archives',
  'mapred.cache.files': 'job.cache.files',
  'mapred.cache.files.filesizes': 'job.cache.files.filesizes',
  'mapred.cache.files.timestamps': 'job.cache.files.timestamps',
  'mapred.cache.localFiles': 'job.cache.local.files',
  'mapred.compress.map.output': 'map.output.compress',
  'mapred.create.symlink': 'job.cache.symlink.create',
  'mapred.job.id': 'job.id',
  'mapred.job.name': 'job.name',
  'mapred.job.priority': 'job.priority',
  'mapred.job.queue.name': 'job.queuename',
  'mapred.job.reuse.jvm.num.tasks': 'job.jvm.numtasks',
  'mapred.line.input.format.linespermap': 'input.lineinputformat.linespermap',
  'mapred.linerecordreader.maxlength': 'input.linerecordreader.line.maxlength',
  'mapred.local.dir': 'cluster.local.dir',
  'mapred.map.child.env': 'map.env',
  'mapred.map.child.java.opts': 'map.java.opts',
  'mapred.map.max.attempts': 'map.maxattempts',
  'mapred.map.output.compression.codec': 'map.output.compress.codec',
  'mapred.map.tasks': 'job.maps',
  'mapred.map.tasks.speculative.execution': 'map.speculative',
  'mapred.mapoutput.key.class': 'map.output.key.class',
  'mapred.mapoutput.value.class': 'map.output.value.class',
  'mapred.max.map.failures.percent': 'map.failures.maxpercent',
  'mapred.max.reduce.failures.percent': 'reduce.failures.maxpercent',
  'mapred.min.split.size': 'input.fileinputformat.split.minsize',
  'mapred.output.compress': 'output.fileoutputformat.compress',
  'mapred.output.compression.codec': 'output.fileoutputformat.compress.codec',
  'mapred.output.compression.type': 'output.fileoutputformat.compress.type',
  'mapred.output.dir': 'output.fileoutputformat.outputdir',
  'mapred.output.key.class': 'job.output.key.class',
  'mapred.output.key.comparator.class': 'job.output.key.comparator.class',
  'mapred.output.value.class': 'job.output.value.class',
  'mapred.output.value.groupfn.class': 'job.output.group.comparator.class',
  'mapred.reduce.child.env': 'reduce.env',
  'mapred.reduce.child.java.opts': 'reduce.java.opts',
  'mapred.reduce.max.attempts': 'reduce.maxattempts',
  'mapred.reduce.slowstart.completed.maps': 'job.reduce.slowstart.completedmaps',
  'mapred.reduce.tasks': 'job.reduces',
  'mapred.reduce.tasks.speculative.execution': 'reduce.speculative',
  'mapred.skip.map.max.skip.records': 'map.skip.maxrecords',
  'mapred.skip.on': 'job.skiprecords',
  'mapred.skip.reduce.max.skip.groups': 'reduce.skip.maxgroups',
  'mapred.task.id': 'task.attempt.id',
  'mapred.task.is.map': 'task.ismap',
  'mapred.task.partition': 'task.partition',
  'mapred.task.profile': 'task.profile',
  'mapred.task.timeout': 'task.timeout',
  'mapred.text.key.comparator.options': 'partition.keycomparator.options',
  'mapred.text.key.partitioner.options': 'partition.keypartitioner.options',
  'mapred.textoutputformat.separator': 'output.textoutputformat.separator',
  'mapred.tip.id': 'task.id',
  'mapred.work.output.dir': 'task.output.dir',
  'mapreduce.map.class': 'job.map.class',
  'mapreduce.outputformat.class': 'job.outputformat.class',
  'slave.host.name': 'tasktracker.host.name',
};

/** The build gives the Java parts this table too. */
export const RENAMED: ReadonlyMap<string, string> = new Map(
  Object.entries(NEW_NAMES).map(([old, suffix]) => [old, `mapreduce.${suffix}`]),
);

const OLD_NAMES = new Map([...RENAMED].map(([old, renamed]) => [renamed, old]));

/** A Hadoop 1 name, as a release prefers it. */
export function spellingOf(name: string, knowsNewNames = false): string {
  return (knowsNewNames && RENAMED.get(name)) || name;
}

/** A job's resolved properties, asked for by their Hadoop 1 names and read as that Hadoop reads them. */
export class JobConf {
  readonly properties: ReadonlyMap<string, string>;
  /** The names that have been asked for, as this Hadoop prefers them. */
  readonly plannedFrom = new Set<string>();
  readonly knowsNewNames: boolean;

  constructor(properties: Iterable<[string, string]>, { knowsNewNames }: { knowsNewNames: boolean }) {
    this.properties = new Map(properties);
    this.knowsNewNames = knowsNewNames;
  }

  /** The name as this Hadoop prefers it. */
  spelling(name: string): string {
    return spellingOf(name, this.knowsNewNames);
  }

  /** An empty value counts as unset, since job.xml does not carry it to the tasks. */
  get(name: string): string | undefined {
    this.plannedFrom.add(this.spelling(name));
    const spellings = this.knowsNewNames ? [RENAMED.get(name), name, OLD_NAMES.get(name)] : [name];
    return spellings.map((spelling) => spelling && this.properties.get(spelling)).find(Boolean);
  }

  /** Anything but true or false, in either case, gives the default. */
  flag(name: string, fallback = false): boolean {
    return this.get(name)?.trim().toLowerCase() === String(!fallback) ? !fallback : fallback;
  }

  /** Hadoop 1 takes decimal or 0x numbers, and falls back on the default for anything else. */
  int(name: string, fallback: number): number {
    const given = this.get(name) ?? '';
    const match = /^([+-]?)(\d+|0x[\da-f]+)$/i.exec(this.knowsNewNames ? given.trim() : given);
    const value = match ? Number(match[2]) * (match[1] === '-' ? -1 : 1) : Number.NaN;
    return value === (value | 0) ? value : fallback;
  }
}
