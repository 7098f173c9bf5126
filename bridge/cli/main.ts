import { BridgeError, hasCode } from '../base/errors.ts';
import { say } from './output/terminal.ts';

/** The commands that take Hadoop's arguments get them untouched, and load nothing that they do not need. */
async function dispatch(args: string[]): Promise<number> {
  const isHelpForOne = args[0] === 'help' && /^(streaming|try|fs|hadoop)$/.test(args[1]);
  const [command, ...rest] = isHelpForOne ? [args[1], '--help'] : args;
  if (command === 'try') return (await import('./job/try.ts')).tryCommand(rest);
  if (command === 'job' && rest[0] === 'rerun') return (await import('./job/rerun.ts')).rerun(rest.slice(1));
  if (command === 'job' && rest.join(' ') === 'help rerun') return dispatch(['job', 'rerun', '--help']);
  if (command === 'streaming') return (await import('./hadoop/hadoop.ts')).runStreaming(rest, false);
  if (command === 'hadoop') return (await import('./hadoop/hadoop.ts')).hadoop(rest, process.argv[1]);
  if (command === 'fs')
    return (await import('./hadoop/hadoop.ts')).hadoop(['fs', ...(rest[0] === '--help' ? ['-help'] : rest)]);
  return (await import('./program.ts')).runProgram(args);
}

export async function main(args: string[]): Promise<void> {
  // A reader such as head may leave early.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error) => {
      if (!hasCode(error, 'EPIPE')) throw error;
    });
  }
  try {
    process.exitCode = await dispatch(args);
  } catch (error) {
    const expected = error instanceof BridgeError || (error instanceof Error && 'syscall' in error);
    say(`mrbridge: ${expected ? error.message : error instanceof Error ? error.stack : `stopped by ${error}`}`);
    process.exitCode = 1;
  }
}
