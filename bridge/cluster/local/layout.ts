import { createServer } from 'node:net';
import { join } from 'node:path';
import { BridgeError } from '../../base/errors.ts';
import type { LocalShape } from '../../config/cluster-file.ts';
import type { SettingValues } from '../../config/schema.ts';
import { profileOf } from '../../hadoop/versions.ts';
import type { MasterAddress } from '../attach/inquiry.ts';

export const LOOPBACK = '127.0.0.1';
export const MAX_WORKERS = 16;
export const MAX_BROKERS = 5;

/** Each port's distance from the cluster's first. Numbered services take one each from there on. */
const PORTS = {
  nameNode: 0,
  nameNodeWeb: 1,
  master: 2,
  masterWeb: 3,
  daemon: 4,
  plugin: 5,
  scheduler: 6,
  resourceTracker: 7,
  admin: 8,
  kafka: 10,
  controller: 15,
  dataNode: 20,
  dataNodeWeb: 40,
  worker: 60,
  workerWeb: 80,
  relay: 100,
  shuffle: 120,
};
const PORT_BLOCK = 140;
/** Below the range from which Linux gives out ephemeral ports. */
const LOWEST_PORT = 20_000;
const BLOCKS = 85;

export interface Endpoint {
  name: string;
  address: string;
  web: string | null;
}

export function numbers(count: number): number[] {
  return Array.from({ length: count }, (_, i) => i + 1);
}

/** Where everything of a local cluster is: names, ports and folders. */
export class ClusterLayout {
  readonly home: string;
  readonly shape: LocalShape;

  constructor(home: string, shape: LocalShape) {
    this.home = home;
    this.shape = shape;
  }

  get classic(): boolean {
    return profileOf(this.shape.version).family === 'classic';
  }

  get master(): MasterAddress {
    return this.classic
      ? { family: 'classic', master: this.address('master') }
      : { family: 'yarn', master: `http://${this.address('masterWeb')}` };
  }

  port(role: keyof typeof PORTS, n = 1): number {
    return this.shape.firstPort + PORTS[role] + n - 1;
  }

  address(role: keyof typeof PORTS, n = 1): string {
    return `${LOOPBACK}:${this.port(role, n)}`;
  }

  /** Each TaskTracker has a loopback address of its own, since Hadoop retries and speculates by host. */
  workerHost(n: number): string {
    return this.classic ? `127.0.0.${n}` : LOOPBACK;
  }

  dataNodeName(n: number): string {
    return n === 1 ? 'datanode' : `datanode-${n}`;
  }

  /** The versions cannot read each other's HDFS, so each has its own folder. */
  path(...parts: string[]): string {
    return join(this.home, `hadoop-${this.shape.version}`, ...parts);
  }

  get guardFolder(): string {
    return join(this.home, 'bin');
  }

  endpoints(): Endpoint[] {
    const { workers, dataNodes, brokers, stock } = this.shape;
    const endpoint = (name: string, address: string, web?: string): Endpoint => ({
      name,
      address,
      web: web ? `http://${web}/` : null,
    });
    return [
      endpoint('namenode', this.address('nameNode'), this.address('nameNodeWeb')),
      ...numbers(dataNodes).map((n) =>
        endpoint(this.dataNodeName(n), this.address('dataNode', n), this.address('dataNodeWeb', n)),
      ),
      endpoint(this.classic ? 'jobtracker' : 'resourcemanager', this.address('master'), this.address('masterWeb')),
      ...numbers(workers).map((n) =>
        endpoint(
          `${this.classic ? 'tasktracker' : 'nodemanager'}-${n}`,
          this.address('worker', n),
          `${this.workerHost(n)}:${this.port('workerWeb', n)}`,
        ),
      ),
      ...numbers(brokers).map((n) => endpoint(`kafka-${n}`, this.address('kafka', n))),
      ...numbers(stock || !this.classic ? 0 : workers).map((n) => endpoint(`relay-${n}`, this.address('relay', n))),
      ...(stock ? [] : [endpoint('daemon', this.address('daemon'), this.address('daemon'))]),
    ];
  }

  settings(clusterId: string): SettingValues {
    const { master } = this.master;
    return {
      'cluster.id': clusterId,
      'hadoop.version': this.shape.version,
      'hadoop.conf': this.path('conf', 'client'),
      'hdfs.url': `http://${this.address('nameNodeWeb')}${profileOf(this.shape.version).webHdfsPrefix}`,
      ...(this.classic ? { jobtracker: master } : { 'resourcemanager.url': master }),
      'kafka.brokers': numbers(this.shape.brokers)
        .map((n) => this.address('kafka', n))
        .join(),
      'daemon.address': this.address('daemon'),
      'plugin.address': this.address('plugin'),
      'relay.address': this.address('relay'),
      node: process.execPath,
    };
  }
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once('error', () => resolve(false));
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}

/** The first port of a free block: the earlier one if it can be had, else one picked at random. */
export async function findPorts(earlier: number | undefined): Promise<number> {
  const from = Math.floor(Math.random() * BLOCKS);
  const blocks = numbers(BLOCKS).map((i) => LOWEST_PORT + ((from + i) % BLOCKS) * PORT_BLOCK);
  for (const first of earlier === undefined ? blocks : [earlier, ...blocks]) {
    const free = await Promise.all(numbers(PORT_BLOCK).map((n) => isFree(first + n - 1)));
    if (free.every(Boolean)) return first;
  }
  throw new BridgeError('CLUSTER_FAILED', `No ${PORT_BLOCK} ports in a row are free. Stop another local cluster.`);
}
