import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { BridgeError } from '../base/errors.ts';
import { writeAtomically } from '../base/files.ts';
import { packagePath } from '../base/paths.ts';
import type { Jdk } from '../toolchain/jdk.ts';
import type { JarSet } from '../toolchain/maven.ts';

export const KAFKA_JARS: JarSet = {
  name: 'kafka-4.1.0',
  artifacts: ['org.apache.kafka:kafka_2.13:4.1.0', 'org.slf4j:slf4j-simple:1.7.36'],
  unwantedJars: [],
};

export const KAFKA_READY = /Kafka Server started/;

/** One KRaft node that is both broker and controller. */
export interface BrokerSpec {
  folder: string;
  clusterId: string;
  /** From 1. */
  id: number;
  address: string;
  /** The controller address of every node, in the order of their ids. */
  controllers: string[];
  properties?: Record<string, string>;
}

function configFile(spec: BrokerSpec): string {
  return join(spec.folder, 'server.properties');
}

export function brokerCommand(spec: BrokerSpec, jdk: Jdk, jars: string[], heapMb: number): string[] {
  return [
    ...[jdk.java, `-Xmx${heapMb}m`, '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-Djava.net.preferIPv4Stack=true'],
    ...['-Dorg.slf4j.simpleLogger.showDateTime=true', '-Dorg.slf4j.simpleLogger.dateTimeFormat=yy/MM/dd HH:mm:ss'],
    // At INFO, Kafka writes some thirty lines for each partition that a job creates and deletes.
    ...[
      '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
      '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info',
    ],
    ...['-cp', jars.join(delimiter), 'kafka.Kafka', configFile(spec)],
  ];
}

/** Writes the broker's configuration, and formats its storage the first time. */
export async function prepareBroker(spec: BrokerSpec, jdk: Jdk, jars: string[]): Promise<void> {
  const data = join(spec.folder, 'data');
  const own = {
    'node.id': spec.id,
    'controller.quorum.voters': spec.controllers.map((address, i) => `${i + 1}@${address}`).join(),
    listeners: `PLAINTEXT://${spec.address},CONTROLLER://${spec.controllers[spec.id - 1]}`,
    'log.dirs': data,
    'offsets.topic.replication.factor': Math.min(3, spec.controllers.length),
    ...spec.properties,
  };
  const lines = Object.entries(own).map(([name, value]) => `${name}=${value}\n`);
  writeAtomically(
    configFile(spec),
    readFileSync(packagePath('hadoop-conf', 'kafka.properties'), 'utf8') + lines.join(''),
  );
  if (existsSync(join(data, 'meta.properties'))) return;

  // java-caller hands a path with a space in it to a shell, so it gets a link whose path has none.
  const java = join(spec.folder, 'java');
  rmSync(java, { force: true });
  symlinkSync(jdk.java, java);
  const { JavaCaller } = await import('java-caller');
  const tool = {
    classPath: jars,
    useAbsoluteClassPaths: true,
    mainClass: 'kafka.tools.StorageTool',
    javaExecutable: java,
  };
  // A Kafka cluster id is 16 bytes in base64url, and may not start with a dash.
  const id = `A${createHash('sha256').update(spec.clusterId).digest('base64url').slice(0, 20)}A`;
  // Where JAVA_HOME is unset, java-caller would leave it as the word "undefined".
  process.env.JAVA_HOME ||= jdk.home;
  const result = await new JavaCaller(tool).run([
    '-XX:TieredStopAtLevel=1',
    'format',
    '-t',
    id,
    '-c',
    configFile(spec),
  ]);
  if (result.status !== 0) {
    const output = `${result.stdout}${result.stderr}`.slice(-2000);
    throw new BridgeError('CLUSTER_FAILED', `kafka-${spec.id} could not format ${data}:\n${output}`);
  }
}
