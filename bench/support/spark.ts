import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import { utf8Environment } from '../../bridge/base/environment.ts';
import { cachedFolder } from '../../bridge/base/files.ts';
import { cachePath, packagePath } from '../../bridge/base/paths.ts';
import { say } from '../../bridge/cli/output/terminal.ts';
import { LOOPBACK } from '../../bridge/cluster/local/recipe.ts';
import { findJdk } from '../../bridge/toolchain/jdk.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import type { Driver, Outcome } from '../../test/harness/driver.ts';

/** As in Spark's own download, these bring a shaded Hadoop client, and need none of the cluster's jars. */
const SPARK_JARS = {
  name: 'spark-3.5.9',
  artifacts: ['core', 'yarn'].map((part) => `org.apache.spark:spark-${part}_2.12:3.5.9`),
  versionsFrom: 'org.apache.spark:spark-parent_2.12:3.5.9',
  unwantedJars: [],
};
const MAIN_CLASS = 'PipedJob';
const SOURCE = packagePath('bench', 'support', `${MAIN_CLASS}.java`);
const JAR = 'piped-job.jar';

/** What `spark-submit` would give the driver's JVM. Spark opens these for its containers itself. */
const DRIVER_FLAGS = [
  '-Xmx1g',
  ...['java.lang', 'java.lang.invoke', 'java.io', 'java.net', 'java.nio', 'java.util', 'sun.nio.ch'].map(
    (name) => `--add-opens=java.base/${name}=ALL-UNNAMED`,
  ),
];
/** One executor has the four cores that other engines give to four tasks. */
const PROPERTIES = [
  ...['spark.executor.instances=1', 'spark.executor.cores=4', 'spark.executor.memory=3g'],
  ...['spark.ui.enabled=false', 'spark.locality.wait=0', `spark.driver.host=${LOOPBACK}`],
  'spark.serializer=org.apache.spark.serializer.KryoSerializer',
];
const PLAIN_OPTIONS = ['-input', '-output', '-mapper', '-reducer', '-numReduceTasks', '-file'];

/** Whether a Streaming job is only a mapper and perhaps a reducer, which is all that PipedJob.java runs. */
export function suitsSpark(streamingArgs: string[]): boolean {
  return streamingArgs.every((word, i) => i % 2 === 1 || PLAIN_OPTIONS.includes(word));
}

/** The programs are run where they lie, since the worker is this machine. */
function driverArguments(streamingArgs: string[], cwd: string): string[] {
  const valuesOf = (option: string): string[] => streamingArgs.filter((_, i) => streamingArgs[i - 1] === option);
  const programOf = (option: string): string[] =>
    valuesOf(option).map((name) => (valuesOf('-file').includes(name) ? join(cwd, name) : name));
  const reducer = programOf('-reducer').flatMap((program) => [program, ...valuesOf('-numReduceTasks')]);
  return [...valuesOf('-input'), ...valuesOf('-output'), ...programOf('-mapper'), ...reducer];
}

/** Fetches Spark and compiles the driver, on first use. `jars` is a class path. */
export async function prepareSpark(): Promise<{ jars: string; driverJar: string }> {
  const jars = join(dirname((await fetchJars(SPARK_JARS, say))[0]), '*');
  const jdk = findJdk();
  const digest = createHash('sha256').update(jdk.version).update(readFileSync(SOURCE)).digest('hex').slice(0, 12);
  const folder = await cachedFolder(cachePath(`${SPARK_JARS.name}-driver-${digest}`), async (temporary) => {
    const classes = join(temporary, 'classes');
    await execa(join(jdk.home, 'bin', 'javac'), ['-proc:none', '-cp', jars, '-d', classes, SOURCE]);
    await execa(join(jdk.home, 'bin', 'jar'), ['cf', join(temporary, JAR), '-C', classes, '.']);
  });
  return { jars, driverJar: join(folder, JAR) };
}

export interface SparkOptions {
  cwd: string;
  properties: string[];
  /** For the driver, which is the client. */
  jvmFlags: string[];
}

/** Runs a Streaming job's programs on Spark, on the cluster's YARN. Spark's jars are already on the worker. */
export async function runOnSpark(driver: Driver, streamingArgs: string[], options: SparkOptions): Promise<Outcome> {
  const { cwd, properties, jvmFlags } = options;
  const { jars, driverJar } = await prepareSpark();
  const conf = driver.settings['hadoop.conf'];
  const all = [...PROPERTIES, `spark.yarn.jars=local:${jars}`, ...properties];
  const args = [
    ...[...DRIVER_FLAGS, ...jvmFlags, '-Djava.net.preferIPv4Stack=true', '-cp', [jars, conf].join(delimiter)],
    ...['org.apache.spark.deploy.SparkSubmit', '--master', 'yarn', '--class', MAIN_CLASS],
    ...all.flatMap((property) => ['--conf', property]),
    ...[driverJar, ...driverArguments(streamingArgs, cwd)],
  ];
  const env = { ...utf8Environment(), HADOOP_CONF_DIR: conf, SPARK_LOCAL_IP: LOOPBACK };
  const { stdout, stderr } = await execa(findJdk().java, args, { cwd, env });
  return { exitCode: 0, stdout, stderr };
}
