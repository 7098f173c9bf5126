import { join } from 'node:path';
import * as z from 'zod/mini';
import { BridgeError, hasCode, messageOf } from '../base/errors.ts';
import { readIfPresent, writeAtomically } from '../base/files.ts';
import { makeHomePrivate } from './home.ts';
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

const Content = z.object({
  settings: z.record(z.string(), z.string()),
  local: z.optional(z.object({ version: z.string(), workers: z.int(), brokers: z.int(), firstPort: z.int() })),
});

/** Each only adds settings to the earlier ones, which are read too. */
const FORMAT = 3;

function readStored(file: string): string | undefined {
  try {
    return readIfPresent(file);
  } catch (error) {
    if (!hasCode(error, 'EACCES')) throw error;
    const next = 'Use an MRBRIDGE_HOME of your own, or have its owner share an attached one with "chmod 711".';
    throw new BridgeError('REFUSED', `${file} is closed to this user. ${next}`, { cause: error });
  }
}

export function readClusterFile(home: string): ClusterFile | undefined {
  const file = join(home, 'cluster.json');
  const text = readStored(file);
  if (text === undefined) return undefined;
  const damaged = (how: string): BridgeError => {
    const next = 'Remove it, then run "mrbridge cluster up" or "mrbridge attach" again.';
    return new BridgeError('BAD_FORMAT', `${file} is damaged: ${how}. ${next}`);
  };
  let stored: ClusterFile & { format: number };
  try {
    stored = JSON.parse(text.trim());
  } catch (error) {
    throw damaged(messageOf(error));
  }
  if (typeof stored?.format !== 'number') throw damaged('it has no format number');
  if (stored.format > FORMAT) {
    throw new BridgeError('UNSUPPORTED', `${file} has format ${stored.format}, not 1 to ${FORMAT}. Upgrade mrbridge.`);
  }
  const wrong = Content.safeParse(stored).error?.issues[0];
  if (wrong) throw damaged(`its ${wrong.path.join(' ')} is missing, or of the wrong type`);
  return stored;
}

export function writeClusterFile(home: string, content: ClusterFile): void {
  writeAtomically(join(home, 'cluster.json'), `${JSON.stringify({ format: FORMAT, ...content }, null, 2)}\n`);
  makeHomePrivate(home, content.local !== undefined);
}
