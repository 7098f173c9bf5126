import { join } from 'node:path';
import { execa } from 'execa';
import { say } from '../bridge/cli/output/terminal.ts';
import { profileOf } from '../bridge/toolchain/profiles.ts';
import type { Driver } from '../test/harness/driver.ts';
import { examplesJar } from '../test/harness/java-job.ts';
import { anonymousBytes, type Measurement, measure } from '../test/harness/meter.ts';
import { Clients } from './speed/clients.ts';
import { inputOf, uploadInputs, writeInput } from './speed/inputs.ts';
import { OutputCheck } from './speed/outputs.ts';
import { type Peer, peersOf, writesStocksParts } from './speed/peers.ts';
import { type SpeedResult, Standings } from './speed/standings.ts';
import { DEFAULT_PACE, unlessOver, untilIdle } from './support/yarn.ts';
import { type Workload, writeScripts } from './workloads.ts';

export interface SpeedOptions {
  workloads: Workload[];
  data: string;
  runs: number;
  /** The bridge's modes to time; the first is the one that is held against the peers. */
  modes: string[];
  /** Some of PEER_CHOICES. */
  peers: string[];
  version: string;
}

/** One workload, and what is known of it so far. */
interface Race {
  workload: Workload;
  jobs: string[][];
  peers: Peer[];
  standings: Standings;
  outputs: OutputCheck;
  floorSeconds?: number;
}

const WORK = '/work';
const OUTPUT = `${WORK}/output`;

/** Times whole client commands, the peers' and the bridge's in turn, and checks that all outputs are the same. */
export class SpeedBench {
  readonly #driver: Driver;
  readonly #options: SpeedOptions;
  readonly #folder: string;
  readonly #clients: Clients;
  readonly #isYarn: boolean;
  readonly #idleBytes = anonymousBytes();

  constructor(driver: Driver, options: SpeedOptions) {
    this.#driver = driver;
    this.#options = options;
    this.#folder = join(driver.home, 'bench');
    this.#clients = new Clients(driver, this.#folder);
    this.#isYarn = !profileOf(options.version).family.hasControlPlane;
  }

  async run(): Promise<SpeedResult[]> {
    const { workloads, runs, modes, version } = this.#options;
    writeScripts(this.#folder);
    const races: Race[] = [];
    for (const workload of workloads) races.push(await this.#prepare(workload));
    await this.#driver.up('--workers', '1', '--hadoop', version, ...(this.#isYarn ? DEFAULT_PACE : []));
    await uploadInputs(this.#driver, workloads, this.#folder);
    await this.#clients.install(workloads);
    await this.#driver.warm();
    for (let round = 0; round < runs; round++)
      await (this.#isYarn ? this.#roundOnOneCluster(races, round) : this.#roundOnTwoClusters(races, round));
    return races.map(({ workload, floorSeconds, standings }) => ({
      workload: workload.name,
      floorSeconds,
      ...standings.result(modes[0]),
    }));
  }

  async #prepare(workload: Workload): Promise<Race> {
    const { version, data } = this.#options;
    const peers = peersOf(workload, version, this.#options.peers);
    await this.#clients.fetch(peers);
    if (workload.isJava) await examplesJar(version);
    const needsRecords = peers.some((peer) => !writesStocksParts(peer, workload));
    return {
      workload,
      jobs: workload.jobs(inputOf(workload), WORK, data),
      peers,
      standings: new Standings(peers),
      outputs: new OutputCheck(this.#driver, needsRecords, workload.script?.outputs),
      floorSeconds: await writeInput(workload, this.#folder, data),
    };
  }

  /** YARN has no relays and no plugin, so its daemons are stock's anyway. */
  async #roundOnOneCluster(races: Race[], round: number): Promise<void> {
    for (const race of races) {
      await this.#timePeers(race, round);
      await this.#timeModes(race, round);
    }
  }

  async #roundOnTwoClusters(races: Race[], round: number): Promise<void> {
    if (races.some(({ peers }) => peers.length > 0)) {
      await this.#driver.restartWarm('--stock');
      for (const race of races) await this.#timePeers(race, round);
      await this.#driver.restartWarm();
    }
    for (const race of races) await this.#timeModes(race, round);
  }

  /** The first round finds the fastest peer, and on YARN the fastest with default settings. The others repeat those. */
  async #timePeers(race: Race, round: number): Promise<void> {
    const { peers, standings } = race;
    const leaders = [standings.fastest(), this.#isYarn && standings.fastest('default')];
    for (const peer of peers) if (round === 0 || leaders.includes(peer)) await this.#timePeer(race, peer);
  }

  /** Whichever mode goes first meets the coldest daemons, so they take turns. */
  async #timeModes(race: Race, round: number): Promise<void> {
    const { modes } = this.#options;
    for (const turn of modes.keys()) {
      const mode = modes[(turn + round) % modes.length];
      await this.#clear();
      this.#record(race, mode, await (mode === 'rerun' ? this.#timeRerun(race) : this.#timeMode(race, mode)));
      await race.outputs.sameBytes(`${race.workload.name}, ${mode}`, OUTPUT);
    }
  }

  async #timePeer(race: Race, peer: Peer): Promise<void> {
    const { workload, jobs, standings, outputs } = race;
    const label = `${workload.name}, ${peer.name}`;
    await this.#clear();
    // Before YARN, stock is the only peer, and so never has a limit.
    const limit = standings.limitOf(peer);
    const running = measure(this.#driver.home, async () => {
      for (const args of jobs) await this.#clients.onPeer(peer, workload, args);
    });
    const measured = await (limit === undefined ? running : unlessOver(this.#driver, limit, running));
    if (measured) {
      this.#record(race, peer.name, measured);
      await (writesStocksParts(peer, workload) ? outputs.sameBytes(label, OUTPUT) : outputs.sameRecords(label, OUTPUT));
    } else if (limit !== undefined) {
      standings.stopped(peer, limit);
      say(`  ${label}: over ${limit.toFixed(1)} s`);
    }
  }

  #timeMode({ workload, jobs }: Race, mode: string): Promise<Measurement> {
    return measure(this.#driver.home, async () => {
      for (const args of jobs) await this.#clients.onBridge(mode, workload, args);
    });
  }

  async #timeRerun({ jobs }: Race): Promise<Measurement> {
    const { job, reducer } = await this.#clients.breakLast(jobs);
    await this.#settle();
    const measured = await measure(this.#driver.home, () => this.#clients.rerun(job, reducer));
    await this.#driver.must(['job', 'forget', job]);
    return measured;
  }

  /** A killed job's tasks may write until they have gone, so its output is removed only then. */
  async #clear(): Promise<void> {
    if (this.#isYarn) await untilIdle(this.#driver);
    await this.#driver.hdfs.remove(WORK);
    await this.#settle();
  }

  /** An earlier job's containers, and the pages that it left dirty, would be at the next one's cost. */
  async #settle(): Promise<void> {
    if (this.#isYarn) await untilIdle(this.#driver);
    await execa('sync');
  }

  #record({ workload, standings }: Race, variant: string, measured: Measurement): void {
    standings.add(variant, { ...measured, peakBytes: measured.peakBytes - this.#idleBytes });
    say(`  ${workload.name}, ${variant}: ${measured.seconds.toFixed(1)} s, ${measured.cpuSeconds.toFixed(1)} CPU s`);
  }
}
