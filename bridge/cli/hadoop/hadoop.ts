import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { BridgeError } from '../../base/errors.ts';
import { MIB } from '../../base/units.ts';
import { LAUNCHER } from '../../hadoop/client/installation.ts';
import { print, say } from '../output/terminal.ts';
import { runCommand } from './commands.ts';
import { chooseCluster, type Target } from './conf.ts';
import { runHadoopTool } from './tool.ts';

const HELP = `Usage: mrbridge-hadoop [--config DIR] COMMAND, or mrbridge hadoop COMMAND

Stands in for hadoop, and for hdfs, mapred and yarn if it is linked under those names.
It acts on the cluster that --config or HADOOP_CONF_DIR names, and otherwise on the attached one.

  streaming ARGS   run Hadoop Streaming through the bridge
  jar JAR [ARGS]   the same for Streaming's jar, and for each job that any other submits
  fs ARGS          the file system shell
  job ARGS         Hadoop's job client
  dfs, queue, dfsadmin, fsck
                   Hadoop's own tools
  classpath        Hadoop's class path
  version          Hadoop's version

Anything else goes to the site's own command, if one is attached.

Example:
  mrbridge-hadoop jar hadoop-streaming.jar -input in -output out -mapper cat -reducer wc`;

const OWN_NAME = 'mrbridge';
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

/** Streaming, for the cluster that `hadoop` would send the job to. */
export async function runStreaming(args: string[], asHadoop: boolean, target?: Target): Promise<number> {
  const { OWN_FLAGS, streaming, wantsHelp } = await import('../job/streaming.ts');
  if (wantsHelp(args)) return streaming(args, asHadoop);
  const { settings, otherCluster } = target ?? (await chooseCluster('hadoop'));
  if (!otherCluster) return streaming(args, asHadoop);
  const flag = OWN_FLAGS.find((each) => args.includes(each));
  if (flag)
    throw new BridgeError('BAD_CONFIG', `${otherCluster} is not for the attached cluster. Leave out that, or ${flag}.`);
  sayStock(otherCluster);
  return runHadoopTool('org.apache.hadoop.streaming.HadoopStreaming', args, false, settings);
}

function sayStock(otherCluster: string | undefined): void {
  say(`Shuffle: stock${otherCluster ? ` (${otherCluster} is not for the attached cluster's MapReduce)` : ''}`);
}

/** `calledAs` is the path by which the stand-in was started. */
export async function hadoop(given: string[], calledAs = OWN_NAME): Promise<number> {
  if (given.includes(LAUNCHER))
    throw new BridgeError('BAD_CONFIG', "This hadoop is mrbridge's stand-in. Name the real one with --hadoop.");
  const words = [...given];
  const options: string[] = [];
  let conf: string | undefined;
  while (/^--(?!help$)/.test(words[0] ?? '')) {
    const option = words.splice(0, OPTIONS_WITH_VALUE.includes(words[0]) ? 2 : 1);
    if (option[0] === '--config') conf = option[1];
    else options.push(...option);
  }
  const [command, ...args] = words;
  if (command === undefined || /^(-h|--?help)$/.test(command)) {
    print(HELP);
    return command === undefined ? 1 : 0;
  }
  const name = OTHER_NAMES.exec(basename(calledAs))?.[0] ?? 'hadoop';
  const target = await chooseCluster(name, conf);
  const { settings, otherCluster } = target;
  const job = command === 'streaming' ? args : command === 'jar' && isStreamingJar(args[0] ?? '') && args.slice(1);
  if (job) return runStreaming(job, true, target);
  if (command === 'jar' && args.length > 0) {
    if (!otherCluster && settings.shuffle !== 'stock') return (await import('./jar.ts')).runJar(settings, args);
    sayStock(otherCluster);
  }
  // Who types mrbridge's own name may have forgotten the variable.
  if (otherCluster && calledAs === OWN_NAME) say(`${otherCluster} is read, which is not for the attached cluster.`);
  return runCommand(settings, { name, options, command, args, otherCluster: otherCluster !== undefined });
}
