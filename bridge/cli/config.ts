import type { Command } from 'commander';
import { defaultHome } from '../base/paths.ts';
import { settingsInForce } from '../config/settings.ts';
import type { JsonOption } from './options.ts';
import { print, printJson, table } from './output/terminal.ts';

export function addConfigCommand(program: Command): void {
  program
    .command('config')
    .description('show the settings in force, and where each came from')
    .option('--json', 'print JSON')
    .addHelpText('after', '\nExample:\n  MRBRIDGE_SHUFFLE=pull mrbridge config')
    .action(({ json }: JsonOption) => {
      const settings = settingsInForce(defaultHome());
      if (json) printJson(settings);
      else
        print(
          table([['SETTING', 'VALUE', 'FROM'], ...settings.map(({ name, value, source }) => [name, value, source])]),
        );
    });
}
