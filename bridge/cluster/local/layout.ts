import { createServer } from 'node:net';
import { join } from 'node:path';
import { BridgeError } from '../../base/errors.ts';
import type { LocalShape } from '../../config/cluster-file.ts';
import type { SettingValues } from '../../config/schema.ts';
import type { Family } from '../../hadoop/family.ts';
import { profileOf } from '../../toolchain/profiles.ts';
import { LOOPBACK, type LocalRecipe, type Places, PORTS } from './recipe.ts';
import { recipeOf } from './recipes.ts';

export const MAX_WORKERS = 16;
export const MAX_BROKERS = 5;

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
export class ClusterLayout implements Places {
  readonly home: string;
  readonly shape: LocalShape;
  readonly family: Family;
  readonly recipe: LocalRecipe;

  constructor(home: string, shape: LocalShape) {
    this.home = home;
    this.shape = shape;
    this.family = profileOf(shape.version).family;
    this.recipe = recipeOf(this.family);
  }

  /** Whether it has relays and the scheduler plugin. */
  get relayed(): boolean {
    return this.family.hasControlPlane && !this.shape.stock;
  }

  get hdfsUrl(): string {
    return `http://${this.address('nameNodeWeb')}${profileOf(this.shape.version).webHdfsPrefix}`;
  }

  port(role: keyof typeof PORTS, n = 1): number {
    return this.shape.firstPort + PORTS[role] + n - 1;
  }

  address(role: keyof typeof PORTS, n = 1): string {
    return `${LOOPBACK}:${this.port(role, n)}`;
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
    const { masterName, workerName, workerAddresses } = this.recipe;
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
      endpoint(masterName, this.address('master'), this.address('masterWeb')),
      ...numbers(workers).map((n) => {
        const { address, web } = workerAddresses(this, n);
        return endpoint(`${workerName}-${n}`, address, web);
      }),
      ...numbers(brokers).map((n) => endpoint(`kafka-${n}`, this.address('kafka', n))),
      ...numbers(this.relayed ? workers : 0).map((n) => endpoint(`relay-${n}`, this.address('relay', n))),
      ...(stock ? [] : [endpoint('daemon', this.address('daemon'), this.address('daemon'))]),
    ];
  }

  settings(clusterId: string): SettingValues {
    return {
      'cluster.id': clusterId,
      'hadoop.version': this.shape.version,
      'hadoop.conf': this.path('conf', 'client'),
      'hdfs.url': this.hdfsUrl,
      'hdfs.uri': `hdfs://${this.address('nameNode')}`,
      [this.family.masterSetting]: this.recipe.masterAddress(this),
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
