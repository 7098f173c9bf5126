// Runs on the host before `vagrant up`: stage.ts STATE_FOLDER MACHINES_JSON
// It gathers all that the guests need in STATE_FOLDER/stage, so that they download and compile nothing of ours,
// and writes a client's Hadoop configuration to STATE_FOLDER/conf.

import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { BridgeError } from '../../bridge/base/errors.ts';
import { packagePath } from '../../bridge/base/paths.ts';
import { KAFKA_JARS } from '../../bridge/cluster/kafka.ts';
import { writeConf } from '../../bridge/cluster/local/hadoop-services.ts';
import { PRIVATE_FOLDER } from '../../bridge/config/home.ts';
import { DAEMON_KEY, DAEMON_PUBLIC_KEY, daemonKey } from '../../bridge/config/keys.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import { prepareToolkit } from '../../bridge/toolchain/toolkit.ts';
import { clusterSite, type Machine, PROFILE } from './machines.ts';
import { runScript } from './script.ts';
import { type Manifest, STAGED_KEYS } from './services.ts';

function runtimeDependencies(): string[] {
  const { packages } = JSON.parse(readFileSync(packagePath('package-lock.json'), 'utf8'));
  return Object.keys(packages).filter((path) => path !== '' && !packages[path].dev && existsSync(packagePath(path)));
}

async function stage(state: string, machines: Machine[]): Promise<void> {
  if (!existsSync(packagePath('dist', 'bin', 'mrbridge.js'))) {
    throw new BridgeError('MISSING_PREREQUISITE', 'mrbridge is not built. Run "npm run build" in the checkout.');
  }
  const toolkit = await prepareToolkit(PROFILE, console.error);
  const kafkaJars = await fetchJars(KAFKA_JARS, console.error);

  // Emptied and not replaced, since a running guest may have it mounted.
  const folder = join(state, 'stage');
  mkdirSync(folder, { recursive: true });
  for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true });
  const copy = (source: string, target: string): string => {
    cpSync(source, join(folder, target), { recursive: true, dereference: true });
    return target;
  };
  for (const path of ['package.json', 'dist', 'hadoop-conf', ...runtimeDependencies()]) copy(packagePath(path), path);
  if (process.platform === 'linux') copy(process.execPath, 'node');
  // The host keeps the daemon's key, so that its clients can verify the daemon from the first start on.
  const keys = join(state, STAGED_KEYS);
  daemonKey(keys);
  mkdirSync(join(folder, STAGED_KEYS), { mode: PRIVATE_FOLDER });
  copy(join(keys, DAEMON_KEY), join(STAGED_KEYS, DAEMON_KEY));
  const manifest: Manifest = {
    machines,
    hadoopJars: toolkit.classPath.map((jar) => copy(jar, `jars/hadoop/${basename(jar)}`)),
    kafkaJars: kafkaJars.map((jar) => copy(jar, `jars/kafka/${basename(jar)}`)),
    pluginJar: copy(toolkit.pluginJar, `jars/${basename(toolkit.pluginJar)}`),
    workerJar: copy(toolkit.workerJar, `jars/${basename(toolkit.workerJar)}`),
  };
  writeFileSync(join(folder, 'manifest.json'), JSON.stringify(manifest));
  await build({
    entryPoints: [packagePath('vagrant', 'provision', 'guest.ts')],
    // Two folders deep, which packagePath relies on.
    outfile: join(folder, 'dist', 'vagrant', 'guest.js'),
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
  });
  writeConf(join(state, 'conf'), PROFILE.family, [clusterSite(machines)]);
  cpSync(join(keys, DAEMON_PUBLIC_KEY), join(state, 'conf', DAEMON_PUBLIC_KEY));
}

await runScript(([state, machines]) => stage(state, JSON.parse(machines)));
