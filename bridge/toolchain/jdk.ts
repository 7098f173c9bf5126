import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findOnPath } from '../base/environment.ts';
import { BridgeError } from '../base/errors.ts';
import { readIfPresent } from '../base/files.ts';

export interface Jdk {
  home: string;
  java: string;
  version: string;
}

/** Kafka 4 needs 17. From 23 on, Subject.getSubject throws, and every supported Hadoop calls it. */
const OLDEST = 17;
const NEWEST = 22;
const INSTALL = 'Install one (Debian or Ubuntu: apt install openjdk-17-jdk-headless) or point JAVA_HOME at it.';

export function findJdk(): Jdk {
  const java = findOnPath('java', process.env.JAVA_HOME ? join(process.env.JAVA_HOME, 'bin') : undefined);
  if (!java) throw new BridgeError('MISSING_PREREQUISITE', `No JDK was found. ${INSTALL}`);
  const home = dirname(dirname(realpathSync(java)));
  const version = /^JAVA_VERSION="(.+)"/m.exec(readIfPresent(join(home, 'release')) ?? '')?.[1] ?? 'unknown';
  const major = Number.parseInt(version, 10);
  if (major < OLDEST || major > NEWEST) {
    throw new BridgeError('MISSING_PREREQUISITE', `JDK ${OLDEST} to ${NEWEST} is needed, not ${version}. ${INSTALL}`);
  }
  return { home, java, version };
}
