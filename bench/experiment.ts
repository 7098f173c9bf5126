import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { execa } from 'execa';
import { packagePath } from '../bridge/base/paths.ts';
import { print, say, table } from '../bridge/cli/output/terminal.ts';
import { similaritySteps } from '../jobs/artist-similarity/steps.ts';
import { Driver, SIMILARITY_PROGRAM, STOCK_STREAMING } from '../test/harness/driver.ts';
import { cpuDuring } from '../test/harness/meter.ts';
import { drawCharts, type Trial } from './experiment-charts.ts';
import { LOAD_MINUTES, type LoadPoint, recordLoad } from './support/load.ts';
import { countMasterCalls } from './support/master-calls.ts';

interface Setup {
  name: string;
  flags: string[];
  /** The only core that the broker may use. */
  brokerCore?: string;
  /** By variant. */
  commands: Record<string, string[]>;
}

function bridged(name: string, heapMb: number, brokerCore?: string): Setup {
  const commands = ['push', 'pull'].map((mode) => [
    `${mode}, ${name}`,
    ['streaming', '-D', `mrbridge.shuffle=${mode}`],
  ]);
  return { name, flags: ['--broker-heap', String(heapMb)], brokerCore, commands: Object.fromEntries(commands) };
}

/** Stock Hadoop makes no use of the broker, so it runs once. */
const SETUPS: Setup[] = [
  { name: 'stock', flags: ['--stock'], commands: { stock: STOCK_STREAMING } },
  bridged('small broker', 128, '0'),
  bridged('large broker', 2048),
];

const command = new Command('npm run experiment --')
  .option('--data <folder>', 'holds lastfm/*.dat', packagePath('..', 'shared', 'data'))
  .option('--out <folder>', 'for experiment.json and experiment.svg', 'results')
  .parse();
const flags = command.opts<{ data: string; out: string }>();
const [listening, artists] = ['user_artists.dat', 'artists.dat'].map((name) => resolve(flags.data, 'lastfm', name));
for (const file of [listening, artists])
  if (!existsSync(file)) command.error(`${file} is missing. docs/sample-jobs.md says where to get it.`);

async function runTrial(driver: Driver, variant: string, streaming: string[]): Promise<Trial> {
  say(`Running the similarity job: ${variant}`);
  await driver.hdfs.remove('/work');
  const paths = {
    program: SIMILARITY_PROGRAM,
    listening: '/listening',
    artists,
    work: '/work',
    output: '/work/output',
  };
  const job = async (): Promise<void> => {
    for (const { args } of similaritySteps(paths)) await driver.must([...streaming, ...args]);
  };
  const pids = ['kafka-1', 'jobtracker'].map((name) => driver.service(name).pid);
  let load: LoadPoint[] = [];
  let cpu: number[] = [];
  const { tracker, client } = await countMasterCalls(driver, async () => {
    cpu = await cpuDuring(pids, async () => {
      load = await recordLoad(job);
    });
  });
  const seconds = load[load.length - 1].second;
  return {
    variant,
    seconds,
    brokerCpuSeconds: cpu[0],
    jobTrackerCpuSeconds: cpu[1],
    masterCalls: tracker + client,
    load,
  };
}

const trials: Trial[] = [];
await Driver.inScratchHome('experiment', async (driver) => {
  const digests = new Set<string>();
  for (const setup of SETUPS) {
    await driver.restartWarm('--workers', '2', ...setup.flags);
    if (trials.length === 0) await driver.must(['fs', '-put', listening, '/listening']);
    if (setup.brokerCore) await execa('taskset', ['-apc', setup.brokerCore, String(driver.service('kafka-1').pid)]);
    for (const [variant, streaming] of Object.entries(setup.commands)) {
      trials.push(await runTrial(driver, variant, streaming));
      if (digests.add(await driver.digest('/work/output')).size > 1)
        throw new Error(`the output of ${variant} differs`);
    }
  }
});

mkdirSync(flags.out, { recursive: true });
writeFileSync(join(flags.out, 'experiment.json'), JSON.stringify({ format: 1, trials }));
writeFileSync(join(flags.out, 'experiment.svg'), await drawCharts(trials));
const rows = trials.map(({ variant, seconds, masterCalls, jobTrackerCpuSeconds, brokerCpuSeconds, load }) => [
  ...[variant, seconds.toFixed(1), masterCalls, jobTrackerCpuSeconds.toFixed(1), brokerCpuSeconds.toFixed(1)],
  ...load[load.length - 1].fromIdle.map((average) => average.toFixed(2)),
]);
const loads = LOAD_MINUTES.map((minutes) => `LOAD ${minutes}`);
print(table([['VARIANT', 'S', 'CALLS', 'JOBTRACKER CPU S', 'BROKER CPU S', ...loads], ...rows]));
say(`The charts are in ${join(flags.out, 'experiment.svg')}.`);
