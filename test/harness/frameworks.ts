// Pig and Hive from Maven, started as their own scripts start them: by `hadoop jar`, with their jars on its class path.

import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { packagePath } from '../../bridge/base/paths.ts';
import { siteXml } from '../../bridge/hadoop/conf/site-xml.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import { condaPackage } from './conda.ts';
import type { Driver, Outcome } from './driver.ts';
import { openGateway, type ShellOptions } from './gateway.ts';

export interface ScriptRun extends ShellOptions {
  input: string;
  output: string;
  /** Each is name=value. */
  properties?: string[];
}

/** Runs the framework's report script. */
export type RunScript = (run: ScriptRun) => Promise<Outcome>;

export const fixture = (name: string): string => packagePath('test', 'frameworks', name);

export const AVRO = {
  name: 'avro-1.11.4',
  artifacts: [
    ...['avro', 'avro-mapred'].map((name) => `org.apache.avro:${name}:1.11.4`),
    ...['core', 'databind', 'annotations'].map((name) => `com.fasterxml.jackson.core:jackson-${name}:2.14.3`),
  ],
  unwantedJars: [],
  alone: true,
};

const PIG = {
  name: 'pig-0.17.0',
  artifacts: [
    ...['org.apache.pig:pig:0.17.0', 'org.antlr:antlr-runtime:3.4', 'joda-time:joda-time:2.9.3', 'jline:jline:2.11'],
    ...['dk.brics.automaton:automaton:1.11-8', 'commons-lang:commons-lang:2.6', 'org.python:jython-standalone:2.7.0'],
  ],
  unwantedJars: [],
  alone: true,
};

const HIVE = {
  name: 'hive-3.1.3',
  artifacts: ['cli', 'exec', 'metastore'].map((part) => `org.apache.hive:hive-${part}:3.1.3`),
  // Other engines and servers, some of which Maven Central does not have, and what Hadoop brings itself.
  excluded: [
    ...['hadoop', 'hbase', 'spark', 'tez', 'curator', 'zookeeper', 'slider'].map((name) => `org.apache.${name}:*`),
    ...['', '.aggregate', '.orbit'].map((part) => `org.eclipse.jetty${part}:*`),
    ...['co.cask.tephra:*', 'org.pentaho:*', 'org.slf4j:*', 'org.apache.hive:hive-service'],
    ...['slf4j-impl', '1.2-api', 'web'].map((part) => `org.apache.logging.log4j:log4j-${part}`),
    'org.apache.hive:hive-llap-server',
  ],
  unwantedJars: [],
};

/** The local cluster's flags, and its own provider of sockets, are for Java 17. A task listens on no port. */
function onJava8(home: string): Record<string, string> {
  const flags = '-Djava.nio.channels.spi.SelectorProvider=sun.nio.ch.EPollSelectorProvider';
  return {
    'mapred.child.env': `JAVA_HOME=${home}`,
    'mapred.child.java.opts': '-Xmx800m',
    'mapreduce.admin.map.child.java.opts': flags,
    'mapreduce.admin.reduce.child.java.opts': flags,
  };
}

const named = (jars: string[], start: string): string => jars.find((jar) => basename(jar).startsWith(start)) as string;

/** Rows for both reports, of about 100 bytes: a user, an artist, a number of plays and a title. */
export function* plays(count: number, users: number): Generator<string> {
  let state = 1;
  const next = (below: number): number => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
  const title = (): string => Array.from({ length: 12 }, () => (36 ** 5 + next(36 ** 5)).toString(36)).join(' ');
  const row = (): string => `${next(users)}\t${Math.min(next(5000), next(5000))}\t${next(1000)}\t${title()}\n`;
  for (let from = 0; from < count; from += 10_000)
    yield Array.from({ length: Math.min(10_000, count - from) }, row).join('');
}

export async function installPig(driver: Driver): Promise<RunScript> {
  const [jars, gateway] = await Promise.all([fetchJars(PIG, console.error), openGateway(driver)]);
  return ({ input, output, properties = [], isHooked, env }) => {
    const pig = ['hadoop', 'jar', named(jars, 'pig-'), ...properties.map((property) => `-D${property}`)];
    const script = ['-x', 'mapreduce', '-p', `IN=${input}`, '-p', `OUT=${output}`, '-f', fixture('report.pig')];
    return gateway.run([...pig, ...script], { isHooked, env: { HADOOP_CLASSPATH: jars.join(delimiter), ...env } });
  };
}

/** Hive 3.1 needs Java 8. Each run has a metastore of its own, in memory. */
export async function installHive(driver: Driver): Promise<RunScript> {
  const [jars, home] = await Promise.all([fetchJars(HIVE, console.error), condaPackage('openjdk=8')]);
  const gateway = await openGateway(driver, { java: { home, flags: [] } });
  gateway.set(onJava8(home));
  const conf = join(gateway.root, 'hive');
  mkdirSync(conf);
  const site = {
    'hive.execution.engine': 'mr',
    'hive.async.log.enabled': 'false',
    'hive.stats.autogather': 'false',
    'hive.metastore.schema.verification': 'false',
    'datanucleus.schema.autoCreateAll': 'true',
    'hive.exec.local.scratchdir': join(gateway.root, 'scratch'),
    'javax.jdo.option.ConnectionURL': 'jdbc:derby:memory:metastore;create=true',
  };
  writeFileSync(join(conf, 'hive-site.xml'), siteXml(site));
  return ({ input, output, properties = [], isHooked, env }) => {
    const own = [`hive.metastore.warehouse.dir=${output}-tables`, `hive.exec.scratchdir=${output}-scratch`];
    const hive = ['hadoop', 'jar', named(jars, 'hive-cli-'), 'org.apache.hadoop.hive.cli.CliDriver'];
    const script = ['--hivevar', `IN=${input}`, '--hivevar', `OUT=${output}`, '-f', fixture('report.sql')];
    return gateway.run([...hive, ...[...own, ...properties].flatMap((each) => ['--hiveconf', each]), ...script], {
      isHooked,
      env: { HADOOP_CLASSPATH: [conf, ...jars].join(delimiter), ...env },
    });
  };
}
