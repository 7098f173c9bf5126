import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { defaultHome } from '../../base/paths.ts';
import { hadoopClient } from '../../config/hadoop.ts';
import { loadClusterSettings } from '../../config/settings.ts';
import type { Launch } from '../../hadoop/client/client.ts';
import { assertClusterAnswers } from '../../hadoop/reachability.ts';
import { say } from '../output/terminal.ts';

/** Returns its exit status. */
export async function runOnTerminal({ program, args, env }: Launch): Promise<number> {
  const tool = spawn(program, args, { stdio: 'inherit', env });
  for (const name of ['SIGINT', 'SIGTERM'] as const) process.on(name, () => tool.kill(name));
  const [code, signal] = await once(tool, 'exit');
  return code ?? 128 + constants.signals[signal as NodeJS.Signals];
}

/** Runs a main class as a client of the cluster. */
export async function runHadoopTool(
  mainClass: string,
  args: string[],
  needsCluster = true,
  settings = loadClusterSettings(defaultHome()),
): Promise<number> {
  if (needsCluster && args.length > 0 && !['-help', '-fs'].includes(args[0])) await assertClusterAnswers(settings);
  return runOnTerminal(
    (await hadoopClient(settings, say, mainClass.endsWith('.RunJar') ? [] : undefined))(mainClass, args),
  );
}
