import { BridgeError } from '../base/errors.ts';
import { CLASSIC } from './classic/family.ts';
import type { Family } from './family.ts';
import { YARN } from './yarn/family.ts';

/** Other code asks a release's family, never its version number. */
export interface Release {
  version: string;
  family: Family;
}

/** The releases that the tests run on, oldest first. */
export const TESTED_VERSIONS = ['0.20.205.0', '1.2.1', '2.10.2', '3.3.5'];
export const DEFAULT_VERSION = '1.2.1';
export const WEB_HDFS_PREFIXES = { usual: '/webhdfs/v1', oldest: '/webhdfs' };
/** Apache's part of a version string, to which vendors add their own. */
const APACHE_VERSION = /^(0\.20\.205\.\d+|[123]\.\d+\.\d+(?:-(?:alpha|beta)\d*)?)(?:$|[.+_-])/;

export function isBefore(version: string, other: string): boolean {
  return version.localeCompare(other, 'en', { numeric: true }) < 0;
}

/** In the order in which to try site files, since YARN's often keep an old mapred.job.tracker. */
export const FAMILIES: readonly Family[] = [YARN, CLASSIC];

/** Goes by the master's address, since a daemon or a relay may be set up without a version. */
export function familyOf(settings: { jobtracker: string }): Family {
  return settings.jobtracker ? CLASSIC : YARN;
}

/** For a vendor's version, the Apache release which it was made from. */
export function releaseOf(given: string): Release {
  const version = APACHE_VERSION.exec(given)?.[1];
  if (version) return { version, family: isBefore(version, '2') ? CLASSIC : YARN };
  const next = `Use a release of 0.20.205, 1.x, 2.x or 3.x, such as ${TESTED_VERSIONS.join(', ')}.`;
  throw new BridgeError('UNSUPPORTED', `Hadoop ${given} is not supported. ${next}`);
}

/** The variable that a script of Hadoop's puts above even its --config. Before Hadoop 3, `yarn` overwrites it instead. */
export function overridingConfVariable(script: string, version: string): string | undefined {
  return script === 'yarn' && Number.parseInt(version, 10) >= 3 ? 'YARN_CONF_DIR' : undefined;
}
