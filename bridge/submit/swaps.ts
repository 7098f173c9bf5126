import { KIB, MIB } from '../base/units.ts';
import { kafkaOptions } from '../config/connections.ts';
import type { Settings } from '../config/schema.ts';
import type { ClientMessage } from '../hadoop/client-protocol.ts';
import { QUICK_COMPILER } from '../hadoop/toolkit.ts';
import { encodeAssignment } from '../shuffle/assignment.ts';
import type { Shuffle } from '../shuffle/messages.ts';
import type { JobSpec } from './job-spec.ts';

const SHIPPED_NODE = 'mrbridge-node';

/**
 * A bridge task's JVM only moves blocks, so most of its time goes on starting. The job's own options come last, and
 * so win.
 */
function taskJvmSwaps({ args, conf, profile }: JobSpec): Record<string, string | number> {
  const swaps: Record<string, string | number> = {};
  for (const name of ['mapred.map.child.java.opts', 'mapred.reduce.child.java.opts']) {
    const own = conf.get(name) ?? conf.get('mapred.child.java.opts') ?? '';
    const collector = /-XX:\+Use\w+GC/.test(own) ? [] : ['-XX:+UseSerialGC'];
    swaps[name] = [...QUICK_COMPILER, ...profile.family.taskJvmFlags, ...collector, own].join(' ').trim();
  }
  const reuse = profile.family.jvmReuseProperty;
  if (reuse && !args.some((arg) => arg.includes(reuse)) && conf.int(reuse, 1) === 1) swaps[reuse] = -1;
  return swaps;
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

/** What the submitter is told to change in the job. The adapter undoes each swap before user code runs. */
export function instructionsFor(
  spec: JobSpec,
  settings: Settings,
  shuffle: Shuffle | undefined,
): ClientMessage<'instructions'> {
  const { conf, profile } = spec;
  const swaps: Record<string, string | number | boolean> = {};
  const ownCommitter = conf.get('mapred.output.committer.class')?.endsWith('.mapred.FileOutputCommitter') ?? true;
  if (settings.shuffle !== 'stock' && ownCommitter && conf.get('mapred.output.dir')?.startsWith('hdfs:'))
    swaps['bridge.stand.in'] = true;
  if (shuffle) {
    Object.assign(swaps, taskJvmSwaps(spec), packetSwaps(spec), {
      'bridge.run': shuffle.id,
      'bridge.buckets': shuffle.buckets,
      'bridge.node': settings['node.ship'] ? `./${SHIPPED_NODE}` : settings.node,
      'bridge.split.owns.its.end': profile.splitOwnsItsEnd,
      'bridge.keeps.combiner.counters': profile.family.keepsCombinerCounters,
      'bridge.assignment': encodeAssignment({
        shuffle,
        knowsNewNames: profile.family.knowsNewNames,
        kafka: kafkaOptions(settings),
        hdfsUrl: settings['hdfs.url'],
        retryTimeoutMs: settings['retry.timeout.seconds'] * 1000,
        compress: settings.compress,
        mapBufferBytes: settings['map.buffer.mb'] * MIB,
        reduceBufferBytes: settings['reduce.buffer.mb'] * MIB,
        maxRecordBytes: settings['record.max.mb'] * MIB,
        maxPushedSegmentBytes: settings['push.segment.max.mb'] * MIB,
        pushBudgetBytes: settings['push.budget.mb'] * MIB,
      }),
    });
    if (settings['node.ship']) {
      swaps.tmpfiles = [conf.get('tmpfiles'), `file://${encodeURI(process.execPath)}#${SHIPPED_NODE}`]
        .filter(Boolean)
        .join();
    }
  }
  return {
    handOver: false,
    adapter: shuffle !== undefined,
    password: (shuffle && settings['kafka.sasl.password']) || undefined,
    swap: Object.fromEntries(Object.entries(swaps).map(([name, value]) => [name, String(value)])),
  };
}
