// Which configuration directory a command of Hadoop's would read.

import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { BridgeError } from '../../base/errors.ts';
import { type Settings, variableOf } from '../../config/schema.ts';
import { familyOf, overridingConfVariable } from '../../hadoop/versions.ts';
import { say } from '../output/terminal.ts';

export interface Target {
  /** With that directory as `hadoop.conf`. */
  settings: Settings;
  /** For another cluster than the attached one: what has named it, as the user wrote that. */
  otherCluster?: string;
}

/** `name` is the command that is stood in for, and `option` its --config. */
export async function chooseCluster(attached: Settings, name: string, option?: string): Promise<Target> {
  const fromVariable = (variable = ''): (string | undefined)[] => [`${variable}=`, process.env[variable]];
  const [source, given] =
    [
      fromVariable(overridingConfVariable(name, attached['hadoop.version'])),
      ['--config ', option],
      fromVariable('HADOOP_CONF_DIR'),
    ].find(([, value]) => value) ?? [];
  if (!given || resolve(given) === attached['hadoop.conf']) return { settings: attached };
  if (!existsSync(given))
    throw new BridgeError('BAD_CONFIG', `${source}${given} does not exist. Check the path, or leave it out.`);
  const directory = resolve(given);
  const settings = { ...attached, 'hadoop.conf': directory };
  const { compareWithCluster } = await import('../../hadoop/conf/same-cluster.ts');
  const same = await compareWithCluster(directory, attached, familyOf(attached));
  const isLocalMode = !existsSync(join(directory, 'core-site.xml'));
  if (isLocalMode || !same.master || (attached['hadoop.kerberos'] && !same.fileSystem))
    return { settings, otherCluster: source + given };
  // Only now, or a stand-in that this command starts would take the other cluster for the attached one.
  process.env[variableOf('hadoop.conf')] = directory;
  return { settings };
}

/** For a job that is left to Hadoop's own client. */
export function sayStock(otherCluster: string | undefined): void {
  say(`Shuffle: stock${otherCluster ? ` (${otherCluster} is not for the attached cluster's MapReduce)` : ''}`);
}
