import { existsSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { packagePath } from '../bridge/base/paths.ts';
import { formatBytes } from '../bridge/base/units.ts';
import { wholeNumber } from '../bridge/cli/options.ts';
import { print, printJson, say } from '../bridge/cli/output/terminal.ts';
import { DEFAULT_VERSION } from '../bridge/hadoop/versions.ts';
import { profileOf } from '../bridge/toolchain/profiles.ts';
import { Driver } from '../test/harness/driver.ts';
import { benchBalance, benchControl, formatBalance, formatControl } from './control.ts';
import { benchHistory, formatHistory } from './history.ts';
import { javaWorkloads } from './java-workloads.ts';
import { benchMending, formatMending } from './mending.ts';
import { SCRIPT_WORKLOADS } from './script-workloads.ts';
import { benchSegments, formatSegments } from './segments.ts';
import { drawSpeed } from './speed/chart.ts';
import { PEER_CHOICES } from './speed/peers.ts';
import { formatSpeed } from './speed/report.ts';
import { SpeedBench } from './speed.ts';
import { benchTrackers, formatTrackers } from './trackers.ts';
import { WORKLOADS } from './workloads.ts';

const allWorkloads = (version: string) => [
  ...WORKLOADS,
  ...javaWorkloads(profileOf(version).family.knowsNewNames),
  ...(version.startsWith('3.') ? SCRIPT_WORKLOADS : []),
];
const PARTS = [
  ...allWorkloads('3.3.5').map(({ name }) => name),
  'segments',
  'control',
  'balance',
  'trackers',
  'mending',
  'history',
];
const list = (text: string): string[] => text.split(',').filter(Boolean);

const command = new Command('npm run bench --')
  .option('--only <names>', `some of ${PARTS.join(',')}`, (text, earlier: string[] = []) => [...earlier, ...list(text)])
  .option('--runs <n>', 'runs of each variant', wholeNumber(1, 99), 3)
  .option(
    '--modes <names>',
    "the bridge's shuffles to time; also clear (not encrypted), tuned as stock is, uber, and rerun after a broken reducer",
    list,
    ['auto', 'push', 'pull'],
  )
  .option(
    '--peers <names>',
    'some of stock,uber,tez,spark, or of default,tuned, or one such as tez-tuned; "" times the bridge alone',
    list,
    ['default', 'tuned'],
  )
  .option('--hadoop <version>', 'for the speed workloads', DEFAULT_VERSION)
  .option('--data <folder>', 'holds text/*.txt, lastfm/*.dat and logs/*', packagePath('..', 'shared', 'data'))
  .option('--chart <file>', 'draw the speed workloads as SVG')
  .option('--json', 'print every measurement as JSON')
  .parse();
const flags = command.opts<{
  only?: string[];
  runs: number;
  modes: string[];
  peers: string[];
  hadoop: string;
  data: string;
  chart?: string;
  json?: boolean;
}>();
const only = flags.only ?? PARTS;
for (const name of only)
  if (!PARTS.includes(name)) command.error(`There is no "${name}". Choose from ${PARTS.join(', ')}.`);
for (const name of flags.peers)
  if (!PEER_CHOICES.includes(name))
    command.error(`There is no peer "${name}". Choose from ${PEER_CHOICES.join(', ')}.`);

const data = resolve(flags.data);
const workloads = allWorkloads(flags.hadoop).filter(({ name, needs }) => {
  const hasData = needs === undefined || existsSync(join(data, needs));
  if (only.includes(name) && !hasData)
    say(`Skipping ${name}: ${join(data, needs)} is missing. See docs/performance.md.`);
  return only.includes(name) && hasData;
});
const options = { workloads, data, runs: flags.runs, modes: flags.modes, peers: flags.peers, version: flags.hadoop };

const machine = `${availableParallelism()} cores of ${cpus()[0].model}, ${formatBytes(totalmem())}, Node ${process.versions.node}`;
const report = flags.json ? say : print;

/** Each part has a cluster of its own, and is reported as soon as it is done. */
async function part<T>(
  wanted: boolean,
  run: (driver: Driver) => Promise<T>,
  format: (result: T) => string,
): Promise<T | undefined> {
  if (!wanted) return undefined;
  const result = await Driver.inScratchHome('bench', run);
  report(`\n${format(result)}\n`);
  return result;
}

report(machine);
const speed = await part(workloads.length > 0, (driver) => new SpeedBench(driver, options).run(), formatSpeed);
if (speed && flags.chart) writeFileSync(flags.chart, await drawSpeed(speed, flags.hadoop));
const segments = await part(
  only.includes('segments'),
  (driver) =>
    benchSegments(
      driver,
      flags.runs,
      flags.modes.filter((mode) => /^(auto|push|pull)$/.test(mode)),
    ),
  formatSegments,
);
const control = await part(only.includes('control'), (driver) => benchControl(driver, flags.runs), formatControl);
const balance = await part(only.includes('balance'), benchBalance, formatBalance);
const trackers = await part(only.includes('trackers'), benchTrackers, formatTrackers);
const mending = await part(
  only.includes('mending'),
  (driver) => benchMending(driver, flags.runs, flags.hadoop),
  formatMending,
);
const history = await part(only.includes('history'), benchHistory, formatHistory);
if (flags.json) printJson({ format: 2, machine, speed, segments, control, balance, trackers, mending, history });
