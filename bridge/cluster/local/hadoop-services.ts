import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import { utf8Environment } from '../../base/environment.ts';
import { BridgeError } from '../../base/errors.ts';
import { writeAtomically } from '../../base/files.ts';
import { packagePath } from '../../base/paths.ts';
import type { SiteFiles } from '../../hadoop/conf/properties.ts';
import { readSiteFiles, siteXml } from '../../hadoop/conf/site-xml.ts';
import type { Family } from '../../hadoop/family.ts';
import { WebHdfs } from '../../hadoop/hdfs/webhdfs.ts';
import type { Toolkit } from '../../toolchain/toolkit.ts';
import { pluginProperties, relayProperties } from '../control-plane.ts';
import { assertKillIsSafe, installKillGuard } from '../kill-guard.ts';
import type { Service } from '../service.ts';
import { type ClusterLayout, numbers } from './layout.ts';
import type { DaemonRecipe } from './recipe.ts';

/** Writes a configuration folder: the files in `hadoop-conf`, with each layer laid over them in turn. */
export function writeConf(folder: string, family: Family, layers: SiteFiles[]): void {
  for (const name of readdirSync(packagePath('hadoop-conf', family.folder))) {
    const source = packagePath('hadoop-conf', family.folder, name);
    const content = name.endsWith('.xml')
      ? siteXml(Object.assign(readSiteFiles([source]), ...layers.map((layer) => layer[name])))
      : readFileSync(source, 'utf8');
    writeAtomically(join(folder, name), content);
  }
}

/** Users' programs inherit this, so it carries none of mrbridge's settings, some of which are secret. */
function daemonEnvironment(layout: ClusterLayout, { jdk, profile }: Toolkit): NodeJS.ProcessEnv {
  const { clusterFlags = [] } = layout.recipe;
  const inherited = Object.entries(utf8Environment()).filter(
    ([name]) => !/^(MRBRIDGE|BRIDGE|HADOOP)_|^NODE_OPTIONS$/.test(name),
  );
  return {
    ...Object.fromEntries(inherited),
    PATH: [layout.guardFolder, process.env.PATH, dirname(process.execPath)].join(delimiter),
    JAVA_HOME: jdk.home,
    // Here and not in mapred.child.java.opts, which a job may replace.
    JDK_JAVA_OPTIONS: [...profile.jvmFlags, ...clusterFlags, '-Djava.net.preferIPv4Stack=true'].join(' '),
  };
}

async function formatNameNode(
  layout: ClusterLayout,
  { command: [java, ...args], environment: env }: Service,
): Promise<void> {
  if (existsSync(layout.path('data', 'name', 'current'))) return;
  const options = { env, extendEnv: false, input: 'Y\n', all: true, reject: false } as const;
  const { failed, all } = await execa(java, [...args, '-format'], options);
  if (failed) throw new BridgeError('CLUSTER_FAILED', `namenode could not format its storage:\n${all.slice(-2000)}`);
}

async function guardKill(layout: ClusterLayout, { environment }: Service): Promise<void> {
  installKillGuard(layout.guardFolder);
  await assertKillIsSafe(String(environment.PATH));
}

function asSuperuser(layout: ClusterLayout): WebHdfs {
  return new WebHdfs({ url: layout.hdfsUrl, user: userInfo().username }, 60_000);
}

async function openToAll(hdfs: WebHdfs, path: string): Promise<void> {
  for (const op of ['MKDIRS', 'SETPERMISSION'] as const) await hdfs.setUpDirectory(op, path, '777');
}

/** Only a write proves that HDFS has left safe mode and has a DataNode. Then any user may start a folder. */
async function confirmHdfs(layout: ClusterLayout, root: string): Promise<void> {
  const hdfs = asSuperuser(layout);
  const folder = `/tmp/.mrbridge-probe-${Math.random().toString(36).slice(2)}`;
  await hdfs.create(`${folder}/probe`, [Buffer.from('probe')], Math.min(2, layout.shape.dataNodes));
  await hdfs.remove(folder);
  for (const path of [root, '/tmp', '/user', ...layout.recipe.stagingFolders]) await openToAll(hdfs, path);
}

async function emptyStaleStaging(layout: ClusterLayout): Promise<void> {
  const folder = layout.recipe.staleStaging?.(layout.shape.properties);
  if (folder === undefined) return;
  const hdfs = asSuperuser(layout);
  await hdfs.remove(folder);
  await openToAll(hdfs, folder);
}

/** HDFS, the master and the workers of a local cluster, each with a configuration folder of its own. */
export function hadoopServices(layout: ClusterLayout, toolkit: Toolkit, clusterId: string): Service[] {
  const { family, shape } = layout;
  const local = layout.recipe;
  const site = local.site(layout, String(Math.min(2, shape.dataNodes)), toolkit);
  // Which file a property is in matters only for precedence, so the user's go in all of them.
  const properties = { ...shape.properties, ...local.overrides?.(shape.properties, toolkit) };
  const layers = [site, Object.fromEntries(Object.keys(site).map((file) => [file, properties]))];
  writeConf(layout.path('conf', 'client'), family, layers);

  const daemon = (name: string, recipe: DaemonRecipe, after: string[], prepare?: typeof guardKill): Service => {
    const { mainClass, ready, own = {}, control = {}, extraClassPath = [], folders = [] } = recipe;
    const [logs, conf] = [join(layout.home, 'logs', name), layout.path('conf', name)];
    const command = [
      ...[toolkit.jdk.java, '-Xmx1g', '-XX:+UseSerialGC', ...toolkit.sharingFlags],
      // Only a DataNode has loops hot enough to repay the optimising compiler on a machine that it shares with tasks.
      ...(mainClass.endsWith('DataNode') ? [] : ['-XX:TieredStopAtLevel=1']),
      ...[`-Dhadoop.log.dir=${logs}`, '-cp', [...toolkit.classPath, conf, ...extraClassPath].join(delimiter)],
      `org.apache.hadoop.${mainClass}`,
    ];
    const service: Service = { name, command, environment: daemonEnvironment(layout, toolkit), after, ready };
    service.prepare = async () => {
      for (const folder of [logs, ...folders.map((path) => join(conf, path))]) mkdirSync(folder, { recursive: true });
      writeConf(conf, family, [...layers, own, { 'mapred-site.xml': control }]);
      await prepare?.(layout, service);
    };
    return service;
  };
  const dataNodes = numbers(shape.dataNodes).map((n) => ({
    ...daemon(layout.dataNodeName(n), local.dataNode(layout, n), ['namenode']),
    confirm: () => confirmHdfs(layout, toolkit.profile.webHdfsRoot),
  }));
  const plugin = {
    control: pluginProperties(layout.address('plugin'), clusterId),
    extraClassPath: [toolkit.pluginJar],
  };
  const master = layout.relayed ? { ...local.master, ...plugin } : local.master;
  const worker = (n: number): Service => {
    const control = layout.relayed ? relayProperties(layout.address('relay', n)) : {};
    const recipe = { ...local.worker(layout, n, toolkit), control };
    const after = [local.masterName, ...(layout.relayed ? [`relay-${n}`] : [])];
    return daemon(`${local.workerName}-${n}`, recipe, after, family.needsKillGuard ? guardKill : undefined);
  };
  return [
    daemon('namenode', local.nameNode, [], formatNameNode),
    ...dataNodes,
    daemon(local.masterName, master, master.needsHdfs ? dataNodes.map(({ name }) => name) : [], emptyStaleStaging),
    ...numbers(shape.workers).map(worker),
  ];
}
