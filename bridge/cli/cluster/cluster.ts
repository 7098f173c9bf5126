import type { Command } from 'commander';
import { defaultHome } from '../../base/paths.ts';
import { formatSeconds } from '../../base/units.ts';
import { LocalCluster, type ServiceStatus } from '../../cluster/local/cluster.ts';
import { MAX_BROKERS, MAX_WORKERS } from '../../cluster/local/layout.ts';
import { loadClusterSettings } from '../../config/settings.ts';
import { DaemonClient } from '../../daemon-client/daemon-client.ts';
import { TESTED_VERSIONS } from '../../hadoop/versions.ts';
import { type JsonOption, property, wholeNumber } from '../options.ts';
import { interruption, print, printJson, say, table } from '../output/terminal.ts';

interface UpFlags {
  workers?: number;
  brokers?: number;
  brokerHeap?: number;
  hadoop?: string;
  stock?: boolean;
  set?: Record<string, string>;
}

function statusTable(services: ServiceStatus[], dashboard?: string): string {
  const rows = services.map(({ name, pid, address, web }) => [
    name,
    pid ?? 'down',
    address,
    (name === 'daemon' && dashboard) || (web ?? ''),
  ]);
  return table([['SERVICE', 'PID', 'ADDRESS', 'WEB'], ...rows]);
}

async function up({ hadoop, brokerHeap, set, ...flags }: UpFlags): Promise<void> {
  const started = performance.now();
  const cluster = new LocalCluster(defaultHome());
  const options = { ...flags, version: hadoop, brokerHeapMb: brokerHeap, properties: set };
  await cluster.up(
    Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)),
    say,
    interruption(),
  );
  print(statusTable(cluster.status()));
  // What this command prints often ends up in a log, which is no place for a token.
  if (!flags.stock) say('"mrbridge cluster status" prints an address that opens the dashboard with your jobs\' data.');
  say(`The cluster is up (${formatSeconds(performance.now() - started)}).`);
}

async function status({ json }: JsonOption): Promise<void> {
  const cluster = new LocalCluster(defaultHome());
  const [all, stopped] = [cluster.status(), cluster.stopped()];
  const services = all.filter(({ pid }) => pid !== null);
  if (json) printJson({ services, stopped });
  else if (services.length === 0) print('The cluster is not running. Start it with "mrbridge cluster up".');
  else {
    const dashboard = await new DaemonClient(loadClusterSettings(defaultHome())).dashboard();
    print(statusTable(all, dashboard));
    if (stopped.length > 0) print('Run "mrbridge cluster up" to restart what is down.');
  }
}

export function addClusterCommands(program: Command): void {
  const cluster = program.command('cluster').description('run a real Hadoop cluster and Kafka on this machine');
  cluster
    .command('up')
    .description('start the cluster, or whatever part of it has died')
    .option('--workers <n>', 'DataNodes and TaskTrackers (default: as last time, or 1)', wholeNumber(1, MAX_WORKERS))
    .option(
      '--hadoop <version>',
      `any release that Maven serves, such as ${TESTED_VERSIONS.join(', ')} (default: as last time, or 1.2.1)`,
    )
    .option('--brokers <n>', 'Kafka brokers (default: 1)', wholeNumber(1, MAX_BROKERS))
    .option('--broker-heap <mb>', 'heap of each broker (default: 512)', wholeNumber(64, 65_536))
    .option('--stock', 'leave out the relays, the scheduler plugin and the daemon')
    .option('--set <name=value>', 'a Hadoop property for this start; may be repeated', property)
    .addHelpText('after', '\nExample:\n  mrbridge cluster up --workers 2 --set mapred.tasktracker.map.tasks.maximum=4')
    .action(up);
  cluster
    .command('down')
    .description('stop the cluster; HDFS keeps its files')
    .action(async () => {
      await new LocalCluster(defaultHome()).down();
      say('The cluster is down.');
    });
  cluster.command('status').description('list the services').option('--json', 'print JSON').action(status);
}
