import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { formatBytes } from '../bridge/base/units.ts';
import { say, table } from '../bridge/cli/output/terminal.ts';
import { readSiteFiles } from '../bridge/hadoop/conf/site-xml.ts';
import { KEEPING } from '../test/harness/broken-job.ts';
import { type Driver, type Outcome, STOCK_STREAMING } from '../test/harness/driver.ts';
import { examplesJar } from '../test/harness/java-job.ts';
import { anonymousBytes, type Measurement, measure, median } from '../test/harness/meter.ts';
import { fetchTez, runOnTez } from './support/tez.ts';
import { type Workload, writeScripts } from './workloads.ts';

export interface SpeedOptions {
  workloads: Workload[];
  data: string;
  runs: number;
  /** The bridge's modes to time; the first is the one that is held against stock. */
  modes: string[];
  version: string;
}

export interface SpeedResult {
  workload: string;
  floorSeconds?: number;
  /** By variant: each peer, and each of the bridge's modes. */
  runs: Record<string, Measurement[]>;
  /** The fastest peer. */
  betterStock: string;
  ratio: number;
}

/** What a good administrator would set. The daemons' own tuning is in hadoop-conf, and serves both sides. */
const TUNED = [
  ...['mapred.job.reuse.jvm.num.tasks=-1', 'io.sort.mb=400', 'io.sort.record.percent=0.5'],
  ...['mapred.map.tasks.speculative.execution=false', 'mapred.reduce.tasks.speculative.execution=false'],
];
const UBER = ['mapreduce.job.ubertask.enable=true', 'mapreduce.job.ubertask.maxreduces=2'];

export function tunedProperties(driver: Driver): string[] {
  const site = readSiteFiles([join(driver.settings['hadoop.conf'], 'mapred-site.xml')]);
  return [...TUNED, `mapred.child.java.opts=${site['mapred.child.java.opts'] ?? ''} -Xmx1g`];
}

function medianOf(runs: Measurement[], field: keyof Measurement): number {
  return median(runs.map((run) => run[field]));
}

/** Times whole client commands, on a stock cluster and a bridged one in turn, and checks that all outputs are the same. */
export class SpeedBench {
  readonly #driver: Driver;
  readonly #options: SpeedOptions;
  readonly #folder: string;
  readonly #idleBytes = anonymousBytes();
  readonly #digests = new Map<string, string>();
  readonly #runs = new Map<string, Record<string, Measurement[]>>();

  constructor(driver: Driver, options: SpeedOptions) {
    this.#driver = driver;
    this.#options = options;
    this.#folder = join(driver.home, 'bench');
  }

  async run(): Promise<SpeedResult[]> {
    const { workloads, runs, modes } = this.#options;
    const floors = await this.#prepare();
    for (let round = 0; round < runs; round++) {
      await this.#driver.restartWarm('--stock');
      // The first round finds out which peer is the fastest on each workload; the others repeat that one.
      for (const workload of workloads) {
        for (const variant of round === 0 ? this.#peers(workload) : [this.#betterStock(workload)])
          await this.#time(workload, variant);
      }
      await this.#driver.restartWarm();
      // Whichever mode goes first meets the coldest daemons, so they take turns.
      const inTurn = modes.map((_, i) => modes[(i + round) % modes.length]);
      for (const workload of workloads) {
        const uber = this.#peers(workload).includes('stock uber') ? ['uber'] : [];
        for (const mode of [...inTurn, ...uber]) await this.#time(workload, mode);
      }
    }
    return workloads.map((workload, i) => {
      const measured = this.#runs.get(workload.name) ?? {};
      const betterStock = this.#betterStock(workload);
      const ratio = medianOf(measured[betterStock], 'seconds') / medianOf(measured[modes[0]], 'seconds');
      return { workload: workload.name, floorSeconds: floors[i], runs: measured, betterStock, ratio };
    });
  }

  async #prepare(): Promise<(number | undefined)[]> {
    const floors: (number | undefined)[] = [];
    writeScripts(this.#folder);
    if (this.#options.workloads.some((workload) => this.#peers(workload).includes('tez default'))) await fetchTez();
    for (const { name, prepare, floor } of this.#options.workloads) {
      say(`Preparing ${name}`);
      mkdirSync(join(this.#folder, name));
      await prepare(join(this.#folder, name), this.#options.data);
      const shell = execa({ cwd: this.#folder, env: { LC_ALL: 'C' }, stdio: 'ignore' });
      const pipeline = `set -o pipefail; cat ${name}/* | ${floor}`;
      floors.push(
        floor ? (await measure(this.#driver.home, () => shell('bash', ['-c', pipeline]))).seconds : undefined,
      );
    }
    await this.#driver.up('--stock', '--workers', '1', '--hadoop', this.#options.version);
    await this.#driver.must(['fs', '-put', this.#folder, '/bench']);
    for (const { name, generate } of this.#options.workloads) {
      if (!generate) continue;
      await this.#driver.hdfs.remove(`/bench/${name}`);
      await this.#driver.must([
        'hadoop',
        'jar',
        await examplesJar(this.#options.version),
        ...generate(`/bench/${name}`),
      ]);
    }
    return floors;
  }

  #peers({ name, isJava }: Workload): string[] {
    const stock = ['stock default', 'stock tuned'];
    if (isJava || !this.#options.version.startsWith('3.')) return stock;
    return [...stock, 'tez default', 'tez tuned', ...(name === 'tiny' ? ['stock uber'] : [])];
  }

  #betterStock(workload: Workload): string {
    const first = (variant: string): number => this.#runs.get(workload.name)?.[variant][0].seconds ?? 0;
    return this.#peers(workload).sort((a, b) => first(a) - first(b))[0];
  }

  #properties(variant: string): string[] {
    if (variant.endsWith('default')) return [];
    if (variant.endsWith('uber')) return UBER;
    if (variant === 'clear') return ['mrbridge.encrypt=false'];
    if (!variant.endsWith('tuned')) return [`mrbridge.shuffle=${variant}`];
    return tunedProperties(this.#driver);
  }

  async #submit({ isJava }: Workload, variant: string, args: string[]): Promise<Outcome> {
    const cwd = this.#folder;
    if (variant === 'rerun') return this.#driver.must(['job', 'rerun', ...args], { cwd });
    const isStock = variant.startsWith('stock');
    const defined = this.#properties(variant).flatMap((property) => ['-D', property]);
    if (variant.startsWith('tez')) return runOnTez(this.#driver, [...defined, ...args], cwd);
    if (!isJava)
      return this.#driver.must([...(isStock ? STOCK_STREAMING : ['streaming']), ...defined, ...args], { cwd });
    const jar = ['hadoop', 'jar', await examplesJar(this.#options.version), ...args.toSpliced(1, 0, ...defined)];
    return this.#driver.must(jar, { cwd, env: isStock ? { MRBRIDGE_SHUFFLE: 'stock' } : {} });
  }

  /** Runs the jobs with a last reducer that fails, and returns the arguments that mend it. */
  async #breakLast(jobs: string[][]): Promise<string[]> {
    const options = { cwd: this.#folder, env: KEEPING };
    for (const args of jobs.slice(0, -1)) await this.#driver.must(['streaming', ...args], options);
    const last = jobs[jobs.length - 1];
    const at = last.indexOf('-reducer') + 1;
    const { stderr } = await this.#driver.run(
      ['streaming', ...last.with(at, "sh -c 'cat >/dev/null; exit 1'")],
      options,
    );
    return [/Running job: (\S+)/.exec(stderr)?.[1] ?? '', '-reducer', last[at]];
  }

  async #time(workload: Workload, variant: string): Promise<void> {
    const driver = this.#driver;
    await driver.hdfs.remove('/work');
    const jobs = workload.jobs(`/bench/${workload.name}`, '/work', this.#options.data);
    const failed = variant === 'rerun' ? await this.#breakLast(jobs) : undefined;
    // Pages that an earlier job left dirty would be written out at this one's cost.
    await execa('sync');
    const measured = await measure(driver.home, async () => {
      for (const args of failed ? [failed] : jobs) {
        const { stderr } = await this.#submit(workload, variant, args);
        if (variant.endsWith('uber')) {
          if (!/uber mode : true|NUM_UBER_SUBMAPS/.test(stderr)) throw new Error(`it is not uber:\n${stderr}`);
        } else if (!variant.startsWith('stock') && /Shuffle: stock/.test(stderr)) {
          throw new Error(`it fell back:\n${stderr}`);
        }
        if (failed && !/ (\d+) of \1 maps? ran no mapper/.test(stderr))
          throw new Error(`a mapper ran again:\n${stderr}`);
      }
    });
    if (failed) await driver.must(['job', 'forget', failed[0]]);
    const digest = await driver.digest('/work/output');
    if (digest !== (this.#digests.get(workload.name) ?? digest))
      throw new Error(`${workload.name}: the output of ${variant} differs`);
    this.#digests.set(workload.name, digest);
    const runs = this.#runs.get(workload.name) ?? {};
    runs[variant] = [...(runs[variant] ?? []), { ...measured, peakBytes: measured.peakBytes - this.#idleBytes }];
    this.#runs.set(workload.name, runs);
    say(`  ${workload.name}, ${variant}: ${measured.seconds.toFixed(1)} s, ${measured.cpuSeconds.toFixed(1)} CPU s`);
  }
}

export function formatSpeed(results: SpeedResult[]): string {
  const rows = results.flatMap(({ workload, floorSeconds, runs, betterStock }) => [
    ...Object.entries(runs).map(([variant, measured]) => {
      const seconds = measured.map((run) => run.seconds);
      const agentPeak = Math.max(...measured.map((run) => run.agentPeakBytes));
      return [
        ...[workload, variant, measured.length, median(seconds).toFixed(1)],
        `${Math.min(...seconds).toFixed(1)}-${Math.max(...seconds).toFixed(1)}`,
        medianOf(measured, 'cpuSeconds').toFixed(1),
        formatBytes(medianOf(measured, 'peakBytes')),
        agentPeak > 0 ? formatBytes(agentPeak) : '',
        `${(medianOf(runs[betterStock], 'seconds') / median(seconds)).toFixed(2)}x`,
      ];
    }),
    ...(floorSeconds === undefined
      ? []
      : [[workload, 'shell pipeline', 1, floorSeconds.toFixed(1), '', '', '', '', '']]),
  ]);
  return table([
    ['WORKLOAD', 'VARIANT', 'RUNS', 'MEDIAN S', 'RANGE', 'CPU S', 'PEAK MEMORY', 'LARGEST AGENT', 'SPEED'],
    ...rows,
  ]);
}
