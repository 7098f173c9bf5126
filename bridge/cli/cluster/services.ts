import { realpathSync } from 'node:fs';
import type { Command } from 'commander';
import { systemClock } from '../../base/clock.ts';
import { BridgeError } from '../../base/errors.ts';
import { defaultHome } from '../../base/paths.ts';
import { daemonService } from '../../cluster/control-plane.ts';
import { LocalCluster } from '../../cluster/local/cluster.ts';
import { Processes } from '../../cluster/processes.ts';
import { startService } from '../../cluster/service.ts';
import { readClusterFile } from '../../config/cluster-file.ts';
import { connectMaster, useDaemonKeytab } from '../../config/hadoop.ts';
import type { Settings } from '../../config/schema.ts';
import { loadClusterSettings } from '../../config/settings.ts';
import { DaemonClient, TRUST_THE_DAEMON } from '../../daemon-client/daemon-client.ts';
import type { Overview } from '../../history/views.ts';
import type { JsonOption } from '../options.ts';
import { interruption, print, printJson, say } from '../output/terminal.ts';

/** As for a system service. */
const NOT_RUNNING = 3;

/** Undefined unless this cluster's daemon answers. */
async function fetchOverview(settings: Settings): Promise<Overview | undefined> {
  const overview = await new DaemonClient(settings).overview();
  return overview?.cluster === settings['cluster.id'] ? overview : undefined;
}

function context(): { home: string; settings: Settings; processes: Processes } {
  const settings = loadClusterSettings(defaultHome());
  const home = realpathSync(defaultHome());
  return { home, settings, processes: new Processes(home) };
}

async function start(): Promise<void> {
  const { home, settings, processes } = context();
  const running = processes.pidOf('daemon') !== undefined || (await fetchOverview(settings)) !== undefined;
  if (!running) {
    await startService(processes, daemonService(home, []), interruption()).catch(async (error) => {
      await processes.stop('daemon');
      throw error;
    });
  }
  say(`The daemon is ${running ? 'already running' : 'up'}: http://${settings['daemon.address']}/`);
}

async function stop(): Promise<void> {
  const { settings, processes } = context();
  await processes.stop('daemon');
  if (await fetchOverview(settings)) {
    throw new BridgeError(
      'REFUSED',
      'The daemon was not started by "mrbridge daemon start". Stop it where it was started.',
    );
  }
  say('The daemon is down.');
}

async function status({ json }: JsonOption): Promise<void> {
  const { settings, processes } = context();
  const overview = await fetchOverview(settings);
  const dashboard = overview && (await new DaemonClient(settings).dashboard());
  if (overview && !dashboard) say(`The daemon cannot be verified, so jobs tell it nothing. ${TRUST_THE_DAEMON}`);
  const pid = processes.pidOf('daemon') ?? null;
  const running = overview !== undefined || pid !== null;
  const { ready = false, pluginConnected = false, jobSessions = 0, nodes = [] } = overview ?? {};
  const web = `http://${settings['daemon.address']}/`;
  if (json)
    printJson({ running, ready, pid, web, dashboard, pluginConnected, relays: nodes.length, jobs: jobSessions });
  else if (!running) print('The daemon is not running.');
  else if (!ready)
    print(
      `The daemon is running, but ${overview ? 'cannot reach Kafka' : 'does not answer'}. See ${processes.logOf('daemon')}`,
    );
  else
    print(
      `The daemon is ready at ${web}: ${nodes.length} relays, ${jobSessions} running jobs, plugin ${pluginConnected ? 'connected' : 'absent'}.`,
    );
  if (dashboard && !json) print(`Your dashboard: ${dashboard}`);
  process.exitCode = ready ? 0 : running ? 1 : NOT_RUNNING;
}

async function sweepOnce(): Promise<void> {
  const { settings } = context();
  const { Sweeper } = await import('../../daemon/sweep.ts');
  const { ShuffleStorage } = await import('../../shuffle/lifetime/storage.ts');
  const { Cleaner } = await import('../../shuffle/lifetime/cleaner.ts');
  useDaemonKeytab(settings);
  const storage = new ShuffleStorage(settings);
  const sweeper = new Sweeper({ storage, cleaner: new Cleaner(storage, connectMaster(settings)), clock: systemClock });
  const { removed, faults } = await sweeper.sweep().finally(() => storage.close());
  say(`Removed what ${removed.length} ended jobs had left behind.`);
  if (faults.length > 0) throw new BridgeError('UNREACHABLE', [...new Set(faults)].join('\n'));
}

export function addServiceCommands(program: Command): void {
  const daemon = program.command('daemon').description('the broker side of the master: sessions, journal, dashboard');
  daemon.command('start').description('start it in the background').action(start);
  daemon.command('stop').description('stop it; running jobs go on').action(stop);
  daemon
    .command('status')
    .description('exit 0 if it is ready, 1 if it is unwell, 3 if it is not running')
    .option('--json', 'print JSON')
    .action(status);
  daemon
    .command('sweep')
    .description('remove what ended jobs have left, as a running daemon does every minute')
    .action(sweepOnce);
  daemon
    .command('run')
    .description('run it in the foreground, with JSON logs on stdout')
    .action(async () => {
      const { home, settings } = context();
      const { runDaemon } = await import('../../daemon/daemon.ts');
      const { createLogger } = await import('../../base/logger.ts');
      const cluster = readClusterFile(home)?.local && new LocalCluster(home);
      const stopped = (): string[] => cluster?.stopped().filter((name) => name !== 'daemon') ?? [];
      await runDaemon(home, settings, createLogger('daemon'), interruption(), stopped);
    });
  daemon.addHelpText('after', '\nExample:\n  mrbridge daemon status || mrbridge daemon start');

  program
    .command('relay')
    .description('the broker side of a worker')
    .command('run')
    .description('run it in the foreground; a supervisor must restart it if it ends')
    .addHelpText('after', '\nExample:\n  MRBRIDGE_RELAY_ADDRESS=127.0.0.1:8472 mrbridge relay run')
    .action(async () => {
      const { runRelay } = await import('../../relay/relay.ts');
      const { createLogger } = await import('../../base/logger.ts');
      await runRelay(context().settings, createLogger('relay'), interruption());
    });
}
