import { join } from 'node:path';
import { BridgeError, messageOf } from '../base/errors.ts';
import { readIfPresent, writeAtomically } from '../base/files.ts';
import type { SettingValues } from './schema.ts';

/** What `cluster up` needs to bring the same cluster back. */
export interface LocalShape {
  version: string;
  workers: number;
  /** Never falls, since a DataNode that is left out would take its blocks with it. */
  dataNodes: number;
  brokers: number;
  brokerHeapMb: number;
  stock: boolean;
  firstPort: number;
  /** Hadoop properties laid over `hadoop-conf`. */
  properties: Record<string, string>;
}

/** `cluster.json`, written by `cluster up` and by `attach`. */
export interface ClusterFile {
  settings: SettingValues;
  local?: LocalShape;
}

const FORMAT = 1;

export function readClusterFile(home: string): ClusterFile | undefined {
  const file = join(home, 'cluster.json');
  const text = readIfPresent(file);
  if (text === undefined) return undefined;
  let stored: ClusterFile & { format: number };
  try {
    stored = JSON.parse(text.trim());
  } catch (error) {
    const next = 'Remove it, then run "mrbridge cluster up" or "mrbridge attach" again.';
    throw new BridgeError('BAD_FORMAT', `${file} is damaged: ${messageOf(error)}. ${next}`);
  }
  if (stored?.format !== FORMAT) {
    throw new BridgeError('UNSUPPORTED', `${file} has format ${stored?.format}, not ${FORMAT}. Upgrade mrbridge.`);
  }
  return stored;
}

export function writeClusterFile(home: string, content: ClusterFile): void {
  writeAtomically(join(home, 'cluster.json'), `${JSON.stringify({ format: FORMAT, ...content }, null, 2)}\n`);
}
