// The sort workload on three workers and three brokers, whose links are slower than their cores.

import { join } from 'node:path';
import { Command, Option } from 'commander';
import { execa } from 'execa';
import { wholeNumber } from '../bridge/cli/options.ts';
import { print, say, table } from '../bridge/cli/output/terminal.ts';
import { KAFKA_JARS } from '../bridge/cluster/kafka.ts';
import { DEFAULT_VERSION } from '../bridge/hadoop/versions.ts';
import { fetchJars } from '../bridge/toolchain/maven.ts';
import { profileOf } from '../bridge/toolchain/profiles.ts';
import { prepareToolkit } from '../bridge/toolchain/toolkit.ts';
import { Driver, STOCK_STREAMING } from '../test/harness/driver.ts';
import { sortRecords, writeChunks } from '../test/harness/inputs.ts';
import { measure, median } from '../test/harness/meter.ts';
import { tunedProperties } from './speed/tuning.ts';
import { Network } from './support/network.ts';
import { NetworkCluster } from './support/network-cluster.ts';

interface Run {
  seconds: number;
  cpuSeconds: number;
  sentBytes: number;
}

const flags = new Command('npm run bench:network --')
  .option('--runs <n>', 'runs of each variant', wholeNumber(1, 99), 3)
  .option('--megabits <n>', "each link's rate", wholeNumber(1, 100_000), 50)
  .option('--modes <names>', "the bridge's shuffles to time", (text) => text.split(','), ['auto', 'push', 'pull'])
  .addOption(new Option('--inside').hideHelp())
  .parse()
  .opts<{ runs: number; megabits: number; modes: string[]; inside?: boolean }>();

const toolkit = await prepareToolkit(profileOf(DEFAULT_VERSION), say);
const kafkaJars = await fetchJars(KAFKA_JARS, say);

function stockVariants(driver: Driver): Record<string, string[]> {
  const tuned = tunedProperties(driver);
  return { 'stock tuned': tuned, 'stock tuned, compressed': [...tuned, 'mapred.compress.map.output=true'] };
}

async function startCluster(driver: Driver, network: Network): Promise<NetworkCluster> {
  const hosts = [];
  for (const role of ['worker', 'broker']) for (const n of [1, 2, 3]) hosts.push(await network.add(`${role}${n}`));
  const [workers, brokers] = [hosts.slice(0, 3), hosts.slice(3)];
  const cluster = new NetworkCluster({ home: driver.home, toolkit, kafkaJars, workers, brokers });
  await cluster.startStorage();
  const records = join(driver.home, 'records');
  await writeChunks(records, sortRecords(5_000_000));
  // Every map finds its input on its own worker, as most do in a large cluster.
  await driver.must(['fs', '-D', 'dfs.replication=3', '-put', records, '/records']);
  return cluster;
}

async function bench(driver: Driver): Promise<Map<string, Run[]>> {
  const network = await Network.open();
  const cluster = await startCluster(driver, network);
  await network.limit(flags.megabits);
  const runs = new Map<string, Run[]>();
  const digests = new Set<string>();
  const time = async (variant: string, command: string[], properties: string[]): Promise<void> => {
    const job = [
      '-input',
      '/records',
      '-output',
      '/sorted',
      '-mapper',
      'cat',
      '-reducer',
      'cat',
      '-numReduceTasks',
      '3',
    ];
    const before = await network.sentBytes();
    const { seconds, cpuSeconds } = await measure(driver.home, async () => {
      const { stderr } = await driver.must([...command, ...properties.flatMap((each) => ['-D', each]), ...job]);
      if (/Shuffle: stock/.test(stderr)) throw new Error(`it fell back:\n${stderr}`);
    });
    const sentBytes = (await network.sentBytes()) - before;
    runs.set(variant, [...(runs.get(variant) ?? []), { seconds, cpuSeconds, sentBytes }]);
    say(`  ${variant}: ${seconds.toFixed(1)} s, ${(sentBytes / 1e6).toFixed(0)} MB`);
    await network.limit(100_000);
    if (digests.add(await driver.digest('/sorted')).size > 1) throw new Error(`the output of ${variant} differs`);
    await network.limit(flags.megabits);
    await driver.hdfs.remove('/sorted');
  };

  for (const relayed of [false, true]) {
    const stop = await cluster.startMapReduce(relayed);
    await driver.warm();
    const variants = Object.entries(stockVariants(driver));
    for (let round = 0; round < flags.runs; round++) {
      if (relayed) for (const mode of flags.modes) await time(mode, ['streaming'], [`mrbridge.shuffle=${mode}`]);
      else {
        for (const [variant, properties] of variants) await time(variant, STOCK_STREAMING, properties);
        // The first round finds the better settings, and the others repeat those.
        variants.sort(([a], [b]) => Number(runs.get(a)?.[0].seconds) - Number(runs.get(b)?.[0].seconds)).splice(1);
      }
    }
    await stop();
  }
  return runs;
}

function format(results: Map<string, Run[]>): string {
  const of = (runs: Run[], field: keyof Run): number => median(runs.map((run) => run[field]));
  const stock = Math.min(
    ...[...results].flatMap(([name, runs]) => (name.startsWith('stock') ? of(runs, 'seconds') : [])),
  );
  const rows = [...results].map(([variant, runs]) => [
    ...[variant, runs.length, of(runs, 'seconds').toFixed(1), of(runs, 'cpuSeconds').toFixed(1)],
    ...[(of(runs, 'sentBytes') / 1e6).toFixed(0), `${(stock / of(runs, 'seconds')).toFixed(2)}x`],
  ]);
  return table([[`SORT AT ${flags.megabits} MBIT/S`, 'RUNS', 'MEDIAN S', 'CPU S', 'MB SENT', 'SPEED'], ...rows]);
}

if (flags.inside) print(format(await Driver.inScratchHome('network', bench)));
else {
  // It needs no root, changes nothing of the machine's network, and all that it starts ends with it.
  const namespaces = ['--user', '--map-root-user', '--net', '--pid', '--fork', '--kill-child', '--mount-proc'];
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1), '--inside'];
  const inside = execa('unshare', [...namespaces, 'bash', '-c', '"$@"; exit $?', 'init', ...again], {
    stdio: 'inherit',
    reject: false,
  });
  process.exitCode = (await inside).exitCode ?? 1;
}
