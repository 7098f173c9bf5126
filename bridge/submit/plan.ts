import { BridgeError } from '../base/errors.ts';
import { MIB } from '../base/units.ts';
import type { Settings } from '../config/schema.ts';
import { JobConf } from '../hadoop/job-conf.ts';
import { needsKerberos } from '../hadoop/master.ts';
import { comparatorSpecs, KEY_FIELD_COMPARATOR, KEY_FIELD_PARTITIONER, partitionerSpecs } from '../records/dialect.ts';
import type { KeepPolicy } from '../shuffle/messages.ts';
import type { JobSpec } from '../streaming/job-spec.ts';
import type { ShuffleMode } from './events.ts';
import { type KeyForm, keyFormOf, mapOutputClass } from './key-forms.ts';

export const MAX_REDUCERS = 10_000;
export const MAX_MAPS = 200_000;
export const MAX_RUNNING_JOBS = 250;
/** Enough that the largest key's bucket holds little else. */
const BUCKETS_PER_REDUCER = 32;
const MAX_BUCKETS = 8192;

export interface Plan {
  shuffle: ShuffleMode;
  /** Why it is not the shuffle that was asked for. */
  reason?: string;
  reducers: number;
  buckets: number;
  encrypted: boolean;
  /** Set where Hadoop runs the job's own classes, and the bridge only has their serialised records. */
  keys?: KeyForm;
  keep?: KeepPolicy;
  /** The properties that it rests on, which must mean the same to every task. */
  consulted: string[];
}

const hadoopClass = (...names: string[]): RegExp =>
  new RegExp(`^org\\.apache\\.hadoop\\.(${names.join('|').replace(/[.$]/g, '\\$&')})$`);
const BYTE_ORDERS = hadoopClass('io.Text$Comparator', 'io.BytesWritable$Comparator');
const BYTES = hadoopClass('io.Text', 'io.BytesWritable', 'typedbytes.TypedBytesWritable');
const REDUCERS = hadoopClass(
  ...['streaming.PipeReducer', 'streaming.PipeCombiner', 'mapred.lib.IdentityReducer'],
  ...['mapred.lib.aggregate.ValueAggregatorReducer', 'mapred.lib.aggregate.ValueAggregatorCombiner'],
);

/** The classes that the adapter can do without or drive itself, for each role in which a job can name one. */
const KNOWN_CLASSES: [role: string, property: string, ...known: RegExp[]][] = [
  ['mapper', 'mapred.mapper.class', hadoopClass('streaming.PipeMapper', 'mapred.lib.IdentityMapper')],
  ['reducer', 'mapred.reducer.class', REDUCERS],
  ['combiner', 'mapred.combiner.class', REDUCERS],
  ['partitioner', 'mapred.partitioner.class', hadoopClass('mapred.lib.HashPartitioner'), KEY_FIELD_PARTITIONER],
  ['comparator', 'mapred.output.key.comparator.class', BYTE_ORDERS, KEY_FIELD_COMPARATOR],
  ['grouping comparator', 'mapred.output.value.groupfn.class', BYTE_ORDERS, KEY_FIELD_COMPARATOR],
  ['map runner', 'mapred.map.runner.class', hadoopClass('streaming.PipeMapRunner', 'mapred.MapRunner')],
  ['output committer', 'mapred.output.committer.class', hadoopClass('mapred.FileOutputCommitter')],
];

/** YARN's plug-in points, where a job may bring a shuffle of its own. */
const SHUFFLE_CLASSES: typeof KNOWN_CLASSES = [
  ['map output collector', 'mapreduce.job.map.output.collector.class', hadoopClass('mapred.MapTask$MapOutputBuffer')],
  ['shuffle', 'mapreduce.job.reduce.shuffle.consumer.plugin.class', hadoopClass('mapreduce.task.reduce.Shuffle')],
];

/** The ways in which a site or a job says that others must not see its data. */
const SECRECY = Object.entries({
  'hadoop.security.authentication': 'kerberos',
  'mapreduce.job.encrypted-intermediate-data': 'true',
  'mapreduce.shuffle.ssl.enabled': 'true',
});

export function runsInClient({ conf, profile }: JobSpec): boolean {
  return (conf.get(profile.family.localModeProperty) ?? 'local') === 'local';
}

function unknownClass(conf: JobConf, roles = KNOWN_CLASSES): string | undefined {
  for (const [role, property, ...known] of roles) {
    const name = conf.get(property);
    if (name && !known.some((pattern) => pattern.test(name))) return `the ${role} is the Java class ${name}`;
  }
  return undefined;
}

/** Why only Hadoop could partition and sort this job's records, if that is so. */
export function unknownOrder(conf: JobConf): string | undefined {
  return unknownClass(
    conf,
    KNOWN_CLASSES.filter(([role]) => /partitioner|comparator/.test(role)),
  );
}

/** Whether its records are bytes from program to program, which the agent can divide and sort as Hadoop would. */
function isPlainStreaming(conf: JobConf): boolean {
  const [key, value] = [mapOutputClass(conf, 'key'), mapOutputClass(conf, 'value')];
  if (unknownClass(conf) || !BYTES.test(key) || !BYTES.test(value)) return false;
  try {
    partitionerSpecs(conf);
    return !comparatorSpecs(conf) || key.endsWith('.Text');
  } catch {
    return false;
  }
}

function skipping(conf: JobConf): string | undefined {
  const limits = ['mapred.skip.map.max.skip.records', 'mapred.skip.reduce.max.skip.groups'];
  return limits.some((name) => Number(conf.get(name)) > 0) ? 'bad-record skipping is on' : undefined;
}

/** The bridge's tasks need containers, which take longer to start than such a job takes to run. */
function uberMode({ uber }: JobSpec, { shuffle, balance }: Settings): string | undefined {
  const needsBridge = shuffle !== 'auto' || balance;
  return uber && !needsBridge ? 'the job is small enough for uber mode, which is faster' : undefined;
}

function keepPolicy(settings: Settings): KeepPolicy | undefined {
  const failedMs = settings['keep.failed.minutes'] * 60_000;
  const succeededMs = settings['keep.succeeded.minutes'] * 60_000;
  const budgetBytes = settings['keep.budget.mb'] * MIB;
  return failedMs + succeededMs > 0 && budgetBytes > 0 ? { failedMs, succeededMs, budgetBytes } : undefined;
}

/** `stockBecause` is why the bridge has proved unable to run this job. */
export function planShuffle(spec: JobSpec, settings: Settings, stockBecause?: string): Plan {
  const kerberos = spec.conf.get('hadoop.security.authentication')?.trim().toLowerCase() === 'kerberos';
  if (kerberos && !settings['hadoop.kerberos']) throw needsKerberos('This cluster');
  const conf = new JobConf(spec.conf.properties, spec.profile.family);
  const reducers = conf.int('mapred.reduce.tasks', 1);
  const counts = { reducers, buckets: reducers, encrypted: false, consulted: [] };
  if (reducers <= 0) return { shuffle: 'none', reason: 'the job has no reducers', ...counts };
  if (settings.shuffle === 'stock') return { shuffle: 'stock', ...counts };
  if (runsInClient(spec)) return { shuffle: 'stock', reason: "the job runs in Hadoop's local mode", ...counts };
  const lack = spec.lack && `Hadoop ${spec.profile.version} has no ${spec.lack} of the kind that the bridge needs`;
  const keys = spec.driver || !isPlainStreaming(conf) ? keyFormOf(conf) : undefined;
  // Clean-up asks this cluster's master, which would call the job unknown.
  const reason = spec.elsewhere
    ? "the job goes to another cluster's master"
    : (stockBecause ??
      lack ??
      spec.profile.family.obstacleIn(conf) ??
      skipping(conf) ??
      uberMode(spec, settings) ??
      (keys && unknownClass(conf, SHUFFLE_CLASSES)));
  if (reason) return { shuffle: 'stock', reason, ...counts };
  if (reducers > MAX_REDUCERS) {
    const next = 'Use fewer, or -D mrbridge.shuffle=stock.';
    throw new BridgeError(
      'LIMIT_EXCEEDED',
      `The job has ${reducers} reducers, and the limit is ${MAX_REDUCERS}. ${next}`,
    );
  }
  const balanced = settings.balance && reducers > 1 && !keys;
  const buckets = balanced ? Math.max(reducers, Math.min(reducers * BUCKETS_PER_REDUCER, MAX_BUCKETS)) : reducers;
  const encrypted = settings.encrypt || SECRECY.some(([name, value]) => conf.get(name)?.trim().toLowerCase() === value);
  return {
    shuffle: settings.shuffle,
    reducers,
    buckets,
    encrypted,
    keys,
    keep: keys ? undefined : keepPolicy(settings),
    consulted: [...conf.consulted],
  };
}
