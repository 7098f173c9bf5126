// The Hadoop that a site has installed on this machine.

import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { findOnPath, utf8Environment } from '../../base/environment.ts';
import { BridgeError } from '../../base/errors.ts';
import type { Family } from '../family.ts';
import { type HadoopClient, HOOK_OFF, QUICK_COMPILER } from './client.ts';
import { javaParts } from './java-parts.ts';

export interface Installation {
  /** The path of its `hadoop`. */
  command: string;
  conf: string;
  /** Empty to look for it each time, which survives an upgrade. */
  streamingJar: string;
}

export const LAUNCHER = 'org.mrbridge.Launcher';

const HOME_VARIABLES = ['HADOOP_HOME', 'HADOOP_PREFIX', 'HADOOP_MAPRED_HOME'];
/** From a Hadoop home, as Apache's archives and the vendors' packages have it. */
const STREAMING_FOLDERS = [
  ...['share/hadoop/tools/lib', 'contrib/streaming', 'share/hadoop/contrib/streaming', '.'],
  ...['lib/hadoop-mapreduce', '../hadoop-mapreduce', 'lib/hadoop/contrib/streaming', 'lib'],
];
const STREAMING_JAR = /^hadoop-([\d.]+-)?streaming(?!.*-(sources|tests?)\b).*\.jar$/;
const SCRIPT_MS = 60_000;

function homes(): string[] {
  return HOME_VARIABLES.flatMap((name) => process.env[name] || []);
}

/** Each copy of one of the site's commands: in `first`, on the PATH, or in a home. Links to our stand-in are left out. */
export function findCommands(name: string, first: string[] = []): string[] {
  const path = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const folders = [...first, ...path, ...homes().map((home) => join(home, 'bin'))];
  const found = new Set(folders.flatMap((folder) => findOnPath(name, resolve(folder)) ?? []));
  return [...found].filter((file) => !basename(realpathSync(file)).startsWith('mrbridge'));
}

/** The directory that the site's own command reads. */
export async function confOf(command: string): Promise<string> {
  const { execa } = await import('execa');
  const run = await execa(command, ['classpath'], { timeout: SCRIPT_MS, reject: false });
  const conf = run.stdout.split(/[:\n]/).find((entry) => existsSync(join(entry, 'core-site.xml')));
  if (conf) return resolve(conf);
  const fault = run.failed ? `failed: ${run.stderr || run.shortMessage}` : 'names no directory with a core-site.xml';
  throw new BridgeError('BAD_CONFIG', `"${command} classpath" ${fault}. Set HADOOP_CONF_DIR, or give --conf.`);
}

export function streamingJarOf({ command, streamingJar }: Installation): string {
  const own = [command, realpathSync(command)].map((path) => dirname(dirname(path)));
  const folders = [...own, ...homes()].flatMap((home) => STREAMING_FOLDERS.map((folder) => join(home, folder)));
  const jarsIn = (folder: string): string[] =>
    readdirSync(folder).flatMap((name) => (STREAMING_JAR.test(name) ? join(folder, name) : []));
  const jar = (streamingJar ? [streamingJar] : folders.filter(existsSync).flatMap(jarsIn)).find(existsSync);
  if (jar) return jar;
  const fault = streamingJar ? `${streamingJar} does not exist.` : `There is no Streaming jar near ${command}.`;
  throw new BridgeError('MISSING_PREREQUISITE', `${fault} Name it with "mrbridge attach --streaming-jar".`);
}

/**
 * Goes through `hadoop jar`, as the site's users do, and so gets its Java, options, class path and native libraries.
 * HADOOP_CLASSPATH would not do for our jars, since many a hadoop-env.sh overwrites it. Launcher.java adds them.
 */
export function siteClient(installation: Installation, family: Family, tuning = QUICK_COMPILER): HadoopClient {
  const { command, conf } = installation;
  if (!existsSync(command))
    throw new BridgeError('MISSING_PREREQUISITE', `${command} has gone. Run "mrbridge attach" again.`);
  const launcher = ['jar', javaParts(family).clientJar, LAUNCHER, streamingJarOf(installation)];
  const HADOOP_CLIENT_OPTS = [...tuning, process.env.HADOOP_CLIENT_OPTS ?? ''].join(' ').trim();
  return (mainClass, args) => ({
    program: command,
    args: ['--config', conf, ...launcher, mainClass, ...args],
    env: { ...utf8Environment(), ...HOOK_OFF, HADOOP_CLIENT_OPTS },
  });
}
