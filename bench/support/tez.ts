import { delimiter } from 'node:path';
import { execa } from 'execa';
import { say } from '../../bridge/cli/output/terminal.ts';
import { hadoopClient } from '../../bridge/config/hadoop.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import type { Driver, Outcome } from '../../test/harness/driver.ts';

const PARTS = ['api', 'common', 'dag', 'mapreduce', 'runtime-internals', 'runtime-library'];
/** Tez, and the libraries that Hadoop lacks or has too old. */
const TEZ_JARS = {
  name: 'tez-0.10.5',
  artifacts: [
    ...PARTS.map((part) => `org.apache.tez:tez-${part}:0.10.5`),
    ...['org.apache.tez:hadoop-shim:0.10.5', 'com.google.protobuf:protobuf-java:3.25.5'],
    ...['org.roaringbitmap:RoaringBitmap:1.2.1', 'org.apache.commons:commons-collections4:4.4'],
    ...['commons-lang:commons-lang:2.6', 'commons-cli:commons-cli:1.6.0', 'commons-io:commons-io:2.16.0'],
    ...['com.google.guava:guava:32.0.1-jre', 'com.google.guava:failureaccess:1.0.1'],
  ],
  unwantedJars: [],
  alone: true,
};

export const fetchTez = (): Promise<string[]> => fetchJars(TEZ_JARS, say);

/** What sends a MapReduce job to Tez, whose jars are already on the worker. */
export async function tezProperties(): Promise<string[]> {
  return [
    'mapreduce.framework.name=yarn-tez',
    'tez.ignore.lib.uris=true',
    'tez.use.cluster.hadoop-libs=true',
    `tez.cluster.additional.classpath.prefix=${(await fetchTez()).join(delimiter)}`,
    'tez.am.tez-ui.webservice.enable=false',
  ];
}

/** Runs a main class in Hadoop's client, with Tez's jars ahead of Hadoop's. */
export async function runWithTez(driver: Driver, [mainClass, ...args]: string[], cwd: string): Promise<Outcome> {
  const launch = (await hadoopClient(driver.settings, say))(mainClass, args);
  const at = launch.args.indexOf('-cp') + 1;
  const java = launch.args.with(at, [...(await fetchTez()), launch.args[at]].join(delimiter));
  const { stdout, stderr } = await execa(launch.program, java, { cwd, env: launch.env });
  return { exitCode: 0, stdout, stderr };
}
