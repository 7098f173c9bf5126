// Most of a small job's time on YARN goes on loading classes, which an archive spares it.

import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { cachedFolder } from '../../bridge/base/files.ts';
import { cachePath } from '../../bridge/base/paths.ts';
import { findJdk } from '../../bridge/toolchain/jdk.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';
import { type Driver, STOCK_STREAMING } from './driver.ts';
import { runJob } from './jobs.ts';

/** Has a JVM note in `folder` which classes it loads. */
export const listingFlag = (folder: string, name: string) => `-XX:DumpLoadedClassList=${folder}/${name}.list`;
/** A JVM that finds no archive there, or whose class path starts with other jars than the archive's, does without. */
export const archiveFlag = (folder: string) => `-XX:SharedArchiveFile=${folder}/classes.jsa`;

/** Archives the classes that have been noted in `folder`. */
export async function archiveListed(folder: string, jars: string, { java } = findJdk()) {
  const lists = readdirSync(folder).filter((name) => name.endsWith('.list'));
  // Each JVM numbers its own classes, and may be in the middle of its last line.
  const lines = lists.flatMap((name) => readFileSync(join(folder, name), 'utf8').split('\n').slice(0, -1));
  const classes = lines.filter((line) => !line.includes(' source: ')).map((line) => line.replace(/ id: \d+$/, ''));
  const all = join(folder, 'classes');
  writeFileSync(all, `${[...new Set(classes)].join('\n')}\n`);
  await execa(java, ['-Xshare:dump', `-XX:SharedClassListFile=${all}`, archiveFlag(folder), '-cp', jars]);
}

/** The archive of a release on YARN. It is cached, and `build` makes it from one job on a running cluster. */
export async function containerArchive(version: string, jvmFlags: string) {
  const [jar] = await fetchJars({ name: `hadoop-${version}`, ...profileOf(version) }, console.log);
  const jars = join(dirname(jar), '*');
  const digest = createHash('sha256').update(JSON.stringify(findJdk())).digest('hex').slice(0, 12);
  const folder = cachePath(`${basename(dirname(jar))}-containers-${digest}`);
  // The container's shell fills in the variables.
  const propertiesWith = (flag: string) => ({
    'mapred.child.java.opts': `-Xmx200m ${jvmFlags} -cp ${jars}:$CLASSPATH ${flag}`,
    'yarn.app.mapreduce.am.command-opts': `-Xmx512m ${jvmFlags} -cp ${jars}:$CLASSPATH ${flag}`,
  });
  const train = async (driver: Driver, temporary: string) => {
    // On Hadoop's own client, so that the tests find a cluster on which the bridge has run nothing.
    const { exitCode, log } = await runJob(driver, {
      command: STOCK_STREAMING,
      properties: propertiesWith(listingFlag(temporary, '$CONTAINER_ID')),
      args: ['-mapper', 'cat', '-reducer', 'cat'],
    });
    if (exitCode !== 0) throw new Error(`The cluster cannot run a job:\n${log}`);
    await archiveListed(temporary, jars);
  };
  return {
    properties: propertiesWith(archiveFlag(folder)),
    build: (driver: Driver) => cachedFolder(folder, (temporary) => train(driver, temporary)),
  };
}
