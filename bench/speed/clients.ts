import { say } from '../../bridge/cli/output/terminal.ts';
import { HOOK_OFF, SHORT_LIVED_JVM } from '../../bridge/hadoop/client/client.ts';
import { type Driver, type Outcome, STOCK_STREAMING } from '../../test/harness/driver.ts';
import type { RunScript } from '../../test/harness/frameworks.ts';
import { examplesJar } from '../../test/harness/java-job.ts';
import { prepareSpark, runOnSpark } from '../support/spark.ts';
import { fetchTez, runWithTez, tezProperties } from '../support/tez.ts';
import type { Workload } from '../workloads.ts';
import type { Peer } from './peers.ts';
import { modeProperties, peerProperties } from './tuning.ts';

/** A Java job's properties follow the name of its example. */
function withProperties({ isJava }: Workload, args: string[], properties: string[]): string[] {
  return args.toSpliced(isJava ? 1 : 0, 0, ...properties.flatMap((property) => ['-D', property]));
}

function demandUber({ stderr }: Outcome): void {
  if (!/uber mode : true|NUM_UBER_SUBMAPS/.test(stderr)) throw new Error(`it is not uber:\n${stderr}`);
}

/** Runs one job with the client of a peer or of the bridge, and throws unless it ran in the way that was asked for. */
export class Clients {
  readonly #driver: Driver;
  readonly #cwd: string;
  readonly #scripts = new Map<Workload, RunScript>();

  constructor(driver: Driver, cwd: string) {
    this.#driver = driver;
    this.#cwd = cwd;
  }

  /** So that no timed run has to download or compile. */
  async fetch(peers: Peer[]): Promise<void> {
    if (peers.some(({ engine }) => engine === 'tez')) await fetchTez();
    if (peers.some(({ engine }) => engine === 'spark')) await prepareSpark();
  }

  /** The same, once the cluster is up. */
  async install(workloads: Workload[]): Promise<void> {
    for (const workload of workloads)
      if (workload.script) this.#scripts.set(workload, await workload.script.install(this.#driver));
  }

  async onPeer(peer: Peer, workload: Workload, args: string[]): Promise<void> {
    const [driver, cwd] = [this.#driver, this.#cwd];
    const properties = peerProperties(driver, peer, workload);
    if (workload.script) await this.#runScript(workload, args, properties, false);
    else if (peer.engine === 'spark') {
      await runOnSpark(driver, args, { cwd, properties, jvmFlags: peer.tuning === 'tuned' ? SHORT_LIVED_JVM : [] });
    } else if (peer.engine === 'tez') {
      const main = workload.isJava ? ['org.apache.hadoop.util.RunJar', await this.#examples()] : [STOCK_STREAMING[1]];
      const job = withProperties(workload, args, [...(await tezProperties()), ...properties]);
      await runWithTez(driver, [...main, ...job], cwd);
    } else {
      const command = workload.isJava ? ['hadoop', 'jar', await this.#examples()] : STOCK_STREAMING;
      const job = withProperties(workload, args, properties);
      const outcome = await driver.must([...command, ...job], { cwd, env: HOOK_OFF });
      if (peer.engine === 'uber') demandUber(outcome);
    }
  }

  async onBridge(mode: string, workload: Workload, args: string[]): Promise<void> {
    const properties = modeProperties(this.#driver, mode);
    const command = workload.isJava ? ['hadoop', 'jar', await this.#examples()] : ['streaming'];
    const outcome = await (workload.script
      ? this.#runScript(workload, args, properties, true)
      : this.#driver.must([...command, ...withProperties(workload, args, properties)], { cwd: this.#cwd }));
    if (mode === 'uber') return demandUber(outcome);
    const fallback = /Shuffle: stock.*/.exec(outcome.stderr);
    if (!fallback) return;
    // Only a Java job may be one on which the bridge cannot gain.
    if (!workload.isJava) throw new Error(`it fell back:\n${outcome.stderr}`);
    say(`  ${workload.name}, ${mode}: ${fallback[0]}`);
  }

  /** Runs the jobs with a last reducer that fails, and returns that job's id and the reducer that mends it. */
  async breakLast(jobs: string[][]): Promise<{ job: string; reducer: string }> {
    const options = { cwd: this.#cwd };
    for (const args of jobs.slice(0, -1)) await this.#driver.must(['streaming', ...args], options);
    const last = jobs[jobs.length - 1];
    const at = last.indexOf('-reducer') + 1;
    if (at === 0) throw new Error('a job without a reducer cannot be timed with rerun');
    const broken = last.with(at, "sh -c 'cat >/dev/null; exit 1'");
    const { stderr } = await this.#driver.run(['streaming', ...broken], options);
    return { job: /Running job: (\S+)/.exec(stderr)?.[1] ?? '', reducer: last[at] };
  }

  async rerun(job: string, reducer: string): Promise<void> {
    const { stderr } = await this.#driver.must(['job', 'rerun', job, '-reducer', reducer], { cwd: this.#cwd });
    if (/Shuffle: stock/.test(stderr)) throw new Error(`it fell back:\n${stderr}`);
    if (!/ (\d+) of \1 maps? ran no mapper/.test(stderr)) throw new Error(`a mapper ran again:\n${stderr}`);
  }

  async #runScript(
    workload: Workload,
    [input, output]: string[],
    properties: string[],
    isHooked: boolean,
  ): Promise<Outcome> {
    const outcome = await this.#scripts.get(workload)?.({ input, output, properties, isHooked });
    if (outcome?.exitCode === 0) return outcome;
    throw new Error(`${workload.name} has failed:\n${outcome?.stderr}`);
  }

  #examples(): Promise<string> {
    return examplesJar(this.#driver.settings['hadoop.version']);
  }
}
