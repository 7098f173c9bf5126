// The stand-in's commands that submit no Streaming job.

import { realpathSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { BridgeError } from '../../base/errors.ts';
import { installationOf } from '../../config/hadoop.ts';
import type { Settings } from '../../config/schema.ts';
import { findCommands } from '../../hadoop/client/installation.ts';
import { familyOf } from '../../hadoop/versions.ts';
import { profileOf } from '../../toolchain/profiles.ts';
import { prepareToolkit } from '../../toolchain/toolkit.ts';
import { print, say } from '../output/terminal.ts';
import { runHadoopTool, runOnTerminal } from './tool.ts';

export interface Invocation {
  /** What the stand-in was called as. */
  name: string;
  /** The script's own options, such as --loglevel, less --config. */
  options: string[];
  command: string;
  args: string[];
  /** Whether the configuration directory is of another cluster than the attached one. */
  otherCluster: boolean;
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

/** The site's script of that name, or else its `hadoop` for a command that every `hadoop` has. */
function scriptFor(hadoop: string, { name, command }: Invocation): string | undefined {
  if (name === 'hadoop') return hadoop;
  const [own] = findCommands(name, [dirname(hadoop), dirname(realpathSync(hadoop))]);
  return own ?? (['jar', 'version', 'classpath'].includes(command) ? hadoop : undefined);
}

export async function runCommand(settings: Settings, invocation: Invocation): Promise<number> {
  const { name, options, command, args, otherCluster } = invocation;
  const { fileShell, knowsNewNames } = familyOf(settings);
  const installation = installationOf(settings);
  const isFileCommand = FILE_COMMANDS.includes(command);
  const script = installation && (knowsNewNames || !isFileCommand) && scriptFor(installation.command, invocation);
  if (script)
    return runOnTerminal({
      program: script,
      args: ['--config', installation.conf, ...options, command, ...args],
      env: process.env,
    });
  if (command === 'classpath') {
    const { classPath } = await prepareToolkit(profileOf(settings['hadoop.version']), say);
    print([settings['hadoop.conf'], ...classPath].join(delimiter));
    return 0;
  }
  const needsCluster = command !== 'version' && !otherCluster;
  if (isFileCommand || command.includes('.'))
    return runHadoopTool(isFileCommand ? fileShell : command, args, needsCluster, settings);
  const tool = TOOLS.get(command) ?? (knowsNewNames ? NEWER_TOOLS.get(command) : undefined);
  // That class serves several commands, and is told which.
  if (tool)
    return runHadoopTool(
      `org.apache.hadoop.${tool}`,
      command === 'application' ? [command, ...args] : args,
      needsCluster,
      settings,
    );
  const known = ['streaming', 'fs', 'classpath', ...TOOLS.keys(), ...(knowsNewNames ? NEWER_TOOLS.keys() : [])];
  const fault = NEWER_TOOLS.has(command)
    ? `"${name} ${command}" needs Hadoop 2 or later, and this is ${settings['hadoop.version']}.`
    : `There is no ${name} command "${command}" here.`;
  throw new BridgeError('UNSUPPORTED', `${fault} Use ${known.join(', ')} or a class name.`);
}
