import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import { BridgeError } from '../../base/errors.ts';
import { writeAtomically } from '../../base/files.ts';
import { packagePath } from '../../base/paths.ts';
import { currentUser } from '../../config/connections.ts';
import { WebHdfs } from '../../hadoop/hdfs/webhdfs.ts';
import { type Properties, readSiteFiles, siteXml } from '../../hadoop/site-xml.ts';
import type { Toolkit } from '../../hadoop/toolkit.ts';
import { utf8Environment } from '../../toolchain/jdk.ts';
import type { Service } from '../service.ts';
import type { ClusterLayout } from './layout.ts';

/** Properties by the file that they belong in, such as `core-site.xml`. */
export type SiteFiles = Record<string, Properties>;

export interface DaemonSpec extends Pick<Service, 'name' | 'after' | 'ready' | 'confirm'> {
  /** Less its `org.apache.hadoop.` */
  mainClass: string;
  /** What this daemon's configuration has beyond the cluster's. */
  own?: SiteFiles;
  extraClassPath?: string[];
  prepare?: (command: string[]) => Promise<void>;
}

/** Writes a configuration folder: the files in `hadoop-conf`, with each layer laid over them in turn. */
export function writeConf(folder: string, family: string, layers: SiteFiles[]): void {
  for (const name of readdirSync(packagePath('hadoop-conf', family))) {
    const source = packagePath('hadoop-conf', family, name);
    const content = name.endsWith('.xml')
      ? siteXml(Object.assign(readSiteFiles([source]), ...layers.map((layer) => layer[name])))
      : readFileSync(source, 'utf8');
    writeAtomically(join(folder, name), content);
  }
}

/** Makes the services of one local Hadoop cluster, each with a configuration folder of its own. */
export class HadoopDaemons {
  readonly #layout: ClusterLayout;
  readonly #toolkit: Toolkit;
  readonly #site: SiteFiles;

  constructor(layout: ClusterLayout, toolkit: Toolkit, site: SiteFiles) {
    this.#layout = layout;
    this.#toolkit = toolkit;
    this.#site = site;
  }

  /** Users' programs inherit this, so it carries none of mrbridge's settings, some of which are secret. */
  get environment(): NodeJS.ProcessEnv {
    const inherited = Object.entries(utf8Environment()).filter(
      ([name]) => !/^(MRBRIDGE|HADOOP)_|^NODE_OPTIONS$/.test(name),
    );
    return {
      ...Object.fromEntries(inherited),
      PATH: [this.#layout.guardFolder, process.env.PATH, dirname(process.execPath)].join(delimiter),
      JAVA_HOME: this.#toolkit.jdk.home,
      // Here and not in mapred.child.java.opts, which a job may replace.
      JDK_JAVA_OPTIONS: [...this.#toolkit.profile.jvmFlags, '-Djava.net.preferIPv4Stack=true'].join(' '),
    };
  }

  writeConf(name: string, own: SiteFiles = {}): string {
    const folder = this.#layout.path('conf', name);
    // Which file a property is in matters only for precedence, so the user's go in all of them.
    const everywhere = Object.fromEntries(Object.keys(this.#site).map((file) => [file, this.#userProperties()]));
    writeConf(folder, this.#toolkit.profile.family, [this.#site, everywhere, own]);
    return folder;
  }

  service({ mainClass, own, extraClassPath = [], prepare, ...service }: DaemonSpec): Service {
    const logs = join(this.#layout.home, 'logs', service.name);
    const classPath = [...this.#toolkit.classPath, this.#layout.path('conf', service.name), ...extraClassPath];
    const command = [
      ...[this.#toolkit.jdk.java, '-Xmx1g', '-XX:+UseSerialGC', ...this.#toolkit.sharingFlags],
      // Only a DataNode has loops hot enough to repay the optimising compiler on a machine that it shares with tasks.
      ...(mainClass.endsWith('DataNode') ? [] : ['-XX:TieredStopAtLevel=1']),
      ...[`-Dhadoop.log.dir=${logs}`, '-cp', classPath.join(delimiter), `org.apache.hadoop.${mainClass}`],
    ];
    return {
      ...service,
      command,
      environment: this.environment,
      prepare: async () => {
        mkdirSync(logs, { recursive: true });
        this.writeConf(service.name, own);
        await prepare?.(command);
      },
    };
  }

  nameNode(ready: RegExp): Service {
    const format = async ([java, ...args]: string[]): Promise<void> => {
      if (existsSync(this.#layout.path('data', 'name', 'current'))) return;
      const { failed, all } = await execa(java, [...args, '-format'], {
        env: this.environment,
        extendEnv: false,
        input: 'Y\n',
        all: true,
        reject: false,
      });
      if (failed)
        throw new BridgeError('CLUSTER_FAILED', `namenode could not format its storage:\n${all.slice(-2000)}`);
    };
    return this.service({
      name: 'namenode',
      mainClass: 'hdfs.server.namenode.NameNode',
      after: [],
      ready,
      prepare: format,
    });
  }

  /** HDFS serves once it has left safe mode and has a DataNode, and only a write proves both. */
  async confirmHdfs(): Promise<void> {
    const hdfs = new WebHdfs({ url: String(this.#layout.settings('')['hdfs.url']), user: currentUser() }, 60_000);
    const folder = `/tmp/.mrbridge-probe-${Math.random().toString(36).slice(2)}`;
    await hdfs.create(`${folder}/probe`, [Buffer.from('probe')], 1);
    await hdfs.remove(folder);
  }

  /**
   * Task JVM options get the class archive whoever sets them, so that it favours neither shuffle. Not on YARN: a
   * container's class path starts with its own folder, so its JVM would reject the archive and lose the JDK's too.
   */
  #userProperties(): Properties {
    const { properties } = this.#layout.shape;
    if (!this.#layout.classic) return properties;
    const options = properties['mapred.child.java.opts'] ?? '-Xmx200m';
    return { ...properties, 'mapred.child.java.opts': [options, ...this.#toolkit.sharingFlags].join(' ').trim() };
  }
}
