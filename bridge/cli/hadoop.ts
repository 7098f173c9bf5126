import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { BridgeError } from '../base/errors.ts';
import { MIB } from '../base/units.ts';
import { runHadoopTool } from './hadoop-tool.ts';
import { print } from './terminal.ts';

const HELP = `Usage: mrbridge-hadoop COMMAND, or mrbridge hadoop COMMAND

Stands in for the hadoop program.

  jar JAR [ARGS]   run Hadoop Streaming through the bridge, or any other jar on Hadoop
  fs ARGS          the file system shell
  job ARGS         Hadoop's job client
  version          the cluster's Hadoop version

Example:
  mrbridge-hadoop jar hadoop-streaming.jar -input in -output out -mapper cat -reducer wc`;

const FS_SHELL = 'org.apache.hadoop.fs.FsShell';
const TOOLS = new Map([
  ['fs', FS_SHELL],
  ['dfs', FS_SHELL],
  ['job', 'org.apache.hadoop.mapred.JobClient'],
  ['queue', 'org.apache.hadoop.mapred.JobQueueClient'],
  ['dfsadmin', 'org.apache.hadoop.hdfs.tools.DFSAdmin'],
  ['fsck', 'org.apache.hadoop.hdfs.tools.DFSck'],
]);

/**
 * Scripts name the jar where their old cluster kept it, so it need not exist. If it does, and is no empty placeholder,
 * it must really hold Streaming: a user's own streaming-stats.jar is not ours to take.
 */
function isStreamingJar(jar: string): boolean {
  if (!/streaming/i.test(basename(jar))) return false;
  if (!existsSync(jar) || /hadoop.*streaming/i.test(basename(jar)) || statSync(jar).size === 0) return true;
  return statSync(jar).size < 16 * MIB && readFileSync(jar).includes('org/apache/hadoop/streaming/StreamJob.class');
}

export async function hadoop([command, ...args]: string[]): Promise<number> {
  if (command === undefined || /^(-h|--?help)$/.test(command)) {
    print(HELP);
    return command === undefined ? 1 : 0;
  }
  if (command === 'version') return runHadoopTool('org.apache.hadoop.util.VersionInfo', args, false);
  if (command === 'jar' && isStreamingJar(args[0] ?? ''))
    return (await import('./streaming.ts')).streaming(args.slice(1), true);
  if (command === 'jar') return runHadoopTool('org.apache.hadoop.util.RunJar', args);
  const mainClass = TOOLS.get(command) ?? (command.includes('.') ? command : undefined);
  if (mainClass) return runHadoopTool(mainClass, args);
  throw new BridgeError(
    'UNSUPPORTED',
    `There is no hadoop command "${command}" here. Use jar, version, ${[...TOOLS.keys()].join(', ')} or a class name.`,
  );
}
