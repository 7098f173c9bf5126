// Compiles the Java parts into dist/java, once for each family, so that the package needs no compiler where it runs.
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, relative } from 'node:path';
import { execa } from 'execa';
import { CONTENTS, cachedFolder } from '../bridge/base/files.ts';
import { cachePath, packagePath } from '../bridge/base/paths.ts';
import { javaParts } from '../bridge/hadoop/client/java-parts.ts';
import { RENAMED } from '../bridge/hadoop/conf/job-conf.ts';
import { findJdk } from '../bridge/toolchain/jdk.ts';
import { fetchJars } from '../bridge/toolchain/maven.ts';
import { type HadoopProfile, profileOf } from '../bridge/toolchain/profiles.ts';
import { filesIn } from './files-in.ts';

/** Each family's oldest tested release, since classes built against a later one can bind to what it has added. */
const BUILT_AGAINST = {
  '0.20.205.0': ['core', 'streaming'],
  '2.10.2': [
    'annotations',
    'common',
    'mapreduce-client-app',
    'mapreduce-client-common',
    'mapreduce-client-core',
    'streaming',
    'yarn-api',
    'yarn-client',
    'yarn-common',
  ],
};
/** One jar serves both families, since only Hadoop 2 and 3 load the class of it that links to them. */
const HOOK = 'mrbridge-hook.jar';
const LOGGING_API = 'commons-logging:commons-logging:1.1.1';
/** The client's classes that a bridge job goes through. */
const SUBMITTING = /BridgeSubmitter|Intercept|JobRemote|Site|Staged/;
/** An ApplicationMaster's. Hadoop calls only those of the committer's methods that it has, and the rest are optional. */
const UNPROBED = /\/(Master\w+|QuickMaster|Heartbeat|MapsFirst|ContainerReuse|TaskCommands)\b/;
const NEW_NAMES = [...RENAMED].map(([old, renamed]) => `${old}=${renamed}\n`).join('');

async function pack(jar: string, ...content: string[]): Promise<void> {
  // With fixed dates, the same classes make the same jar, and what was cached for it stays good.
  await tool('jar', '--create', '--date=2000-01-01T00:00:00Z', '--file', jar, ...content);
}

async function tool(name: string, ...args: string[]): Promise<string> {
  return (await execa(join(findJdk().home, 'bin', name), ['-J-XX:TieredStopAtLevel=1', ...args])).stdout;
}

/** The members of Hadoop's classes that these link to, as Probe.java reads them. */
async function needsOf(classes: string[]): Promise<string> {
  const references = (await tool('javap', '-v', ...classes)).matchAll(
    /= (\w+)ref .*\/\/ (org\/apache\/hadoop\/[^.]+)\."?([^":]+)"?:(\S+)/g,
  );
  const foreign = [...references].filter(([, , owner]) => !classes.some((file) => file.endsWith(`/${owner}.class`)));
  return [...new Set(foreign.map(([, ...parts]) => `${parts.join(' ')}\n`))].sort().join('');
}

/** It extends the JDK's inner classes, which the compiler shows only at a source level that has no modules. */
async function packLoopback(jar: string, classes: string): Promise<void> {
  const sources = packagePath('bridge', 'java', 'loopback');
  const flags = ['-source', '8', '-target', '8', '-XDignore.symbol.file', '-nowarn', '-d', classes];
  await tool('javac', ...flags, ...filesIn(sources, '.java'));
  await pack(jar, '-C', classes, '.', '-C', sources, 'META-INF/services');
  rmSync(classes, { recursive: true });
}

async function compile({ family, needsLoopbackJar }: HadoopProfile, jars: string[], folder: string): Promise<void> {
  const parts = javaParts(family, folder);
  const [adapter, client, hook, plugin, worker] = ['adapter', 'client', 'hook', 'plugin', 'worker'].map((name) =>
    join(folder, name),
  );
  const javac = (target: string, ...sources: string[]): Promise<string> => {
    mkdirSync(target);
    const flags = ['--release', '8', '-nowarn', '-proc:none', '-encoding', 'UTF-8', '-d', target];
    const files = sources.flatMap((source) => filesIn(packagePath('bridge', 'java', source), '.java'));
    return tool('javac', ...flags, '-cp', [...jars, adapter].join(delimiter), ...files);
  };
  await javac(adapter, 'adapter', family.folder, family.knowsNewNames ? 'master' : 'start-up');
  await javac(client, 'client', `intercept/${family.folder}`);
  if (family.knowsNewNames) writeFileSync(join(adapter, 'org/mrbridge/new-names.properties'), NEW_NAMES);
  const probed = filesIn(adapter, '.class').filter((file) => !UNPROBED.test(file));
  const submitting = filesIn(client, '.class').filter((file) => SUBMITTING.test(relative(client, file)));
  writeFileSync(join(client, 'org/mrbridge/job.needs'), await needsOf([...probed, ...submitting]));
  if (family.hasControlPlane) {
    await Promise.all([javac(plugin, 'plugin'), javac(worker, 'worker')]);
    writeFileSync(join(client, 'org/mrbridge/plugin.needs'), await needsOf(filesIn(plugin, '.class')));
    const borrowed = ['Form', 'Accounts', 'Folders', 'Internals'].flatMap((name) => [
      '-C',
      adapter,
      `org/mrbridge/${name}.class`,
    ]);
    await pack(parts.pluginJar, '-C', plugin, '.', ...borrowed);
    await pack(parts.workerJar, '-C', worker, '.');
  }
  if (family.knowsNewNames) {
    const meta = packagePath('bridge', 'java', 'hook');
    await javac(hook, 'hook');
    const manifest = ['--manifest', join(meta, 'META-INF', 'MANIFEST.MF')];
    await pack(join(folder, HOOK), ...manifest, '-C', hook, '.', '-C', meta, 'META-INF/services');
  }
  if (needsLoopbackJar) await packLoopback(parts.loopbackJar, join(folder, 'loopback'));
  await pack(parts.clientJar, '-C', client, '.', '-C', adapter, '.');
  await pack(parts.loggingJar, '-C', packagePath('hadoop-conf'), 'log4j.properties');
  for (const scratch of [client, hook, plugin, worker]) rmSync(scratch, { recursive: true, force: true });
}

const inputs = [
  packagePath('bridge', 'hadoop', 'conf', 'job-conf.ts'),
  ...filesIn(packagePath('bridge', 'java'), '.java'),
  ...[packagePath('hadoop-conf', 'log4j.properties'), packagePath('tools', 'build-java.ts')],
];
const digest = inputs.reduce((hash, file) => hash.update(readFileSync(file)), createHash('sha256')).digest('hex');
for (const [version, modules] of Object.entries(BUILT_AGAINST)) {
  const { family } = profileOf(version);
  const built = await cachedFolder(cachePath(`java-${family.folder}-${digest.slice(0, 12)}`), async (temporary) => {
    const artifacts = [...modules.map((name) => `org.apache.hadoop:hadoop-${name}:${version}`), LOGGING_API];
    const set = { name: `hadoop-api-${version}`, artifacts, unwantedJars: [], alone: true };
    await compile(profileOf(version), await fetchJars(set, console.error), temporary);
  });
  cpSync(built, packagePath('dist', 'java', family.folder), {
    recursive: true,
    filter: (path) => !path.endsWith(CONTENTS),
  });
}
renameSync(packagePath('dist', 'java', 'yarn', HOOK), packagePath('dist', 'java', HOOK));

/** Once the agent is built. */
export async function packAdapters(): Promise<void> {
  const agent = packagePath('dist', 'task');
  await Promise.all(
    Object.keys(BUILT_AGAINST).map(async (version) => {
      const { adapterJar } = javaParts(profileOf(version).family);
      const classes = join(dirname(adapterJar), 'adapter');
      await pack(adapterJar, '-C', classes, '.', '-C', agent, 'org/mrbridge/agent.cjs');
      rmSync(classes, { recursive: true });
    }),
  );
  rmSync(agent, { recursive: true });
}
