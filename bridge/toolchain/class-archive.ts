import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { readIfPresent } from '../base/files.ts';
import type { Jdk } from './jdk.ts';
import type { HadoopProfile } from './profiles.ts';

const ARCHIVE = 'classes.jsa';
/** What a client or a task loads on a cluster, but the training on local files does not. */
const CLUSTER_CLASSES = [
  /^org\/apache\/hadoop\/(hdfs\/(?!server\/(?!protocol)|tools)|ipc|net|security|io\/|log\/|mapred\/|metrics2|util\/)/,
  /^org\/apache\/hadoop\/(yarn\/(api\/|proto\/Yarn(Service)?Protos)|mapreduce\/v2\/(api|proto\/MR)|thirdparty\/protobuf)/,
];
/** Otherwise each JVM moves the archive, and rewrites every pointer in it. */
const IN_PLACE = ['-XX:+UnlockDiagnosticVMOptions', '-XX:ArchiveRelocationMode=0'];
/** JDK 17 crashes on linking a class with the old `jsr` instruction from such an archive. These have or load one. */
const UNFIT_CLASSES = /^org\/apache\/commons\/(configuration|lang|collections|logging)\/|SslSocketConnector/;
const CLUSTER_JARS =
  /hadoop-(core|common|hdfs-client|mapreduce-client-(core|common)|yarn-(api|common)|shaded-protobuf)[-_]/;

/**
 * Builds a class-data archive. Every job starts several JVMs, and loading classes is most of what they do.
 * The list of classes comes from ClassListTrainer.java, which ends with one streaming job on Hadoop's local runner.
 */
export async function archiveClasses(
  profile: HadoopProfile,
  jdk: Jdk,
  jars: string[],
  clientJar: string,
  folder: string,
): Promise<void> {
  const { execa } = await import('execa');
  const run = execa({ cwd: folder, reject: false, timeout: 120_000 });
  writeFileSync(join(folder, 'input'), 'a\n');
  await run(jdk.java, [
    ...[...profile.jvmFlags, '-XX:TieredStopAtLevel=1', '-XX:DumpLoadedClassList=list'],
    ...['-cp', [...jars, clientJar].join(delimiter), 'org.mrbridge.ClassListTrainer'],
    ...['-D', `hadoop.tmp.dir=${join(folder, 'scratch')}`],
    ...['-input', 'input', '-output', 'output', '-mapper', 'cat', '-reducer', 'cat'],
  ]);
  const wanted = [readIfPresent(join(folder, 'list'))?.split('\n') ?? []];
  for (const jar of jars.filter((path) => CLUSTER_JARS.test(path))) {
    const { stdout } = await run(join(jdk.home, 'bin', 'jar'), ['tf', jar]);
    const classes = stdout
      .split('\n')
      .filter((name) => name.endsWith('.class') && CLUSTER_CLASSES.some((each) => each.test(name)));
    wanted.push(classes.map((name) => name.replace(/\.class$/, '')));
  }
  const fit = wanted.flat().filter((line) => line !== '' && !UNFIT_CLASSES.test(line));
  writeFileSync(join(folder, 'list'), `${fit.join('\n')}\n`);
  await run(jdk.java, [
    '-Xshare:dump',
    '-XX:SharedClassListFile=list',
    `-XX:SharedArchiveFile=${ARCHIVE}`,
    ...['-cp', jars.join(delimiter)],
  ]);
  for (const scratch of ['input', 'output', 'scratch', 'list'])
    rmSync(join(folder, scratch), { recursive: true, force: true });
}

/** None where the JDK could not build an archive. Hadoop splits task options at spaces, so such a path is not used. */
export function sharingFlags(folder: string, { archivesInPlace }: HadoopProfile): string[] {
  const archive = join(folder, ARCHIVE);
  return existsSync(archive) && !/\s/.test(archive)
    ? [`-XX:SharedArchiveFile=${archive}`, ...(archivesInPlace ? IN_PLACE : []), '-Xlog:disable']
    : [];
}
