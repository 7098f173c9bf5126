// The stand-in's commands that submit no Streaming job.

import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { utf8Environment } from '../../base/environment.ts';
import { BridgeError } from '../../base/errors.ts';
import { installationOf } from '../../config/hadoop.ts';
import type { Settings } from '../../config/schema.ts';
import { HOOK_OFF, LATE_COMPILER, type Launch } from '../../hadoop/client/client.ts';
import { findCommands } from '../../hadoop/client/installation.ts';
import { familyOf } from '../../hadoop/versions.ts';
import { profileOf } from '../../toolchain/profiles.ts';
import { clientClassPath, prepareToolkit } from '../../toolchain/toolkit.ts';
import { print, say } from '../output/terminal.ts';
import { sayStock, type Target } from './conf.ts';
import { setHookVariables } from './hook-variables.ts';
import { toolLaunch } from './tool.ts';

export interface Invocation {
  /** What the stand-in was called as. */
  name: string;
  /** The script's --config, and its other options, such as --loglevel. */
  conf?: string;
  options: string[];
  command: string;
  args: string[];
}

/** Main classes, less their `org.apache.hadoop.`, for where the site has no script to run them. */
const TOOLS = new Map([
  ['jar', 'util.RunJar'],
  ['version', 'util.VersionInfo'],
  ['job', 'mapred.JobClient'],
  ['queue', 'mapred.JobQueueClient'],
  ['dfsadmin', 'hdfs.tools.DFSAdmin'],
  ['fsck', 'hdfs.tools.DFSck'],
]);
const NEWER_TOOLS = new Map([
  ['getconf', 'hdfs.tools.GetConf'],
  ['groups', 'hdfs.tools.GetGroups'],
  ['haadmin', 'hdfs.tools.DFSHAAdmin'],
  ['application', 'yarn.client.cli.ApplicationCLI'],
  ['logs', 'yarn.client.cli.LogsCLI'],
  ['node', 'yarn.client.cli.NodeCLI'],
]);
const FILE_COMMANDS = ['fs', 'dfs'];

function isClassName(command: string): boolean {
  return /[.A-Z]/.test(command);
}

function runsDriver({ command }: Invocation): boolean {
  return command === 'jar' || isClassName(command);
}

/** The site's script of that name, or else its `hadoop` for a command that every `hadoop` has. */
function scriptFor(hadoop: string, invocation: Invocation): string | undefined {
  const { name, command } = invocation;
  if (name === 'hadoop') return hadoop;
  const [own] = findCommands(name, [dirname(hadoop), dirname(realpathSync(hadoop))]);
  return own ?? (runsDriver(invocation) || ['version', 'classpath'].includes(command) ? hadoop : undefined);
}

function mainClassOf(settings: Settings, { name, command }: Invocation): string {
  const { fileShell, knowsNewNames } = familyOf(settings);
  if (FILE_COMMANDS.includes(command)) return fileShell;
  if (isClassName(command)) return command;
  const tool = TOOLS.get(command) ?? (knowsNewNames ? NEWER_TOOLS.get(command) : undefined);
  if (tool) return `org.apache.hadoop.${tool}`;
  const known = ['streaming', 'fs', 'classpath', ...TOOLS.keys(), ...(knowsNewNames ? NEWER_TOOLS.keys() : [])];
  const fault = NEWER_TOOLS.has(command)
    ? `"${name} ${command}" needs Hadoop 2 or later, and this is ${settings['hadoop.version']}.`
    : `There is no ${name} command "${command}" here.`;
  throw new BridgeError('UNSUPPORTED', `${fault} Use ${known.join(', ')} or a class name.`);
}

/** Switches the hook on or off for all that this process starts. A job on stock needs it too, for the journal. */
function setHook({ settings, otherCluster }: Target, invocation: Invocation): void {
  const isDriver = runsDriver(invocation);
  if (otherCluster || Object.keys(HOOK_OFF).some((name) => name in process.env)) {
    Object.assign(process.env, HOOK_OFF);
    if (isDriver) sayStock(otherCluster);
  } else if (!FILE_COMMANDS.includes(invocation.command)) {
    // Before Hadoop 2, the script gives a class name no HADOOP_CLIENT_OPTS.
    const needsBoth = isDriver && !familyOf(settings).knowsNewNames;
    setHookVariables(settings['hadoop.version'], ['HADOOP_CLIENT_OPTS', ...(needsBoth ? ['HADOOP_OPTS'] : [])]);
  }
}

/** The site's own script where it has one for this, and otherwise what that script would start. */
export async function launchOf(target: Target, invocation: Invocation): Promise<Launch | number> {
  const { settings, otherCluster } = target;
  const { options, command, args } = invocation;
  setHook(target, invocation);
  const installation = installationOf(settings);
  const isOurs = FILE_COMMANDS.includes(command) && !familyOf(settings).knowsNewNames;
  const program = installation && !isOurs && scriptFor(installation.command, invocation);
  if (program)
    return { program, args: ['--config', installation.conf, ...options, command, ...args], env: process.env };
  if (command === 'classpath') {
    print(clientClassPath(await prepareToolkit(profileOf(settings['hadoop.version']), say), settings['hadoop.conf']));
    return 0;
  }
  const mainClass = mainClassOf(settings, invocation);
  const needsCluster = command !== 'version' && !otherCluster;
  // A user's own classes may run for long, so their JVM gets no flags for a short life.
  const tuning = command.startsWith('org.apache.hadoop.streaming.') ? undefined : LATE_COMPILER;
  if (runsDriver(invocation))
    return { ...(await toolLaunch(settings, mainClass, args, needsCluster, tuning)), env: utf8Environment() };
  // That class serves several commands, and is told which.
  return toolLaunch(settings, mainClass, command === 'application' ? [command, ...args] : args, needsCluster);
}
