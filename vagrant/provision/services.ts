import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { controlUnit, GUARD_FOLDER, SERVICE_HOME, SERVICE_USER } from '../../bridge/cluster/attach/changes.ts';
import type { Unit } from '../../bridge/cluster/attach/systemd.ts';
import { daemonService, pluginProperties, relayProperties, relayService } from '../../bridge/cluster/control-plane.ts';
import { brokerCommand, KAFKA_READY, prepareBroker } from '../../bridge/cluster/kafka.ts';
import { assertKillIsSafe, installKillGuard } from '../../bridge/cluster/kill-guard.ts';
import { WORKER_PROPERTIES } from '../../bridge/cluster/local/classic.ts';
import { writeConf } from '../../bridge/cluster/local/hadoop-services.ts';
import { SCHEMA } from '../../bridge/config/schema.ts';
import type { SiteFiles } from '../../bridge/hadoop/conf/properties.ts';
import type { Jdk } from '../../bridge/toolchain/jdk.ts';
import { addressOf, CLUSTER_ID, clusterSite, type Machine, PROFILE } from './machines.ts';

/** What the host has staged. The paths are relative to the package. */
export interface Manifest {
  machines: Machine[];
  hadoopJars: string[];
  kafkaJars: string[];
  pluginJar: string;
  workerJar: string;
}

export interface Guest extends Manifest {
  self: Machine;
  jdk: Jdk;
}

export interface GuestService extends Unit {
  prepare?: () => Promise<void>;
  /** What its log says once it serves. */
  ready?: RegExp;
}

export const PACKAGE = '/opt/mrbridge/package';
/** The staged folder with the daemon's key, which only root may read. */
export const STAGED_KEYS = 'keys';
export const CONF = '/etc/hadoop';
/** Tasks run as this user, who therefore must not be able to signal the relay. */
export const HADOOP = { user: 'hadoop', home: '/var/lib/hadoop' };

const MRBRIDGE = ['/usr/local/bin/node', join(PACKAGE, 'dist', 'bin', 'mrbridge.js')];
const HADOOP_PATH = `${GUARD_FOLDER}:/usr/local/bin:/usr/bin:/bin`;
const RELAY_ADDRESS = SCHEMA['relay.address'].fallback;

function installed(paths: string[]): string[] {
  return paths.map((path) => join(PACKAGE, path));
}

interface HadoopSpec {
  name: string;
  /** Less its `org.apache.hadoop.` */
  mainClass: string;
  ready?: RegExp;
  own?: SiteFiles;
  extraJars?: string[];
  prepare?: (unit: Unit) => Promise<void>;
}

function hadoopService({ machines, self, jdk, hadoopJars }: Guest, spec: HadoopSpec): GuestService {
  const conf = join(CONF, spec.name);
  const logs = join(HADOOP.home, 'logs', spec.name);
  const classPath = [...installed(hadoopJars), conf, ...installed(spec.extraJars ?? [])];
  const unit: Unit = {
    name: `hadoop-${spec.name}`,
    description: `Hadoop ${spec.name}`,
    user: HADOOP.user,
    command: [
      ...[jdk.java, `-Xmx${Math.floor(self.memoryMb / 4)}m`, '-XX:+UseSerialGC', `-Dhadoop.log.dir=${logs}`],
      ...['-cp', classPath.join(':'), `org.apache.hadoop.${spec.mainClass}`],
    ],
    environment: {
      PATH: HADOOP_PATH,
      LANG: 'C.UTF-8',
      JAVA_HOME: jdk.home,
      // Tasks inherit these, whatever a job puts in mapred.child.java.opts.
      JDK_JAVA_OPTIONS: [...PROFILE.jvmFlags, '-Djava.net.preferIPv4Stack=true'].join(' '),
    },
  };
  const local = { 'core-site.xml': { 'hadoop.tmp.dir': HADOOP.home, 'slave.host.name': self.address } };
  return {
    ...unit,
    ready: spec.ready,
    async prepare() {
      mkdirSync(logs, { recursive: true });
      writeConf(conf, PROFILE.family, [clusterSite(machines), local, spec.own ?? {}]);
      await spec.prepare?.(unit);
    },
  };
}

async function formatNameNode({ command: [java, ...args], environment }: Unit): Promise<void> {
  if (existsSync(join(HADOOP.home, 'dfs', 'name', 'current'))) return;
  await execa(java, [...args, '-format'], { env: environment, input: 'Y\n' });
}

function brokerServices({ machines, self, jdk, kafkaJars }: Guest): GuestService[] {
  const jars = installed(kafkaJars);
  const spec = {
    folder: join(SERVICE_HOME, 'kafka'),
    clusterId: CLUSTER_ID,
    id: 1,
    address: addressOf(machines, 'broker', 'kafka'),
    controllers: [addressOf(machines, 'broker', 'controller')],
  };
  const kafka: GuestService = {
    name: 'kafka',
    description: 'Kafka broker',
    user: SERVICE_USER,
    // The other half is for the page cache, from which Kafka serves its readers.
    command: brokerCommand(spec, jdk, jars, Math.floor(self.memoryMb / 2)),
    environment: {},
    prepare: () => prepareBroker(spec, jdk, jars),
    ready: KAFKA_READY,
  };
  return [kafka];
}

function masterServices(guest: Guest): GuestService[] {
  return [
    hadoopService(guest, {
      name: 'namenode',
      mainClass: 'hdfs.server.namenode.NameNode',
      ready: /IPC Server listener on \d+: starting/,
      prepare: formatNameNode,
    }),
    // It is not ready before there is a DataNode, so the workers wait for it instead.
    hadoopService(guest, {
      name: 'jobtracker',
      mainClass: 'mapred.JobTracker',
      own: { 'mapred-site.xml': pluginProperties(SCHEMA['plugin.address'].fallback, CLUSTER_ID) },
      extraJars: [guest.pluginJar],
    }),
    { ...controlUnit('daemon', MRBRIDGE), ready: daemonService(SERVICE_HOME, []).ready },
  ];
}

function workerServices(guest: Guest): GuestService[] {
  const slots = String(guest.self.cpus);
  return [
    hadoopService(guest, { name: 'datanode', mainClass: 'hdfs.server.datanode.DataNode', ready: /In DataNode\.run/ }),
    { ...controlUnit('relay', MRBRIDGE), ready: relayService(SERVICE_HOME, 'relay', RELAY_ADDRESS).ready },
    hadoopService(guest, {
      name: 'tasktracker',
      mainClass: 'mapred.TaskTracker',
      ready: /Starting thread: Map-events fetcher/,
      own: {
        'mapred-site.xml': {
          ...WORKER_PROPERTIES,
          ...relayProperties(RELAY_ADDRESS),
          'mapred.tasktracker.map.tasks.maximum': slots,
          'mapred.tasktracker.reduce.tasks.maximum': slots,
        },
      },
      extraJars: [guest.workerJar],
      async prepare() {
        installKillGuard(GUARD_FOLDER);
        await assertKillIsSafe(HADOOP_PATH);
      },
    }),
  ];
}

/** In the order in which to start them. */
export function servicesOf(guest: Guest): GuestService[] {
  return { broker: brokerServices, master: masterServices, worker: workerServices }[guest.self.role](guest);
}
