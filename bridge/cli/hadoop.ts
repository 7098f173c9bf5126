import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { BridgeError } from '../base/errors.ts';
import { defaultHome } from '../base/paths.ts';
import { MIB } from '../base/units.ts';
import { variableOf } from '../config/schema.ts';
import { loadClusterSettings } from '../config/settings.ts';
import { LAUNCHER } from '../hadoop/installation.ts';
import { runCommand } from './hadoop-commands.ts';
import { runHadoopTool } from './hadoop-tool.ts';
import { print, say } from './terminal.ts';

const HELP = `Usage: mrbridge-hadoop [--config DIR] COMMAND, or mrbridge hadoop COMMAND

Stands in for hadoop, and for hdfs, mapred and yarn if it is linked under those names.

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

/** Makes this process read another configuration directory. Returns whether that is of another cluster. */
async function useConf(directory: string): Promise<boolean> {
  if (!existsSync(directory))
    throw new BridgeError('BAD_CONFIG', `--config ${directory} does not exist. Check the path.`);
  const attached = loadClusterSettings(defaultHome())['hadoop.conf'];
  if (!existsSync(join(directory, 'core-site.xml'))) {
    say(`${directory} has no core-site.xml, so ${attached} is read instead.`);
    return false;
  }
  process.env[variableOf('hadoop.conf')] = directory;
  const { readClusterConf } = await import('../cluster/attach/conf-directory.ts');
  try {
    const [given, own] = [directory, attached].map((each) => readClusterConf(each));
    return given.master !== own.master || given.nameNode !== own.nameNode;
  } catch {
    // Such as one for local mode, or for Tez.
    return true;
  }
}

/** `calledAs` is the path by which the stand-in was started. */
export async function hadoop(given: string[], calledAs = 'hadoop'): Promise<number> {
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
  const elsewhere = conf !== undefined && (await useConf(resolve(conf)));
  const job = command === 'streaming' ? args : command === 'jar' && isStreamingJar(args[0] ?? '') && args.slice(1);
  if (job && !elsewhere) return (await import('./streaming.ts')).streaming(job, true);
  if (job) {
    say(`Shuffle: stock (${conf} is not for the attached cluster's MapReduce)`);
    return runHadoopTool('org.apache.hadoop.streaming.HadoopStreaming', job, false);
  }
  const name = OTHER_NAMES.exec(basename(calledAs))?.[0] ?? 'hadoop';
  const settings = loadClusterSettings(defaultHome());
  if (command === 'jar' && args.length > 0) {
    if (!elsewhere && settings.shuffle !== 'stock') return (await import('./hadoop-jar.ts')).runJar(settings, args);
    say(`Shuffle: stock${elsewhere ? ` (${conf} is not for the attached cluster's MapReduce)` : ''}`);
  }
  return runCommand(settings, { name, options, command, args, elsewhere });
}
