import { isBefore, type Release, releaseOf, TESTED_VERSIONS, WEB_HDFS_PREFIXES } from '../hadoop/versions.ts';

/** How to fetch one of Apache's releases with Maven, and run it. */
export interface HadoopProfile extends Release {
  /** Maven coordinates. */
  artifacts: string[];
  /** The POM that settles its dependencies' versions. */
  versionsFrom?: string;
  /** How the names begin of jars that Maven brings along but that break the daemons. */
  unwantedJars: string[];
  /** What the version needs to run on JDK 17. */
  jvmFlags: string[];
  /** What a client's JVM needs to read a local cluster's site files as they are meant. */
  clientFlags: string[];
  /** Whether some of its servers have no setting for the address on which they listen. */
  needsLoopbackJar: boolean;
  /** Whether it is known which of its classes a class archive cannot map in place. */
  archivesInPlace: boolean;
  webHdfsPrefix: string;
  /** How to name the root folder when changing it. 0.20.205 has no such route for `/`. */
  webHdfsRoot: string;
}

/** As in hadoop-conf, only clients are to see no history server. Hadoop 2 has no `${env.…}`, so this stands in. */
export const HISTORY_VARIABLE = 'local.history.address';
const LOGGING = [
  'log4j:log4j:1.2.17',
  'org.slf4j:slf4j-api:1.7.36',
  'org.slf4j:slf4j-log4j12:1.7.25',
  'commons-logging:commons-logging:1.1.1',
];
const OPEN_JAVA_LANG = '--add-opens=java.base/java.lang=ALL-UNNAMED';
const OPEN_KERBEROS = '--add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED';

function hadoop(version: string, ...modules: string[]): string[] {
  return modules.map((name) => `org.apache.hadoop:hadoop-${name}:${version}`);
}

function classicProfile({ version, family }: Release): HadoopProfile {
  const isOldest = isBefore(version, '1');
  // Before 1.1, hadoop-core does not say that it needs these.
  const undeclared = [
    ...['com.sun.jersey:jersey-server:1.8', 'com.sun.jersey:jersey-json:1.8'],
    ...['org.codehaus.jackson:jackson-mapper-asl:1.8.8', 'commons-io:commons-io:2.1'],
  ];
  return {
    version,
    family,
    artifacts: [...hadoop(version, 'core', 'streaming'), ...LOGGING, ...(isBefore(version, '1.1') ? undeclared : [])],
    unwantedJars: ['jsp-2.1-6.1.14.jar'],
    jvmFlags: [
      '--add-exports=java.base/sun.net.util=ALL-UNNAMED',
      '--add-exports=java.base/sun.net.dns=ALL-UNNAMED',
      OPEN_KERBEROS,
      OPEN_JAVA_LANG,
    ],
    clientFlags: [],
    needsLoopbackJar: false,
    archivesInPlace: TESTED_VERSIONS.includes(version),
    webHdfsPrefix: isOldest ? WEB_HDFS_PREFIXES.oldest : WEB_HDFS_PREFIXES.usual,
    webHdfsRoot: isOldest ? '//' : '/',
  };
}

function yarnProfile({ version, family }: Release): HadoopProfile {
  /** What the releases from `first` until before `end` need. */
  const during = (first: string, end: string, ...needs: string[]): string[] =>
    !isBefore(version, first) && isBefore(version, end) ? needs : [];
  const modules = [
    ...['common', 'hdfs', ...during('2.8', '4', 'hdfs-client'), 'streaming'],
    ...['mapreduce-client-app', 'mapreduce-client-jobclient', 'yarn-server-resourcemanager', 'yarn-server-nodemanager'],
    ...during('2.9', '4', 'yarn-server-timelineservice'),
  ];
  const artifacts = [
    ...hadoop(version, ...modules),
    // The ResourceManager needs Bouncy Castle, but one of the modules excludes it.
    ...during('3.3', '3.4', ...['bcprov', 'bcpkix'].map((name) => `org.bouncycastle:${name}-jdk15on:1.68`)),
    ...during('3.4', '4', 'org.bouncycastle:bcpkix-jdk18on:1.78.1'),
    // Maven would pick older ones than the rest of Netty.
    ...during(
      '3.3.5',
      '3.3.6',
      ...['handler', 'transport-native-epoll'].map((name) => `io.netty:netty-${name}:4.1.77.Final`),
    ),
  ];
  return {
    version,
    family,
    artifacts,
    // Left to itself, Maven mixes versions that fail together. Those of these releases are put right by hand.
    versionsFrom: TESTED_VERSIONS.includes(version) ? undefined : hadoop(version, 'project')[0],
    // Hadoop 2's Jersey needs ASM 3, and SLF4J complains of a second binding beside reload4j's.
    unwantedJars: [
      ...during('2', '3', 'asm-5.'),
      ...during('2.10.2', '3', 'slf4j-log4j12'),
      ...during('3.3.3', '3.4', 'slf4j-log4j12'),
    ],
    jvmFlags: [OPEN_JAVA_LANG, OPEN_KERBEROS],
    clientFlags: [`-D${HISTORY_VARIABLE}=`],
    needsLoopbackJar: true,
    archivesInPlace: false,
    webHdfsPrefix: WEB_HDFS_PREFIXES.usual,
    webHdfsRoot: '/',
  };
}

export function profileOf(version: string): HadoopProfile {
  const release = releaseOf(version);
  return isBefore(release.version, '2') ? classicProfile(release) : yarnProfile(release);
}
