import { BridgeError } from '../../base/errors.ts';
import { MIB } from '../../base/units.ts';
import type { Settings } from '../../config/schema.ts';
import { JobConf } from '../../hadoop/conf/job-conf.ts';
import { needsKerberos } from '../../hadoop/master.ts';
import type { ShuffleMode } from '../../job/events.ts';
import type { JobSpec } from '../../job/job-spec.ts';
import { describeObstacle, type Obstacle } from '../../job/obstacle.ts';
import {
  comparatorSpecs,
  KEY_FIELD_COMPARATOR,
  KEY_FIELD_PARTITIONER,
  partitionerSpecs,
} from '../../records/dialect.ts';
import type { KeepPolicy } from '../../shuffle/messages.ts';
import { decide } from './fallback.ts';
import { type KeyForm, keyFormOf, mapOutputClass } from './key-forms.ts';
import { type Room, roomFor, STAGES, type TaskStage } from './room.ts';

export const MAX_REDUCERS = 10_000;
export const MAX_MAPS = 200_000;
export const MAX_RUNNING_JOBS = 250;
export const TOO_MANY_MAPS: Obstacle = { code: 'PAST_LIMIT', of: 'maps', limit: MAX_MAPS };
/** Enough that the largest key's bucket holds little else. */
const BUCKETS_PER_REDUCER = 32;
const MAX_BUCKETS = 8192;

export interface Plan {
  shuffle: ShuffleMode;
  /** Why it is not the shuffle that was asked for. */
  obstacle?: Obstacle;
  /** A job with no reducers has it too, for its groups and its block copying. */
  hasAdapter: boolean;
  /** It has no adapter only because it runs classes of its own, with no reducers. */
  isMapOnlyJava?: boolean;
  reducers: number;
  buckets: number;
  encrypted: boolean;
  /** Set where Hadoop runs the job's own classes, and the bridge only has their serialised records. */
  keys?: KeyForm;
  keep?: KeepPolicy;
  /** Without these, each agent shares its task's memory as it is. */
  rooms?: Record<TaskStage, Room>;
  /** The properties that it rests on, which must mean the same to every task. */
  plannedFrom: string[];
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
  'mrbridge.encrypt': 'true',
});

function asksForSecrecy(conf: JobConf): boolean {
  return SECRECY.some(([name, value]) => conf.get(name)?.trim().toLowerCase() === value);
}

function hasSmallSplits({ driver, conf }: JobSpec, settings: Settings): boolean {
  return (
    driver !== undefined && driver.inputBytes < conf.int('mapred.map.tasks', 0) * settings['java.split.min.mb'] * MIB
  );
}

export function runsInClient({ conf, profile }: JobSpec): boolean {
  return (conf.get(profile.family.localModeProperty) ?? 'local') === 'local';
}

function unknownClass(conf: JobConf, roles = KNOWN_CLASSES): Obstacle | undefined {
  for (const [role, property, ...known] of roles) {
    const name = conf.get(property);
    if (name && !known.some((pattern) => pattern.test(name))) return { code: 'OWN_SHUFFLE', role, name };
  }
  return undefined;
}

/** Why only Hadoop could partition and sort this job's records, if that is so. */
export function unknownOrder(conf: JobConf): string | undefined {
  const unknown = unknownClass(
    conf,
    KNOWN_CLASSES.filter(([role]) => /partitioner|comparator/.test(role)),
  );
  return unknown && describeObstacle(unknown);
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

/** A driver's job cannot start again should an input format of its own register a comparator. */
function mayDriveStreaming({ driver, profile }: JobSpec, conf: JobConf): boolean {
  if (profile.family.isolatesClasses(conf)) return false;
  const isHadoops = (): boolean =>
    conf.get('mapred.input.format.class')?.startsWith('org.apache.hadoop.mapred.') ?? false;
  return !driver || (conf.properties.has('stream.numinputspecs') && isHadoops());
}

function isAnyPositive(conf: JobConf, ...names: string[]): boolean {
  return names.some((name) => Number(conf.get(name)) > 0);
}

/** In the order in which they are worth telling. `conf` notes what was read. */
function* obstaclesToAdapter(spec: JobSpec, conf: JobConf, settings: Settings): Generator<Obstacle | undefined> {
  const { profile } = spec;
  if (spec.missingApi) yield { code: 'MISSING_API', version: profile.version, member: spec.missingApi };
  yield profile.family.obstacleIn(conf);
  if (isAnyPositive(conf, 'mapred.skip.map.max.skip.records', 'mapred.skip.reduce.max.skip.groups'))
    yield { code: 'SKIPPING' };
  // Hadoop counts every failed attempt alike, and some, such as a killed container, can leave no word of their cause.
  if (isAnyPositive(conf, 'mapred.max.map.failures.percent', 'mapred.max.reduce.failures.percent'))
    yield { code: 'TOLERATES_FAILURES' };
  // A job that asks for uber mode is left to have it.
  if (spec.uber && !settings.balance) yield { code: 'UBER' };
}

/** Nothing is said of one that goes without: it has no shuffle either way. */
function mayChangeMapOnly(spec: JobSpec, conf: JobConf, settings: Settings): boolean {
  const isElsewhere = runsInClient(spec) || spec.otherCluster || spec.tokensOnly;
  return settings.shuffle !== 'stock' && !isElsewhere && ![...obstaclesToAdapter(spec, conf, settings)].some(Boolean);
}

function mapsWithProgram(spec: JobSpec, conf: JobConf): boolean {
  const roles = KNOWN_CLASSES.filter(([role]) => /^map|committer/.test(role));
  return mayDriveStreaming(spec, conf) && !conf.flag('mapred.mapper.new-api') && !unknownClass(conf, roles);
}

function* obstaclesTo(spec: JobSpec, conf: JobConf, settings: Settings, plan: Plan): Generator<Obstacle | undefined> {
  const { driver } = spec;
  yield* obstaclesToAdapter(spec, conf, settings);
  if (plan.keys) yield unknownClass(conf, SHUFFLE_CLASSES);
  if (plan.reducers > MAX_REDUCERS) yield { code: 'PAST_LIMIT', of: 'reducers', limit: MAX_REDUCERS };
  // Only a driver has counted its splits by now, and it could not start again if they made too many groups.
  if (driver && spec.conf.int('mapred.map.tasks', 0) > MAX_MAPS) yield TOO_MANY_MAPS;
  if (plan.keys && hasSmallSplits(spec, settings) && !asksForSecrecy(conf)) yield { code: 'SMALL_SPLITS' };
  if (driver && process.platform !== 'linux') yield { code: 'NO_NODE' };
  for (const stage of STAGES) if (!plan.rooms?.[stage].fits) yield { code: 'NO_ROOM', stage };
}

/** For an obstacle that a job which has named its shuffle is not taken past. */
export function refusalFor(obstacle: Obstacle): BridgeError {
  if ('error' in obstacle && 'detail' in obstacle) return new BridgeError(obstacle.error, obstacle.detail);
  const next = "Use -D mrbridge.shuffle=auto, which leaves such a job to Hadoop's own shuffle.";
  return new BridgeError('LIMIT_EXCEEDED', `The bridge cannot take the job: ${describeObstacle(obstacle)}. ${next}`);
}

/** Whether a job that has yet to be submitted goes to stock for this. Throws if it is refused. */
export function goesToStock(obstacle: Obstacle, spec: JobSpec, { shuffle }: Settings): boolean {
  const decision = decide(obstacle, { shuffle, isDriver: spec.driver !== undefined, phase: 'planning' });
  if (decision === 'fail') throw refusalFor(obstacle);
  return decision === 'stock';
}

function keepPolicy(settings: Settings): KeepPolicy | undefined {
  const failedMs = settings['keep.failed.minutes'] * 60_000;
  const succeededMs = settings['keep.succeeded.minutes'] * 60_000;
  const budgetBytes = settings['keep.budget.mb'] * MIB;
  return failedMs + succeededMs > 0 && budgetBytes > 0 ? { failedMs, succeededMs, budgetBytes } : undefined;
}

/** `met` is an obstacle that the bridge has met already with this job. */
export function planShuffle(spec: JobSpec, settings: Settings, met?: Obstacle): Plan {
  const kerberos = spec.conf.get('hadoop.security.authentication')?.trim().toLowerCase() === 'kerberos';
  if (kerberos && !settings['hadoop.kerberos'] && !spec.otherCluster) throw needsKerberos('This cluster');
  const conf = new JobConf(spec.conf.properties, spec.profile.family);
  const reducers = conf.int('mapred.reduce.tasks', 1);
  const stock: Plan = {
    shuffle: 'stock',
    hasAdapter: false,
    reducers,
    buckets: reducers,
    encrypted: false,
    plannedFrom: [],
  };
  if (reducers <= 0) {
    const mayChange = reducers === 0 && !met && mayChangeMapOnly(spec, conf, settings);
    const hasAdapter = mayChange && mapsWithProgram(spec, conf);
    const plannedFrom = hasAdapter ? [...conf.plannedFrom] : [];
    return { ...stock, shuffle: 'none', hasAdapter, isMapOnlyJava: mayChange && !hasAdapter, plannedFrom };
  }
  if (settings.shuffle === 'stock') return stock;
  if (runsInClient(spec)) return { ...stock, obstacle: { code: 'LOCAL_MODE' } };
  // Clean-up asks this cluster's master, which would call the job unknown.
  if (spec.otherCluster) return { ...stock, obstacle: { code: 'OTHER_CLUSTER' } };
  if (spec.tokensOnly) return { ...stock, obstacle: { code: 'TOKENS_ONLY' } };
  if (met) return { ...stock, obstacle: met };

  const keys = isPlainStreaming(conf) && mayDriveStreaming(spec, conf) ? undefined : keyFormOf(conf);
  const balanced = settings.balance && reducers > 1 && !keys;
  const [map, reduce] = STAGES.map((stage) => roomFor(spec, stage, keys !== undefined || spec.driver !== undefined));
  const plan: Plan = {
    shuffle: settings.shuffle,
    hasAdapter: true,
    reducers,
    buckets: balanced ? Math.max(reducers, Math.min(reducers * BUCKETS_PER_REDUCER, MAX_BUCKETS)) : reducers,
    encrypted: settings.encrypt || asksForSecrecy(conf),
    keys,
    keep: keys || spec.driver ? undefined : keepPolicy(settings),
    rooms: { map, reduce },
    plannedFrom: [],
  };
  for (const obstacle of obstaclesTo(spec, conf, settings, plan))
    if (obstacle && goesToStock(obstacle, spec, settings)) return { ...stock, obstacle };
  return { ...plan, plannedFrom: [...conf.plannedFrom] };
}

/** What the `Shuffle:` line says beside the mode. */
export function reasonFor({ shuffle, obstacle }: Plan): string | undefined {
  return shuffle === 'none' ? 'the job has no reducers' : obstacle && describeObstacle(obstacle);
}
