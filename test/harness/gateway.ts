import { cpSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { packagePath } from '../../bridge/base/paths.ts';
import { readSiteFiles, siteXml } from '../../bridge/hadoop/conf/site-xml.ts';
import { findJdk } from '../../bridge/toolchain/jdk.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';
import { installHadoop } from '../site/installation.ts';
import { CLI, Driver, type Outcome } from './driver.ts';

export interface GatewayOptions {
  /** The client's, with whatever flags it needs. By default, the cluster's own JDK. */
  java?: { home: string; flags: string[] };
  /** Installed beside Hadoop's. */
  jars?: string[];
}

export interface ShellOptions {
  /** Whether the shell has had `eval "$(mrbridge env)"`. Nothing else of the bridge's is in its way. */
  isHooked: boolean;
  env?: Record<string, string>;
}

export type Gateway = Awaited<ReturnType<typeof openGateway>>;

/** A machine with a site's own `hadoop`, as a client of the driver's local cluster. */
export async function openGateway(driver: Driver, { java, jars }: GatewayOptions = {}) {
  const { 'hadoop.version': version, 'hadoop.conf': ownConf, 'kafka.brokers': brokers } = driver.settings;
  const { jvmFlags, clientFlags } = profileOf(version);
  const root = mkdtempSync(join(driver.home, 'gateway-'));
  const [command, conf] = [await installHadoop(root, version, jars), join(root, 'etc', 'hadoop')];
  const { home, flags } = java ?? { home: findJdk().home, flags: jvmFlags };
  mkdirSync(conf, { recursive: true });
  cpSync(ownConf, conf, { recursive: true });
  cpSync(packagePath('hadoop-conf', 'log4j.properties'), join(conf, 'log4j.properties'));
  writeFileSync(
    join(conf, 'hadoop-env.sh'),
    `JAVA_HOME=${home}\nHADOOP_OPTS="${[...flags, ...clientFlags].join(' ')}"\n`,
  );
  const { stdout: hook } = await driver.must(['env']);
  const variables = {
    PATH: `${dirname(command)}:${process.env.PATH}`,
    HADOOP_HOME: root,
    HADOOP_CONF_DIR: conf,
    MRBRIDGE_HOME: driver.home,
  };
  const client = new Driver(join(root, 'home'));
  return {
    root,
    conf,
    command,
    cli: [process.execPath, CLI],
    /** A home of the gateway's own, empty until `attach`. */
    client,
    /** With the site files as they are now, and no daemon in reach. */
    async attach(...more: string[]): Promise<Driver> {
      await client.must(['attach', '--hadoop', command, '--kafka', brokers.join(), '--daemon', '127.0.0.1:1', ...more]);
      return client;
    },
    /** In every site file, as `cluster up --set` has it. */
    set(properties: Record<string, string | number | boolean>): void {
      const given = Object.fromEntries(Object.entries(properties).map(([name, value]) => [name, String(value)]));
      for (const file of ['core', 'hdfs', 'yarn', 'mapred'].map((name) => join(conf, `${name}-site.xml`)))
        writeFileSync(file, siteXml({ ...readSiteFiles([file]), ...given }));
    },
    async run(words: string[], { isHooked, env }: ShellOptions): Promise<Outcome> {
      const options = { cwd: root, env: { ...variables, ...env }, reject: false, stdin: 'ignore' } as const;
      const { exitCode, stdout, stderr } = await execa(
        'bash',
        ['-c', `${isHooked ? hook : ''}\nexec "$@"`, 'bash', ...words],
        options,
      );
      return { exitCode, stdout, stderr };
    },
  };
}
