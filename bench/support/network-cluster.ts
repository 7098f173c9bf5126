import { mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { until } from '../../bridge/base/waiting.ts';
import { daemonService, pluginProperties, relayProperties, relayService } from '../../bridge/cluster/control-plane.ts';
import { brokerCommand, KAFKA_READY, prepareBroker } from '../../bridge/cluster/kafka.ts';
import { assertKillIsSafe, installKillGuard } from '../../bridge/cluster/kill-guard.ts';
import { CLASSIC_RECIPE, WORKER_PROPERTIES } from '../../bridge/cluster/local/classic.ts';
import { writeConf } from '../../bridge/cluster/local/hadoop-services.ts';
import type { DaemonRecipe } from '../../bridge/cluster/local/recipe.ts';
import { Processes } from '../../bridge/cluster/processes.ts';
import { type Service, startService } from '../../bridge/cluster/service.ts';
import { writeClusterFile } from '../../bridge/config/cluster-file.ts';
import { connectMaster } from '../../bridge/config/hadoop.ts';
import { SCHEMA } from '../../bridge/config/schema.ts';
import { loadClusterSettings } from '../../bridge/config/settings.ts';
import type { Properties, SiteFiles } from '../../bridge/hadoop/conf/properties.ts';
import type { Toolkit } from '../../bridge/toolchain/toolkit.ts';
import { type Host, SWITCH_ADDRESS } from './network.ts';

const CLUSTER_ID = 'network';
const MASTER: Host = { name: 'master', address: SWITCH_ADDRESS, enter: [] };
const RELAY_ADDRESS = SCHEMA['relay.address'].fallback;

export interface NetworkClusterParts {
  home: string;
  toolkit: Toolkit;
  kafkaJars: string[];
  workers: Host[];
  brokers: Host[];
}

function on({ enter }: Host, service: Service): Service {
  return { ...service, command: [...enter, ...service.command] };
}

/** Hadoop 1 and Kafka, with the local cluster's settings, on hosts that a network joins. */
export class NetworkCluster {
  readonly #parts: NetworkClusterParts;
  readonly #processes: Processes;
  readonly #site: SiteFiles;

  constructor(parts: NetworkClusterParts) {
    const { home, toolkit, brokers } = parts;
    this.#parts = parts;
    this.#processes = new Processes(home);
    this.#site = {
      'core-site.xml': { 'fs.default.name': `hdfs://${SWITCH_ADDRESS}:9000` },
      'hdfs-site.xml': { 'dfs.http.address': `${SWITCH_ADDRESS}:50070`, 'dfs.replication': '2' },
      'mapred-site.xml': {
        'mapred.job.tracker': `${SWITCH_ADDRESS}:9001`,
        'mapred.submit.replication': '3',
        'mapred.system.dir': '/tmp/hadoop/system',
        'mapreduce.jobtracker.staging.root.dir': '/tmp/hadoop/staging',
        ...CLASSIC_RECIPE.overrides?.({}, toolkit),
      },
    };
    writeConf(join(home, 'conf', 'client'), toolkit.profile.family, [this.#site]);
    const settings = {
      'cluster.id': CLUSTER_ID,
      'hadoop.version': toolkit.profile.version,
      'hadoop.conf': join(home, 'conf', 'client'),
      'hdfs.url': `http://${SWITCH_ADDRESS}:50070${toolkit.profile.webHdfsPrefix}`,
      jobtracker: `${SWITCH_ADDRESS}:9001`,
      'kafka.brokers': brokers.map(({ address }) => `${address}:9092`).join(),
      node: process.execPath,
    };
    writeClusterFile(home, { settings });
  }

  async startStorage(): Promise<void> {
    const { workers, brokers } = this.#parts;
    const nameNode = this.#hadoop('namenode', MASTER, CLASSIC_RECIPE.nameNode);
    await nameNode.prepare?.();
    const [java, ...args] = nameNode.command;
    await execa(java, [...args, '-format'], { env: nameNode.environment, input: 'Y\n' });
    await this.#start([nameNode, ...brokers.map((host, n) => this.#broker(host, n + 1))]);
    const dataNode = { mainClass: 'hdfs.server.datanode.DataNode', ready: /In DataNode\.run/ };
    await this.#start(workers.map((host) => this.#hadoop('datanode', host, dataNode)));
  }

  /** Starts MapReduce, with the control plane or without, and returns what stops it. */
  async startMapReduce(relayed: boolean): Promise<() => Promise<unknown>> {
    const { home, toolkit, workers } = this.#parts;
    const own = (always: Properties, ifRelayed: Properties): SiteFiles => ({
      'mapred-site.xml': { ...always, ...(relayed && ifRelayed) },
    });
    const master = {
      ...CLASSIC_RECIPE.master,
      own: own({}, pluginProperties(SCHEMA['plugin.address'].fallback, CLUSTER_ID)),
      extraClassPath: [toolkit.pluginJar],
    };
    const tracker = {
      mainClass: 'mapred.TaskTracker',
      ready: /Starting thread: Map-events fetcher/,
      own: own(WORKER_PROPERTIES, relayProperties(RELAY_ADDRESS)),
      extraClassPath: [toolkit.workerJar],
    };
    const stages = [
      [this.#hadoop('jobtracker', MASTER, master), ...(relayed ? [daemonService(home, [])] : [])],
      relayed ? workers.map((host) => on(host, relayService(home, `relay-${host.name}`, RELAY_ADDRESS))) : [],
      workers.map((host) => this.#hadoop('tasktracker', host, tracker)),
    ];
    installKillGuard(join(home, 'bin'));
    await assertKillIsSafe(this.#path);
    for (const services of stages) await this.#start(services);
    const jobTracker = connectMaster(loadClusterSettings(home));
    if (!(await until(30_000, async () => (await jobTracker.countWorkers()) === workers.length)))
      throw new Error('the workers have not joined');
    return () => Promise.all(stages.flat().map(({ name }) => this.#processes.stop(name)));
  }

  get #path(): string {
    return [join(this.#parts.home, 'bin'), process.env.PATH].join(delimiter);
  }

  async #start(services: Service[]): Promise<void> {
    await Promise.all(services.map((service) => startService(this.#processes, service)));
  }

  #broker(host: Host, id: number): Service {
    const { home, toolkit, kafkaJars, brokers } = this.#parts;
    const controllers = brokers.map(({ address }) => `${address}:9093`);
    const spec = {
      folder: join(home, host.name),
      clusterId: CLUSTER_ID,
      id,
      address: `${host.address}:9092`,
      controllers,
    };
    return on(host, {
      name: host.name,
      environment: process.env,
      after: [],
      ready: KAFKA_READY,
      command: brokerCommand(spec, toolkit.jdk, kafkaJars, 512),
      prepare: () => prepareBroker(spec, toolkit.jdk, kafkaJars),
    });
  }

  #hadoop(role: string, host: Host, { mainClass, ready, own = {}, extraClassPath = [] }: DaemonRecipe): Service {
    const { home, toolkit } = this.#parts;
    const name = `${role}-${host.name}`;
    const [conf, logs] = [join(home, 'conf', name), join(home, 'logs', name)];
    const local = { 'core-site.xml': { 'hadoop.tmp.dir': join(home, host.name), 'slave.host.name': host.address } };
    const options = [...toolkit.profile.jvmFlags, '-Djava.net.preferIPv4Stack=true'].join(' ');
    return on(host, {
      name,
      ready,
      after: [],
      command: [
        ...[toolkit.jdk.java, '-Xmx1g', '-XX:+UseSerialGC', ...toolkit.sharingFlags, `-Dhadoop.log.dir=${logs}`],
        ...(role === 'datanode' ? [] : ['-XX:TieredStopAtLevel=1']),
        ...['-cp', [...toolkit.classPath, conf, ...extraClassPath].join(delimiter), `org.apache.hadoop.${mainClass}`],
      ],
      environment: { PATH: this.#path, LANG: 'C.UTF-8', JAVA_HOME: toolkit.jdk.home, JDK_JAVA_OPTIONS: options },
      prepare: async () => {
        mkdirSync(logs, { recursive: true });
        writeConf(conf, toolkit.profile.family, [this.#site, local, own]);
      },
    });
  }
}
