import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { defaultHome } from '../base/paths.ts';
import type { Settings } from '../config/schema.ts';
import { loadClusterSettings } from '../config/settings.ts';
import { assertClusterAnswers } from '../hadoop/reachability.ts';
import { clientCommand, prepareToolkit } from '../hadoop/toolkit.ts';
import { profileOf } from '../hadoop/versions.ts';
import { utf8Environment } from '../toolchain/jdk.ts';
import { say } from './terminal.ts';

export async function hadoopClient(settings: Settings): Promise<string[]> {
  return clientCommand(await prepareToolkit(profileOf(settings['hadoop.version']), say), settings['hadoop.conf']);
}

/** Runs one of Hadoop's own main classes against the cluster, on this terminal, and returns its exit status. */
export async function runHadoopTool(mainClass: string, args: string[], needsCluster = true): Promise<number> {
  const settings = loadClusterSettings(defaultHome());
  if (needsCluster && args.length > 0 && !['-help', '-fs'].includes(args[0]))
    await assertClusterAnswers(settings['hdfs.url']);
  const [java, ...flags] = await hadoopClient(settings);
  const tool = spawn(java, [...flags, mainClass, ...args], { stdio: 'inherit', env: utf8Environment() });
  for (const name of ['SIGINT', 'SIGTERM'] as const) process.on(name, () => tool.kill(name));
  const [code, signal] = await once(tool, 'exit');
  return code ?? 128 + constants.signals[signal as NodeJS.Signals];
}
