import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { readSiteFiles } from '../../bridge/hadoop/conf/site-xml.ts';
import { findJdk } from '../../bridge/toolchain/jdk.ts';
import type { Driver } from '../harness/driver.ts';
import { runJob } from '../harness/jobs.ts';

const ADMIN_OPTIONS = [
  'yarn.app.mapreduce.am.admin-command-opts',
  'mapreduce.admin.map.child.java.opts',
  'mapreduce.admin.reduce.child.java.opts',
];

/**
 * Most of a small job's time on YARN goes on loading classes. This runs one job to learn which, archives them, and
 * returns the properties with which a job's containers use the archive.
 */
export async function quickContainers(driver: Driver): Promise<Record<string, string>> {
  const site = readSiteFiles(
    ['mapred', 'yarn'].map((name) => join(driver.settings['hadoop.conf'], `${name}-site.xml`)),
  );
  const [jars] = site['yarn.application.classpath'].split(',');
  // An archive fits only a class path that starts with its jars. The container's shell fills in the variables.
  const withFlags = (flags: string) =>
    Object.fromEntries(
      ADMIN_OPTIONS.map((name) => [name, `${site[name]} -XX:+UseSerialGC -cp ${jars}:$CLASSPATH ${flags}`]),
    );
  const folder = mkdtempSync(join(driver.home, 'classes-'));
  const { exitCode, log } = await runJob(driver, {
    properties: { 'mrbridge.shuffle': 'push', ...withFlags(`-XX:DumpLoadedClassList=${folder}/$CONTAINER_ID`) },
    args: ['-mapper', 'cat', '-reducer', 'cat'],
  });
  if (exitCode !== 0) throw new Error(`The cluster cannot run a job:\n${log}`);
  // Each JVM numbers its own classes, and may be in the middle of its last line.
  const lines = readdirSync(folder).flatMap((name) =>
    readFileSync(join(folder, name), 'utf8').split('\n').slice(0, -1),
  );
  const classes = lines.filter((line) => !line.includes(' source: ')).map((line) => line.replace(/ id: \d+$/, ''));
  writeFileSync(join(folder, 'list'), `${[...new Set(classes)].join('\n')}\n`);
  const archive = `-XX:SharedArchiveFile=${folder}/classes.jsa`;
  await execa(findJdk().java, ['-Xshare:dump', `-XX:SharedClassListFile=${folder}/list`, archive, '-cp', jars]);
  return withFlags(`${archive} -Xshare:on`);
}
