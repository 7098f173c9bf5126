// Runs the JUnit classes in this folder against the built adapter and Hadoop 1's own classes.
import { readFileSync, rmSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../../bridge/base/paths.ts';
import { SHORT_LIVED_JVM } from '../../../bridge/hadoop/client/client.ts';
import { DEFAULT_VERSION } from '../../../bridge/hadoop/versions.ts';
import { fetchJars } from '../../../bridge/toolchain/maven.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';
import { prepareToolkit } from '../../../bridge/toolchain/toolkit.ts';
import { filesIn } from '../../../tools/files-in.ts';
import { scratchFolder } from '../../harness/driver.ts';
import { JUNIT_JARS } from '../../harness/junit.ts';

const sources = filesIn(packagePath('test', 'unit', 'java'), '.java');
const { jdk, classPath, adapterJar } = await prepareToolkit(profileOf(DEFAULT_VERSION), () => {});
const classes = scratchFolder('junit');
const path = ['-cp', [classes, ...(await fetchJars(JUNIT_JARS, () => {})), adapterJar, ...classPath].join(delimiter)];

test.before(async () => {
  const flags = ['-J-XX:TieredStopAtLevel=1', '-proc:none', '-encoding', 'UTF-8', '-d', classes];
  await execa(join(jdk.home, 'bin', 'javac'), [...flags, ...path, ...sources]);
});
test.after.always(() => rmSync(classes, { recursive: true }));

for (const name of sources.map((file) => basename(file, '.java')).filter((each) => each.endsWith('Test'))) {
  test(name, async (t) => {
    const args = [...SHORT_LIVED_JVM, ...path, 'org.junit.runner.JUnitCore', `org.mrbridge.${name}`];
    const { all } = await execa(jdk.java, args, { all: true, reject: false });
    t.regex(all, /^OK \([1-9]/m);
  });
}

test("only one class opens Hadoop's private members", (t) => {
  const opening = filesIn(packagePath('bridge'), '.java').filter((file) =>
    readFileSync(file, 'utf8').includes('setAccessible'),
  );
  t.deepEqual(
    opening.map((file) => basename(file)),
    ['Internals.java'],
  );
});
