import { BridgeError, hasCode } from '../base/errors.ts';
import { say } from './output/terminal.ts';

/** `launch` is how the script mrbridge-hadoop asks, with its own path first. */
async function standIn(command: string, args: string[]): Promise<number> {
  const { hadoop } = await import('./hadoop/hadoop.ts');
  const { runInScript, runOnTerminal } = await import('./hadoop/tool.ts');
  if (command === 'launch') return runInScript(await hadoop(args.slice(1), args[0]), args.slice(1));
  if (command === 'hadoop') return runOnTerminal(await hadoop(args, process.argv[1]));
  return runOnTerminal(await hadoop(['fs', ...(args[0] === '--help' ? ['-help'] : args)], 'mrbridge'));
}

/** The commands that take Hadoop's arguments get them untouched, and load nothing that they do not need. */
async function dispatch(args: string[]): Promise<number> {
  const isHelpForOne = args[0] === 'help' && /^(streaming|try|compare|fs|hadoop)$/.test(args[1]);
  const [command, ...rest] = isHelpForOne ? [args[1], '--help'] : args;
  if (command === 'try') return (await import('./job/try.ts')).tryCommand(rest);
  if (command === 'compare') return (await import('./job/compare.ts')).compareCommand(rest);
  if (command === 'job' && rest[0] === 'rerun') return (await import('./job/rerun.ts')).rerun(rest.slice(1));
  if (command === 'job' && rest.join(' ') === 'help rerun') return dispatch(['job', 'rerun', '--help']);
  if (command === 'streaming' || command === 'hadoop-streaming')
    return (await import('./job/streaming.ts')).streaming(rest, command !== 'streaming');
  if (['hadoop', 'fs', 'launch'].includes(command)) return standIn(command, rest);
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
