import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { packagePath } from '../base/paths.ts';
import { addAttachCommands } from './cluster/attach.ts';
import { addClusterCommands } from './cluster/cluster.ts';
import { addServiceCommands } from './cluster/services.ts';
import { addConfigCommand } from './config.ts';
import { addExamplesCommand } from './examples.ts';
import { addEnvCommand } from './hadoop/env.ts';
import { addJobCommands } from './job/commands.ts';

export async function runProgram(args: string[]): Promise<number> {
  const { version, description } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
  const program = new Command('mrbridge').description(description).version(version).showSuggestionAfterError();
  // These five are only listed here; main.ts runs them.
  program.command('streaming').argument('[args...]').description("run a Hadoop Streaming job, with Hadoop's arguments");
  program
    .command('try')
    .argument('[args...]')
    .description('try a job on the first lines of its input, on this machine');
  program
    .command('compare')
    .argument('[args...]')
    .description('run a job on the bridge and on stock, and compare their times and outputs');
  program.command('fs').argument('[args...]').description('work with files in HDFS, as "hadoop fs" does');
  program.command('hadoop').argument('[args...]').description('stand in for the hadoop program');
  addClusterCommands(program);
  addJobCommands(program);
  addServiceCommands(program);
  addAttachCommands(program);
  addConfigCommand(program);
  addEnvCommand(program);
  addExamplesCommand(program);
  program.addHelpText(
    'after',
    `
Examples:
  mrbridge cluster up
  mrbridge fs -put books.txt books.txt
  mrbridge streaming -input books.txt -output counts -mapper 'tr -cs A-Za-z \\n' -reducer 'uniq -c'
  mrbridge fs -cat 'counts/part-*'

State is kept under MRBRIDGE_HOME, by default ~/.mrbridge.`,
  );
  await program.parseAsync(args, { from: 'user' });
  return Number(process.exitCode ?? 0);
}
