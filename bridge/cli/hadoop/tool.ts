import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { shellWord } from '../../base/shell.ts';
import { hadoopClient } from '../../config/hadoop.ts';
import type { Settings } from '../../config/schema.ts';
import type { Launch } from '../../hadoop/client/client.ts';
import { assertClusterAnswers } from '../../hadoop/reachability.ts';
import { say } from '../output/terminal.ts';

/** Where the script mrbridge-hadoop reads what to run. */
const SCRIPT_DESCRIPTOR = 3;
const INHERITED = { ...process.env };

/** Returns its exit status. */
export async function runOnTerminal(launch: Launch | number): Promise<number> {
  if (typeof launch === 'number') return launch;
  const tool = spawn(launch.program, launch.args, { stdio: 'inherit', env: launch.env });
  for (const name of ['SIGINT', 'SIGTERM'] as const) process.on(name, () => tool.kill(name));
  const [code, signal] = await once(tool, 'exit');
  return code ?? 128 + constants.signals[signal as NodeJS.Signals];
}

/** Has the script become it. Of the arguments that it was `given`, those that stay are passed on byte for byte. */
export function runInScript(launch: Launch | number, given: string[]): number {
  if (typeof launch === 'number') return launch;
  const { program, args, env } = launch;
  const variables = Object.keys({ ...INHERITED, ...env })
    .filter((name) => env[name] !== INHERITED[name])
    .map((name) => (env[name] === undefined ? `unset ${name}` : `export ${name}=${shellWord(env[name])}`));
  const replaced = given.findLastIndex((word, i) => word !== args[i + args.length - given.length]) + 1;
  const words = [program, ...args.slice(0, args.length - (given.length - replaced))].map(shellWord);
  writeFileSync(SCRIPT_DESCRIPTOR, [...variables, `shift ${replaced}`, `exec ${words.join(' ')} "$@"`].join('\n'));
  return 0;
}

/** A main class as a client of the cluster. `tuning` is as for hadoopClient. */
export async function toolLaunch(
  settings: Settings,
  mainClass: string,
  args: string[],
  needsCluster: boolean,
  tuning?: string[],
): Promise<Launch> {
  if (needsCluster && args.length > 0 && !['-help', '-fs'].includes(args[0])) await assertClusterAnswers(settings);
  return (await hadoopClient(settings, say, tuning))(mainClass, args);
}
