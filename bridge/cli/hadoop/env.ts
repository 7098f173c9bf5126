import type { Command } from 'commander';
import { defaultHome } from '../../base/paths.ts';
import { loadClusterSettings } from '../../config/settings.ts';
import { print } from '../output/terminal.ts';
import { hookLines } from './hook-variables.ts';

export function addEnvCommand(program: Command): void {
  program
    .command('env')
    .description("print the lines that have the site's own hadoop, mapred and yarn use the bridge")
    .addHelpText('after', '\nExamples:\n  eval "$(mrbridge env)"\n  mrbridge env >>"$HADOOP_CONF_DIR/hadoop-env.sh"')
    .action(() => print(hookLines(loadClusterSettings(defaultHome())['hadoop.version'])));
}
