import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { BridgeError } from '../base/errors.ts';
import { packagePath } from '../base/paths.ts';
import { say } from './output/terminal.ts';

function writeExamples(folder: string): void {
  const samples = packagePath('dist', 'jobs');
  const names = readdirSync(samples);
  const taken = names.find((name) => existsSync(join(folder, name)));
  if (taken)
    throw new BridgeError(
      'REFUSED',
      `${join(folder, taken)} exists already, so nothing was written. Name another folder.`,
    );
  cpSync(samples, folder, { recursive: true });
  say(`Wrote the sample jobs to ${folder}. Start with ${join(folder, 'README.md')}.`);
}

export function addExamplesCommand(program: Command): void {
  program
    .command('examples')
    .description('write out the sample jobs, to run or to copy from')
    .argument('<dir>', 'the folder to write them to')
    .addHelpText('after', '\nExample:\n  mrbridge examples samples && sh samples/visits/run.sh')
    .action(writeExamples);
}
