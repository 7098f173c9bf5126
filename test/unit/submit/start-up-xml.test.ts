import { rmSync } from 'node:fs';
import { delimiter } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../../bridge/base/paths.ts';
import { SHORT_LIVED_JVM } from '../../../bridge/hadoop/client/client.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';
import { prepareToolkit } from '../../../bridge/toolchain/toolkit.ts';
import { scratchFolder } from '../../harness/driver.ts';

test("Hadoop parses a site file once, while other files and a job's own parser are left alone", async (t) => {
  const { profile, jdk, classPath, adapterJar } = await prepareToolkit(profileOf('1.2.1'), () => {});
  const cwd = scratchFolder('xml');
  t.teardown(() => rmSync(cwd, { recursive: true }));
  const flags = [
    ...SHORT_LIVED_JVM,
    ...profile.family.clientJvmFlags,
    '-cp',
    [...classPath, adapterJar].join(delimiter),
  ];
  const { stdout } = await execa(jdk.java, [...flags, packagePath('test', 'fixtures', 'ReadXml.java')], { cwd });
  t.deepEqual(stdout.split('\n'), ['4096 old old old null', '4096 old new new null']);
});
