import { createHash } from 'node:crypto';
import { cpSync, readFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { utf8Environment } from '../base/environment.ts';
import { cachedFolder } from '../base/files.ts';
import { cachePath } from '../base/paths.ts';
import { type HadoopClient, HOOK_OFF, SHORT_LIVED_JVM } from '../hadoop/client/client.ts';
import { type JavaParts, javaParts } from '../hadoop/client/java-parts.ts';
import { archiveClasses, sharingFlags } from './class-archive.ts';
import { findJdk, type Jdk } from './jdk.ts';
import { fetchJars } from './maven.ts';
import type { HadoopProfile } from './profiles.ts';

/** One of Apache's releases, fetched with Maven, for a machine that has no Hadoop of its own. */
export interface Toolkit extends JavaParts {
  profile: HadoopProfile;
  jdk: Jdk;
  /** Hadoop behind our logging settings. Every class path starts with this, so that the class archive fits it. */
  classPath: string[];
  /** Flags that make a JVM on that class path start sooner. */
  sharingFlags: string[];
}

function digest(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 12);
}

/** A class archive is void once one of its jars is touched, and a daemon outlives the package that started it. */
async function cachedCopy(jar: string): Promise<string> {
  const folder = cachePath(`${basename(jar, '.jar')}-${digest(readFileSync(jar))}`);
  await cachedFolder(folder, async (temporary) => cpSync(jar, join(temporary, basename(jar))));
  return join(folder, basename(jar));
}

/** Fetches on first use. The results are cached under a digest of what they were made from. */
export async function prepareToolkit(profile: HadoopProfile, say: (line: string) => void): Promise<Toolkit> {
  const jdk = findJdk();
  const name = `hadoop-${profile.version}`;
  const parts = javaParts(profile.family);
  if (profile.family.hasControlPlane) {
    parts.pluginJar = await cachedCopy(parts.pluginJar);
    parts.workerJar = await cachedCopy(parts.workerJar);
  }
  if (profile.needsLoopbackJar) parts.loopbackJar = await cachedCopy(parts.loopbackJar);
  const classPath = [await cachedCopy(parts.loggingJar), ...(await fetchJars({ name, ...profile }, say))];
  const archive = await cachedFolder(
    cachePath(`${name}-classes-${digest([jdk.home, jdk.version, ...classPath].join())}`),
    (temporary) => {
      say(`Archiving the classes of Hadoop ${profile.version}, so that its JVMs start sooner.`);
      return archiveClasses(profile, jdk, classPath, parts.clientJar, temporary);
    },
  );
  return { ...parts, profile, jdk, classPath, sharingFlags: sharingFlags(archive, profile) };
}

/** As Hadoop's script has it, but for the configuration's place, since the class archive must fit what comes first. */
export function clientClassPath({ classPath, clientJar }: Toolkit, confDirectory: string): string {
  const { HADOOP_CLASSPATH: users, HADOOP_USER_CLASSPATH_FIRST: isFirst } = process.env;
  const own = [...classPath, clientJar, confDirectory];
  return (isFirst ? [users, ...own] : [...own, users]).filter(Boolean).join(delimiter);
}

/** What Hadoop's script takes from the environment. */
function usersFlags(): string[] {
  const { HADOOP_HEAPSIZE, HADOOP_HEAPSIZE_MAX, HADOOP_OPTS, HADOOP_CLIENT_OPTS } = process.env;
  const heap = (HADOOP_HEAPSIZE_MAX || HADOOP_HEAPSIZE)?.replace(/\d$/, '$&m');
  return [heap && `-Xmx${heap}`, HADOOP_OPTS, HADOOP_CLIENT_OPTS].join(' ').split(/\s+/).filter(Boolean);
}

export function toolkitClient(toolkit: Toolkit, confDirectory: string, tuning = SHORT_LIVED_JVM): HadoopClient {
  const { profile, sharingFlags, jdk } = toolkit;
  const flags = [
    ...[...profile.jvmFlags, ...sharingFlags, ...tuning, '-Djava.net.preferIPv4Stack=true', ...profile.clientFlags],
    ...[...usersFlags(), '-cp', clientClassPath(toolkit, confDirectory)],
  ];
  return (mainClass, args, startUpFlags = []) => ({
    program: jdk.java,
    args: [...flags, ...startUpFlags, mainClass, ...args],
    env: { ...utf8Environment(), ...HOOK_OFF },
  });
}
