// For the commands that take Streaming's arguments, which Commander does not parse.

import { print } from '../output/terminal.ts';

export function wantsHelp(args: string[]): boolean {
  return args.length === 0 || args[0] === '--help' || args[0] === '-h';
}

/** Returns the exit status, which is a failure where nothing was asked for. */
export function printHelp(help: string, args: string[]): number {
  print(help);
  return args.length === 0 ? 1 : 0;
}
