import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { BridgeError } from '../base/errors.ts';
import { cachedFolder } from '../base/files.ts';
import { cachePath, packagePath } from '../base/paths.ts';
import { findJdk, findOnPath, type Jdk } from '../toolchain/jdk.ts';
import { fetchJars } from '../toolchain/maven.ts';
import { archiveClasses, sharingFlags } from './class-archive.ts';
import type { HadoopProfile } from './versions.ts';

/** One Hadoop version's jars, and our Java parts compiled against them. */
export interface Toolkit {
  profile: HadoopProfile;
  jdk: Jdk;
  /** Hadoop behind our logging settings. Every class path starts with this, so that the class archive fits it. */
  classPath: string[];
  /** Flags that make a JVM on that class path start sooner. */
  sharingFlags: string[];
  /** The adapter's classes, which travel with each job. */
  adapterClasses: string;
  clientJar: string;
  /** The scheduler plugin; only a family with a control plane has one. */
  pluginJar: string;
  /** For TaskTrackers that run on these jars. Tasks inherit it, so it shares no class with the adapter. */
  workerJar: string;
}

const JAVA_SOURCE = packagePath('bridge', 'java');
const TRAINER = join(JAVA_SOURCE, 'client', 'org', 'mrbridge', 'ClassListTrainer.java');
const LOGGING = packagePath('hadoop-conf', 'log4j.properties');

function sourcesIn(...folders: string[]): string[] {
  return folders.flatMap((folder) =>
    readdirSync(join(JAVA_SOURCE, folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.java'))
      .sort()
      .map((name) => join(JAVA_SOURCE, folder, name)),
  );
}

async function compile(profile: HadoopProfile, jdk: Jdk, jars: string[], folder: string): Promise<void> {
  const { execa } = await import('execa');
  const tool = async (name: string, ...args: string[]): Promise<void> => {
    const program = findOnPath(name, join(jdk.home, 'bin'));
    if (!program) {
      const next = 'Install a full JDK (Debian or Ubuntu: apt install openjdk-17-jdk-headless).';
      throw new BridgeError('MISSING_PREREQUISITE', `${jdk.home} has no ${name}. ${next}`);
    }
    await execa(program, ['-J-XX:TieredStopAtLevel=1', ...args], { cwd: folder });
  };
  const javac = (target: string, ...sources: string[]): Promise<void> => {
    mkdirSync(join(folder, target));
    const flags = ['--release', '8', '-nowarn', '-proc:none', '-encoding', 'UTF-8', '-d', target];
    return tool('javac', ...flags, '-cp', [...jars, 'adapter'].join(delimiter), ...sourcesIn(...sources));
  };
  await javac('adapter', 'adapter', profile.family.folder);
  await javac('client', 'client');
  await tool('jar', 'cf', 'client.jar', '-C', 'client', '.', '-C', 'adapter', '.');
  if (profile.family.hasControlPlane) {
    await javac('plugin', 'plugin');
    const borrowed = ['Form', 'Accounts'].flatMap((name) => ['-C', 'adapter', `org/mrbridge/${name}.class`]);
    await tool('jar', 'cf', 'mrbridge-plugin.jar', '-C', 'plugin', '.', ...borrowed);
    await javac('worker', 'worker');
    await tool('jar', 'cf', 'mrbridge-worker.jar', '-C', 'worker', '.');
  }
  for (const scratch of ['client', 'plugin', 'worker']) rmSync(join(folder, scratch), { recursive: true, force: true });
}

function digest(words: string[], files: string[]): string {
  const hash = createHash('sha256').update(words.join());
  for (const file of files) hash.update(readFileSync(file));
  return hash.digest('hex').slice(0, 12);
}

/** Fetches and builds on first use. The results are cached under a digest of what they were made from. */
export async function prepareToolkit(profile: HadoopProfile, say: (line: string) => void): Promise<Toolkit> {
  const jdk = findJdk();
  const name = `hadoop-${profile.version}`;
  const jars = await fetchJars({ name, ...profile }, say);
  const built = await cachedFolder(cachePath(`${name}-java-${digest(jars, sourcesIn('.'))}`), (temporary) => {
    say(`Compiling the Java parts for Hadoop ${profile.version}.`);
    return compile(profile, jdk, jars, temporary);
  });
  // hadoop-core carries a log4j.properties of its own, and a class archive allows no folder before the jars.
  const logging = await cachedFolder(cachePath(`logging-${digest([], [LOGGING])}`), async (temporary) => {
    const { execa } = await import('execa');
    const args = ['cf', join(temporary, 'logging.jar'), '-C', packagePath('hadoop-conf'), 'log4j.properties'];
    await execa(join(jdk.home, 'bin', 'jar'), args);
  });
  const classPath = [join(logging, 'logging.jar'), ...jars];
  const clientJar = join(built, 'client.jar');
  const archive = await cachedFolder(
    cachePath(`${name}-classes-${digest([jdk.home, jdk.version, ...classPath], [TRAINER])}`),
    (temporary) => {
      say(`Archiving the classes of Hadoop ${profile.version}, so that its JVMs start sooner.`);
      return archiveClasses(profile, jdk, classPath, clientJar, temporary);
    },
  );
  return {
    profile,
    jdk,
    classPath,
    sharingFlags: sharingFlags(archive),
    adapterClasses: join(built, 'adapter'),
    clientJar,
    pluginJar: join(built, 'mrbridge-plugin.jar'),
    workerJar: join(built, 'mrbridge-worker.jar'),
  };
}

/**
 * A JVM that lives for seconds gains nothing from the optimising compiler, nor from compiling the many methods that
 * only its start calls. Java 8 knows these flags too.
 */
export const QUICK_COMPILER = [
  '-XX:TieredStopAtLevel=1',
  '-XX:Tier3InvocationThreshold=1000',
  '-XX:Tier3MinInvocationThreshold=500',
  '-XX:Tier3CompileThreshold=10000',
];
export const SHORT_LIVED_JVM = [...QUICK_COMPILER, '-XX:+UseSerialGC', '-XX:-UsePerfData'];

/** The command line, up to the main class, of a Hadoop client that reads `confDirectory`. */
export function clientCommand(toolkit: Toolkit, confDirectory: string): string[] {
  const extra = (process.env.HADOOP_CLASSPATH ?? '').split(delimiter).filter(Boolean);
  return [
    toolkit.jdk.java,
    ...toolkit.profile.jvmFlags,
    ...toolkit.sharingFlags,
    ...SHORT_LIVED_JVM,
    '-Djava.net.preferIPv4Stack=true',
    '-cp',
    [...toolkit.classPath, toolkit.clientJar, confDirectory, ...extra].join(delimiter),
  ];
}
