import { rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../../bridge/base/paths.ts';
import { WORKER_PROPERTIES } from '../../../bridge/cluster/local/classic.ts';
import { SHORT_LIVED_JVM } from '../../../bridge/hadoop/client/client.ts';
import { siteXml } from '../../../bridge/hadoop/conf/site-xml.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';
import { prepareToolkit } from '../../../bridge/toolchain/toolkit.ts';
import { scratchFolder } from '../../harness/driver.ts';

async function localizeJobs(t, properties, rounds: number) {
  const { profile, jdk, classPath, workerJar } = await prepareToolkit(profileOf('1.2.1'), () => {});
  const cwd = scratchFolder('task-controller');
  t.teardown(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, 'mapred-site.xml'), siteXml(properties));
  const jvm = [...profile.jvmFlags, ...SHORT_LIVED_JVM, '-cp', [...classPath, cwd, workerJar].join(delimiter)];
  const program = [packagePath('test', 'fixtures', 'LocalizeJobs.java'), String(rounds)];
  const [modes, fileSystem] = (await execa(jdk.java, [...jvm, ...program], { cwd, lines: true })).stdout;
  return { modes: modes.split(' '), fileSystem };
}

test.serial("Hadoop's own controller locks a user's tasks out of their folder while a job starts", async (t) => {
  const { modes } = await localizeJobs(t, {}, 5_000_000);
  t.true(
    modes.some((mode) => !mode.startsWith('rwx')),
    modes.join(),
  );
});

test.serial("with ours the folder keeps its mode, and the TaskTracker's settings stay as they were", async (t) => {
  t.deepEqual(await localizeJobs(t, WORKER_PROPERTIES, 20_000), {
    modes: ['rwx------'],
    fileSystem: 'org.apache.hadoop.fs.LocalFileSystem',
  });
});
