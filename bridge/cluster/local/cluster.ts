import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, realpathSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { BridgeError } from '../../base/errors.ts';
import { retry, until } from '../../base/waiting.ts';
import { type LocalShape, readClusterFile, writeClusterFile } from '../../config/cluster-file.ts';
import { currentUser } from '../../config/connections.ts';
import { makeHomePrivate, PRIVATE_FOLDER } from '../../config/home.ts';
import { DEFAULT_VERSION } from '../../hadoop/versions.ts';
import { fetchJars } from '../../toolchain/maven.ts';
import { profileOf } from '../../toolchain/profiles.ts';
import { prepareToolkit } from '../../toolchain/toolkit.ts';
import { daemonService, relayService } from '../control-plane.ts';
import { brokerCommand, KAFKA_JARS, KAFKA_READY, prepareBroker } from '../kafka.ts';
import { Processes } from '../processes.ts';
import { type Service, startService } from '../service.ts';
import { ClusterLayout, type Endpoint, findPorts, numbers } from './layout.ts';

export type UpOptions = Partial<Omit<LocalShape, 'firstPort' | 'dataNodes'>>;

export interface ServiceStatus extends Endpoint {
  /** Null for a service that is not running. */
  pid: number | null;
}

const LOCK_TIMEOUT_MS = 600_000;
const JOIN_TIMEOUT_MS = 30_000;

/** A worker's log says that it runs before the master has heard from it. */
async function awaitWorkers(layout: ClusterLayout, say: (line: string) => void, signal?: AbortSignal): Promise<void> {
  const { workers } = layout.shape;
  const master = layout.family.connect(layout.recipe.masterAddress(layout), currentUser());
  let joined = 0;
  await until(JOIN_TIMEOUT_MS, async () => {
    joined = await master.countWorkers().catch(() => 0);
    return joined >= workers || signal?.aborted === true;
  });
  if (joined < workers) say(`Note: the master counts ${joined} of ${workers} workers. Run "mrbridge doctor".`);
}

/** A real Hadoop cluster and Kafka on this machine's loopback, kept under one home folder. */
export class LocalCluster {
  readonly #home: string;
  readonly #processes: Processes;

  constructor(home: string) {
    if (process.platform !== 'linux') {
      throw new BridgeError('UNSUPPORTED', 'The local cluster needs Linux. Elsewhere, run "vagrant up" in vagrant/.');
    }
    mkdirSync(home, { recursive: true, mode: PRIVATE_FOLDER });
    this.#home = realpathSync(home);
    this.#processes = new Processes(this.#home);
  }

  status(): ServiceStatus[] {
    const shape = readClusterFile(this.#home)?.local;
    if (shape) makeHomePrivate(this.#home, true);
    const endpoints = shape ? new ClusterLayout(this.#home, shape).endpoints() : [];
    return endpoints.map(({ name, ...where }) => ({ name, pid: this.#processes.pidOf(name) ?? null, ...where }));
  }

  stopped(): string[] {
    return this.status().flatMap(({ name, pid }) => (pid === null ? name : []));
  }

  /** Starts whatever is not running. On failure it stops what it started. */
  up(options: UpOptions, say: (line: string) => void, signal?: AbortSignal): Promise<void> {
    return this.#exclusively(async () => {
      const layout = await this.#settleLayout(options);
      const services = await this.#services(layout, say);
      const missing = services.filter(({ name }) => this.#processes.pidOf(name) === undefined);
      await this.#startAll(missing, say, signal);
      await awaitWorkers(layout, say, signal);
    });
  }

  down(): Promise<void> {
    return this.#exclusively(() => this.#processes.stop());
  }

  async #startAll(services: Service[], say: (line: string) => void, signal?: AbortSignal): Promise<void> {
    const failure = new AbortController();
    signal?.addEventListener('abort', () => failure.abort(signal.reason));
    const starts = new Map<string, Promise<void>>();
    for (const service of services) {
      const earlier = service.after.map((name) => starts.get(name));
      const start = async (): Promise<void> => {
        await Promise.all(earlier);
        await startService(this.#processes, service, failure.signal);
        say(`  ${service.name} is up`);
      };
      starts.set(
        service.name,
        start().catch((error) => failure.abort(error)),
      );
    }
    await Promise.all(starts.values());
    if (!failure.signal.aborted) return;
    await Promise.all(services.map(({ name }) => this.#processes.stop(name)));
    throw failure.signal.reason;
  }

  /** A running cluster keeps its shape. A stopped one takes the options, and its earlier size and version. */
  async #settleLayout(options: UpOptions): Promise<ClusterLayout> {
    if (/[\s,:]/.test(this.#home)) {
      const next = 'Set MRBRIDGE_HOME to a path without spaces, commas or colons.';
      throw new BridgeError('BAD_CONFIG', `Hadoop cannot run tasks under "${this.#home}". ${next}`);
    }
    const stored = readClusterFile(this.#home);
    if (stored && !stored.local) {
      const next = 'Set MRBRIDGE_HOME to another folder for a local one.';
      throw new BridgeError('REFUSED', `${this.#home} is attached to an existing cluster. ${next}`);
    }
    const earlier = stored?.local;
    if (earlier && this.status().some(({ pid }) => pid !== null)) {
      if (isDeepStrictEqual({ ...earlier, ...options }, earlier)) return new ClusterLayout(this.#home, earlier);
      throw new BridgeError('REFUSED', 'The cluster is running with other options. Run "mrbridge cluster down" first.');
    }
    await this.#processes.stop();
    const workers = options.workers ?? earlier?.workers ?? 1;
    const layout = new ClusterLayout(this.#home, {
      version: profileOf(options.version ?? earlier?.version ?? DEFAULT_VERSION).version,
      workers,
      dataNodes: Math.max(workers, earlier?.dataNodes ?? 0),
      brokers: options.brokers ?? 1,
      brokerHeapMb: options.brokerHeapMb ?? 512,
      stock: options.stock ?? false,
      firstPort: await findPorts(earlier?.firstPort),
      properties: options.properties ?? {},
    });
    // A quorum cannot change its size, and no job outlives a stop, so nothing in Kafka is lost.
    if (layout.shape.brokers !== earlier?.brokers) rmSync(join(this.#home, 'kafka'), { recursive: true, force: true });
    const clusterId = stored?.settings['cluster.id'] ?? `local-${randomBytes(4).toString('hex')}`;
    writeClusterFile(this.#home, { settings: layout.settings(clusterId), local: layout.shape });
    return layout;
  }

  /** In an order in which each comes after those that it waits for. */
  async #services(layout: ClusterLayout, say: (line: string) => void): Promise<Service[]> {
    const { version, brokers, brokerHeapMb, workers, stock } = layout.shape;
    const toolkit = await prepareToolkit(profileOf(version), say);
    const jars = await fetchJars(KAFKA_JARS, say);
    const controllers = numbers(brokers).map((n) => layout.address('controller', n));
    const kafka = numbers(brokers).map((id): Service => {
      const folder = join(this.#home, 'kafka', String(id));
      const spec = { folder, clusterId: 'mrbridge-local', id, address: layout.address('kafka', id), controllers };
      return {
        name: `kafka-${id}`,
        command: brokerCommand(spec, toolkit.jdk, jars, brokerHeapMb),
        environment: process.env,
        after: [],
        prepare: () => prepareBroker(spec, toolkit.jdk, jars),
        ready: KAFKA_READY,
      };
    });
    const relays = numbers(layout.relayed ? workers : 0).map((n) =>
      relayService(this.#home, `relay-${n}`, layout.address('relay', n)),
    );
    const brokerNames = kafka.map(({ name }) => name);
    const control = stock ? [] : [daemonService(this.#home, brokerNames), ...relays];
    const clusterId = readClusterFile(this.#home)?.settings['cluster.id'] ?? '';
    const { hadoopServices } = await import('./hadoop-services.ts');
    return [...kafka, ...control, ...hadoopServices(layout, toolkit, clusterId)];
  }

  /** One `up` or `down` at a time. The lock is an abstract socket, which the kernel frees when its holder dies. */
  async #exclusively(work: () => Promise<void>): Promise<void> {
    const name = `\0mrbridge:${this.#home.slice(-90)}`;
    const lock = createServer().unref();
    await retry({ retryTimeoutMs: LOCK_TIMEOUT_MS }, () => once(lock.listen(name), 'listening'));
    try {
      await work();
    } finally {
      lock.close();
    }
  }
}
