// The stand-in for Hadoop's commands. It only works out what to run.

import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { BridgeError } from '../../base/errors.ts';
import { defaultHome, packagePath } from '../../base/paths.ts';
import { MIB } from '../../base/units.ts';
import { usableClusterSettings } from '../../config/settings.ts';
import type { Launch } from '../../hadoop/client/client.ts';
import { findCommands, LAUNCHER } from '../../hadoop/client/installation.ts';
import { print, say } from '../output/terminal.ts';
import { type Invocation, launchOf } from './commands.ts';
import { chooseCluster, type Target } from './conf.ts';
import { setHookVariables } from './hook-variables.ts';

const HELP = `Usage: mrbridge-hadoop [--config DIR] COMMAND, or mrbridge hadoop COMMAND

Stands in for hadoop, and for hdfs, mapred and yarn if it is linked under those names.
It acts on the cluster that --config or HADOOP_CONF_DIR names, and otherwise on the attached one.

  streaming ARGS   run Hadoop Streaming through the bridge
  jar JAR [ARGS]   the same for Streaming's jar, and for each job that any other submits
  CLASSNAME [ARGS] the same for a main class
  fs ARGS          the file system shell
  job ARGS         Hadoop's job client
  dfs, queue, dfsadmin, fsck
                   Hadoop's own tools
  classpath        Hadoop's class path
  version          Hadoop's version

Anything else goes to the site's own command, if there is one.

Example:
  mrbridge-hadoop jar hadoop-streaming.jar -input in -output out -mapper cat -reducer wc`;

const OTHER_NAMES = /^(hdfs|mapred|yarn)$/;
const OPTIONS_WITH_VALUE = ['--config', '--loglevel', '--daemon', '--hosts', '--hostnames'];

/**
 * Scripts name the jar where their old cluster kept it, so it need not exist. If it does, and is no empty placeholder,
 * it must really hold Streaming: a user's own streaming-stats.jar is not ours to take.
 */
function isStreamingJar(jar: string): boolean {
  if (!/streaming/i.test(basename(jar))) return false;
  if (!existsSync(jar) || /hadoop.*streaming/i.test(basename(jar)) || statSync(jar).size === 0) return true;
  return statSync(jar).size < 16 * MIB && readFileSync(jar).includes('org/apache/hadoop/streaming/StreamJob.class');
}

function parse(name: string, given: string[]): Invocation {
  const words = [...given];
  const options: string[] = [];
  let conf: string | undefined;
  while (/^--(?!help$)/.test(words[0] ?? '')) {
    const option = words.splice(0, OPTIONS_WITH_VALUE.includes(words[0]) ? 2 : 1);
    if (option[0] === '--config') conf = option[1];
    else options.push(...option);
  }
  return { name, conf, options, command: words[0] ?? '', args: words.slice(1) };
}

/** mrbridge follows such a job itself, and so can start it again on stock. */
function streamingLaunch({ settings }: Target, args: string[]): Launch {
  const own = [packagePath('dist', 'bin', 'mrbridge.js'), 'hadoop-streaming'];
  const env = { ...process.env, HADOOP_CONF_DIR: settings['hadoop.conf'] };
  return { program: process.execPath, args: [...own, ...args], env };
}

/** For a user who has attached no cluster. The hook then says why a job runs on stock. */
function unattachedLaunch(name: string, args: string[], fault: BridgeError): Launch {
  const [program] = findCommands(name);
  if (!program) throw fault;
  setHookVariables('', []);
  return { program, args, env: process.env };
}

/** `calledAs` is the path by which the stand-in was started. A number is the exit status of what it has done itself. */
export async function hadoop(given: string[], calledAs: string): Promise<Launch | number> {
  if (given.includes(LAUNCHER))
    throw new BridgeError('BAD_CONFIG', "This hadoop is mrbridge's stand-in. Name the real one with --hadoop.");
  const invocation = parse(OTHER_NAMES.exec(basename(calledAs))?.[0] ?? 'hadoop', given);
  const { name, command, args } = invocation;
  const isLinked = !basename(calledAs).startsWith('mrbridge');
  if (/^(|-h|--?help)$/.test(command)) {
    const [program] = isLinked ? findCommands(name) : [];
    if (program) return { program, args: given, env: process.env };
    print(HELP);
    return command === '' ? 1 : 0;
  }
  const attached = usableClusterSettings(defaultHome());
  if (attached instanceof BridgeError) return unattachedLaunch(name, given, attached);
  const target = await chooseCluster(attached, name, invocation.conf);
  if (command === 'streaming') return streamingLaunch(target, args);
  if (command === 'jar' && isStreamingJar(args[0] ?? '')) return streamingLaunch(target, args.slice(1));
  // Who types mrbridge's own name may have forgotten the variable.
  if (target.otherCluster && calledAs === 'mrbridge')
    say(`${target.otherCluster} is read, which is not for the attached cluster.`);
  return launchOf(target, invocation);
}
