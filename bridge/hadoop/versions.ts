import { BridgeError } from '../base/errors.ts';
import { CLASSIC } from './classic/family.ts';
import type { Family } from './family.ts';
import { YARN } from './yarn/family.ts';

/** One release of Hadoop. Other code asks this and its family, never the version number. */
export interface HadoopProfile {
  version: string;
  family: Family;
  /** Maven coordinates. */
  artifacts: string[];
  /** Jars that Maven brings along but that break the daemons. */
  unwantedJars: string[];
  /** What the version needs to run on JDK 17. */
  jvmFlags: string[];
  webHdfsPrefix: string;
  /** How to name the root folder when changing it. 0.20.205 has no such route for `/`. */
  webHdfsRoot: string;
  /** Whether a line that starts exactly at the end of a split belongs to that split. */
  splitOwnsItsEnd: boolean;
}

const LOGGING = [
  'log4j:log4j:1.2.17',
  'org.slf4j:slf4j-api:1.7.36',
  'org.slf4j:slf4j-log4j12:1.7.25',
  'commons-logging:commons-logging:1.1.1',
];
const OPEN_JAVA_LANG = '--add-opens=java.base/java.lang=ALL-UNNAMED';

function hadoop(version: string, ...modules: string[]): string[] {
  return modules.map((name) => `org.apache.hadoop:hadoop-${name}:${version}`);
}

const HADOOP_1: HadoopProfile = {
  version: '1.2.1',
  family: CLASSIC,
  artifacts: [...hadoop('1.2.1', 'core', 'streaming'), ...LOGGING],
  unwantedJars: ['jsp-2.1-6.1.14.jar'],
  jvmFlags: [
    '--add-exports=java.base/sun.net.util=ALL-UNNAMED',
    '--add-exports=java.base/sun.net.dns=ALL-UNNAMED',
    '--add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED',
    OPEN_JAVA_LANG,
  ],
  webHdfsPrefix: '/webhdfs/v1',
  webHdfsRoot: '/',
  splitOwnsItsEnd: true,
};

const HADOOP_0_20: HadoopProfile = {
  ...HADOOP_1,
  version: '0.20.205.0',
  artifacts: [
    ...hadoop('0.20.205.0', 'core', 'streaming'),
    ...LOGGING,
    'com.sun.jersey:jersey-server:1.8',
    'com.sun.jersey:jersey-json:1.8',
    'org.codehaus.jackson:jackson-mapper-asl:1.8.8',
    'commons-io:commons-io:2.1',
  ],
  webHdfsPrefix: '/webhdfs',
  webHdfsRoot: '//',
  splitOwnsItsEnd: false,
};

const YARN_MODULES = [
  ...['common', 'hdfs', 'hdfs-client', 'streaming', 'mapreduce-client-app', 'mapreduce-client-jobclient'],
  ...['yarn-server-resourcemanager', 'yarn-server-nodemanager', 'yarn-server-timelineservice'],
];

/** The ResourceManager needs Bouncy Castle, but one of the modules excludes it, so `more` names it. */
function hadoop3(version: string, ...more: string[]): HadoopProfile {
  return {
    version,
    family: YARN,
    artifacts: [...hadoop(version, ...YARN_MODULES), ...more],
    unwantedJars: [],
    jvmFlags: [OPEN_JAVA_LANG],
    webHdfsPrefix: '/webhdfs/v1',
    webHdfsRoot: '/',
    splitOwnsItsEnd: true,
  };
}

export const PROFILES: readonly HadoopProfile[] = [
  HADOOP_0_20,
  HADOOP_1,
  hadoop3(
    '3.3.5',
    ...['bcprov', 'bcpkix'].map((name) => `org.bouncycastle:${name}-jdk15on:1.68`),
    // Maven would pick older ones than the rest of Netty.
    ...['handler', 'transport-native-epoll'].map((name) => `io.netty:netty-${name}:4.1.77.Final`),
  ),
  hadoop3('3.4.2', 'org.bouncycastle:bcpkix-jdk18on:1.78.1'),
];
export const DEFAULT_VERSION = HADOOP_1.version;
/** In the order in which to try site files, since YARN's often keep an old mapred.job.tracker. */
export const FAMILIES: readonly Family[] = [YARN, CLASSIC];

/** Goes by the master's address, since a daemon or a relay may be set up without a version. */
export function familyOf(settings: { jobtracker: string }): Family {
  return settings.jobtracker ? CLASSIC : YARN;
}

export function profileOf(version: string): HadoopProfile {
  const profile = PROFILES.find((candidate) => candidate.version === version);
  if (profile) return profile;
  const supported = PROFILES.map((candidate) => candidate.version).join(', ');
  throw new BridgeError('UNSUPPORTED', `Hadoop ${version} is not supported. The supported versions are ${supported}.`);
}
