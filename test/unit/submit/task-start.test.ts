import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../../bridge/base/paths.ts';
import { SHORT_LIVED_JVM } from '../../../bridge/hadoop/client/client.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';
import { prepareToolkit } from '../../../bridge/toolchain/toolkit.ts';
import { scratchFolder } from '../../harness/driver.ts';

const OWN_XML = '<a b="c"/>';

async function startTask(t, { metrics = '', flags = [], args = [] }) {
  const { profile, jdk, classPath, adapterJar } = await prepareToolkit(profileOf('1.2.1'), () => {});
  const cwd = scratchFolder('task-start');
  t.teardown(() => rmSync(cwd, { recursive: true }));
  writeFileSync(
    join(cwd, 'hadoop-metrics2.properties'),
    `*.sink.f.class=org.apache.hadoop.metrics2.sink.FileSink\n${metrics}`,
  );
  const jvm = [...SHORT_LIVED_JVM, ...profile.family.taskJvmFlags, '-Dfile.encoding=UTF-8', ...flags];
  const program = [
    '-cp',
    [...classPath, adapterJar, cwd].join(delimiter),
    packagePath('test', 'fixtures', 'StartTask.java'),
  ];
  const { stdout } = await execa(jdk.java, [...jvm, ...program, ...args], { cwd });
  return { lines: stdout.split('\n'), jobXml: readFileSync(join(cwd, 'job.xml'), 'utf8') };
}

test.serial("a task's job.xml keeps every value, and metrics that nobody reads do not start", async (t) => {
  const { lines, jobXml } = await startTask(t, {});
  t.deepEqual(lines, ['read back: true', 'metrics: false', OWN_XML]);
  t.notRegex(jobXml, /<!--Loaded from/, "Hadoop's own transformer wrote it");
});

test.serial("a task's metrics start for a sink, and for a JMX agent", async (t) => {
  t.is((await startTask(t, { metrics: 'maptask.sink.f.filename=metrics.out\n' })).lines[1], 'metrics: true');
  t.is((await startTask(t, { flags: ['-Dcom.sun.management.jmxremote.ssl=false'] })).lines[1], 'metrics: true');
});

test.serial('code that asks for a transformer before Hadoop does gets the usual one', async (t) => {
  t.deepEqual((await startTask(t, { args: ['first'] })).lines, [OWN_XML, 'read back: true', 'metrics: true', OWN_XML]);
});
