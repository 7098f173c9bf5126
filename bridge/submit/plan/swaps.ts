import { extraAuthorities } from '../../base/trust.ts';
import { KIB, MIB } from '../../base/units.ts';
import { taskKafkaOptions } from '../../config/kafka.ts';
import type { Settings } from '../../config/schema.ts';
import { PREFER_SERIAL_COLLECTOR, QUICK_COMPILER, SMALL_RESERVES } from '../../hadoop/client/client.ts';
import { javaParts } from '../../hadoop/client/java-parts.ts';
import type { ClientMessage } from '../../hadoop/client/protocol.ts';
import { JobConf } from '../../hadoop/conf/job-conf.ts';
import { serversIn } from '../../hadoop/failover.ts';
import type { JobSpec } from '../../job/job-spec.ts';
import type { PasswordLogin } from '../../kafka/login.ts';
import { type AgentConfig, encodeAgentConfig } from '../../shuffle/agent-config.ts';
import type { SplitRef } from '../../shuffle/lifetime/keeping.ts';
import { tasksPerJvm } from './jvm-reuse.ts';
import type { Plan } from './plan.ts';
import { STAGES, sharedLimits } from './room.ts';

/** A driver's job cannot start again on stock, so its tasks wait this long for Kafka. */
const DRIVER_KAFKA_WAIT_MS = 15 * 60_000;
/** The most that mrbridge.record.max.mb takes. */
const LARGEST_RECORD_BYTES = 1024 * MIB;

/** Where StagedJob.java has it put. */
const SHIPPED_NODE = './mrbridge-node';

/** A JVM reserves 1 GB for this. What it gives up here is more than the agent takes, and 100,000 classes still fit. */
const ROOM_FOR_AGENT = '-XX:CompressedClassSpaceSize=128m';

/**
 * The job's own options come last, and so win. Only a property that is in effect is swapped, since a more particular
 * one would hide the workers' own.
 */
function jvmFlagSwaps({ conf }: JobSpec, flags: string[]): Record<string, string> {
  const names = ['mapred.map.child.java.opts', 'mapred.reduce.child.java.opts'].map((particular) =>
    conf.get(particular) ? conf.spelling(particular) : 'mapred.child.java.opts',
  );
  return Object.fromEntries(names.map((name) => [name, [...flags, conf.get(name) ?? ''].join(' ').trim()]));
}

/** A bridge task's JVM only moves blocks, so most of its time goes on starting. */
function taskJvmSwaps(spec: JobSpec): Record<string, string | number> {
  const { args, conf, profile } = spec;
  const flags = [...QUICK_COMPILER, ...profile.family.taskJvmFlags, PREFER_SERIAL_COLLECTOR, ...SMALL_RESERVES];
  const reuse = profile.family.jvmReuseProperty;
  const reuses = reuse && !args.some((arg) => arg.includes(reuse)) && conf.int(reuse, 1) === 1;
  return { ...jvmFlagSwaps(spec, flags), ...(reuses && { [reuse]: -1 }) };
}

/** A job's own classes get the JVM that they would have had, unless the agent would then not fit beside it. */
function javaJobSwaps(spec: JobSpec): Record<string, string> {
  const isLimited = STAGES.some((stage) => spec.profile.family.memoryLimits(spec.conf, stage).virtual);
  return isLimited ? jvmFlagSwaps(spec, [ROOM_FOR_AGENT]) : {};
}

/**
 * Stock takes any record that fits a task's heap, and so must a job that cannot start again. An agent only reserves
 * address space for it, which is free unless that is limited.
 */
function driverRecordBytes({ conf, profile }: JobSpec): number {
  if (profile.family.memoryLimits(conf, 'map').virtual || conf.get('mapred.child.ulimit')) return 0;
  return Math.min(LARGEST_RECORD_BYTES, profile.family.heapBytes(conf, 'map') ?? LARGEST_RECORD_BYTES);
}

/** The workers of a local cluster run this very Node. Those of any other may lack one, which a driver cannot risk. */
function shipsNode({ driver }: JobSpec, settings: Settings): boolean {
  const isLocal = settings.node === process.execPath && /^https?:\/\/127\./.test(settings['hdfs.url']);
  return settings['node.ship'] !== false || (driver !== undefined && !isLocal && process.platform === 'linux');
}

/**
 * Each packet to HDFS wakes two threads in the task and two in the DataNode. An open file queues up to 80 of them, so
 * they grow only under the format that writes a single file.
 */
function packetSwaps({ conf, profile }: JobSpec): Record<string, number> {
  const size = profile.family.packetSizeProperty;
  const oneFile = conf.get('mapred.output.format.class') === 'org.apache.hadoop.mapred.TextOutputFormat';
  return size && oneFile && conf.get(size) === undefined ? { [size]: 256 * KIB } : {};
}

/** A job's shuffle, how to make its topic again, and what a rerun's maps may take over. */
export type Opened = Pick<AgentConfig, 'shuffle' | 'topicSpec' | 'reuse'> & {
  isReplicated?: boolean;
  /** By its delegation token. */
  login?: PasswordLogin;
  keptMaps?: SplitRef[][];
};

/**
 * Where Kafka replicates, a pushed byte crosses the network four times. So auto leaves large segments on their own
 * worker, as stock does. Otherwise two copies outlive one worker, which is all that a job's lifetime calls for.
 */
function routing(settings: Settings, { shuffle, isReplicated }: Opened) {
  const spares = isReplicated && shuffle.mode === 'auto';
  const most = settings['push.segment.max.mb'];
  return {
    maxPushedSegmentBytes: (spares ? Math.min(most, settings['push.replicated.segment.max.mb']) : most) * MIB,
    pushBudgetBytes: settings['push.budget.mb'] * MIB,
    pulledCopies: spares ? 1 : 2,
  };
}

/** Left to itself, auto compresses only what shrinks well. A job that asks Hadoop for compression wants all of it. */
function compressionOf({ conf }: JobSpec, { compress }: Settings): AgentConfig['compress'] {
  const asked = conf.flag('mapred.compress.map.output');
  return compress === 'auto' && asked ? 'always' : compress;
}

function agentConfigOf(spec: JobSpec, settings: Settings, opened: Opened, rooms: Plan['rooms']): AgentConfig {
  const { shuffle, topicSpec, reuse } = opened;
  const [map, reduce] = STAGES.map((stage) => rooms?.[stage].limits ?? sharedLimits(spec, stage));
  const retryTimeoutMs = settings['retry.timeout.seconds'] * 1000;
  const mustFinish = spec.driver !== undefined && settings.shuffle === 'auto';
  return {
    shuffle,
    topicSpec,
    reuse,
    knowsNewNames: spec.profile.family.knowsNewNames,
    kafka: taskKafkaOptions(settings, shuffle.user, opened.login),
    authorities: settings['kafka.tls'] || settings['hdfs.url'].startsWith('https') ? extraAuthorities() : undefined,
    hdfsUrl: serversIn(settings['hdfs.url']).join(),
    hdfsUri: settings['hdfs.uri'],
    limits: { map, reduce },
    retryTimeoutMs,
    kafkaTimeoutMs: Math.max(retryTimeoutMs, mustFinish ? DRIVER_KAFKA_WAIT_MS : 0),
    compress: compressionOf(spec, settings),
    mapBufferBytes: settings['map.buffer.mb'] * MIB,
    reduceBufferBytes: settings['reduce.buffer.mb'] * MIB,
    maxRecordBytes: Math.max(settings['record.max.mb'] * MIB, mustFinish ? driverRecordBytes(spec) : 0),
    ...routing(settings, opened),
  };
}

/** For a job that is Hadoop's alone, set-up and commit included. */
export const AS_IT_IS: ClientMessage<'instructions'> = {
  handOver: false,
  needsNode: false,
  namesSplits: false,
  masterOnly: false,
  plannedFrom: '',
  swap: {},
};

export function stockInstructions({ conf }: JobSpec, reducers?: number): ClientMessage<'instructions'> {
  return reducers ? { ...AS_IT_IS, swap: { [conf.spelling('mapred.reduce.tasks')]: `${reducers}` } } : AS_IT_IS;
}

/** What the submitter is told to change in the job. The adapter undoes each swap before user code runs. */
export function instructionsFor(
  spec: JobSpec,
  settings: Settings,
  opened: Opened | undefined,
  { plannedFrom = [], keys, rooms, hasAdapter, obstacle, isMapOnlyJava }: Partial<Plan> = {},
): ClientMessage<'instructions'> {
  const { conf, profile, driver } = spec;
  const swaps: Record<string, string | number | boolean> = {};
  const plainCommit =
    driver?.plainCommit ?? conf.get('mapred.output.committer.class')?.endsWith('.mapred.FileOutputCommitter') ?? true;
  const output = driver ? spec.output : conf.get('mapred.output.dir');
  // Such a job keeps what spares it time at its start and end. Any other of a driver's with no adapter is left as it is.
  const isSmall = obstacle?.code === 'SMALL_SPLITS';
  const reusesJvms = isMapOnlyJava === true && tasksPerJvm(spec, settings) !== undefined;
  const masterOnly = (isSmall && profile.family.applicationMaster !== undefined) || reusesJvms;
  if (
    settings.shuffle !== 'stock' &&
    plainCommit &&
    output?.startsWith('hdfs:') &&
    (hasAdapter || isSmall || !driver)
  ) {
    swaps['bridge.inline.commit'] = true;
    if (driver && profile.family.hasControlPlane) swaps['mapred.output.dir'] = output;
  }
  const agentConfig = opened && encodeAgentConfig(agentConfigOf(spec, settings, opened, rooms));
  if (opened) {
    const enlarged = STAGES.flatMap((stage) => Object.entries(rooms?.[stage].enlargement?.properties ?? {}));
    // JVM flags go before the options as the enlargement has left them.
    const sized = { ...spec, conf: new JobConf([...conf.properties, ...enlarged], profile.family) };
    Object.assign(
      swaps,
      Object.fromEntries(enlarged),
      keys ? { ...javaJobSwaps(sized), 'bridge.keys': keys } : { ...taskJvmSwaps(sized), ...packetSwaps(spec) },
      {
        'bridge.shuffle.id': opened.shuffle.id,
        'bridge.reuses': opened.reuse !== undefined,
        'bridge.buckets': opened.shuffle.buckets,
        'bridge.reducers': opened.shuffle.reducers,
        'bridge.node': settings['node.ship'] === true ? SHIPPED_NODE : settings.node,
        'bridge.keeps.combiner.counters': profile.family.keepsCombinerCounters,
        'bridge.agent.config': agentConfig?.open,
      },
    );
  } else if (hasAdapter) Object.assign(swaps, taskJvmSwaps(spec), packetSwaps(spec));
  return {
    handOver: false,
    masterOnly,
    adapter: hasAdapter || masterOnly ? javaParts(profile.family).adapterJar : undefined,
    namesSplits: opened?.reuse !== undefined,
    secrets: agentConfig?.secrets,
    ...(opened && opened.shuffle.mode !== 'push' && settings['hdfs.uri'] && { hdfs: settings['hdfs.uri'] }),
    node: opened && shipsNode(spec, settings) ? process.execPath : undefined,
    // A driver's job cannot start again, so it does not count on the workers' Node.
    needsNode: driver !== undefined || settings['node.ship'] === true,
    plannedFrom: plannedFrom.join(' '),
    swap: Object.fromEntries(Object.entries(swaps).map(([name, value]) => [name, String(value)])),
  };
}
