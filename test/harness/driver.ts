import { createHash } from 'node:crypto';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { getText } from '../../bridge/base/http.ts';
import { packagePath } from '../../bridge/base/paths.ts';
import { LocalCluster, type ServiceStatus } from '../../bridge/cluster/local/cluster.ts';
import { currentUser } from '../../bridge/config/connections.ts';
import { knownToken } from '../../bridge/config/daemon-token.ts';
import { connectHdfs } from '../../bridge/config/hadoop.ts';
import type { Settings } from '../../bridge/config/schema.ts';
import { loadClusterSettings } from '../../bridge/config/settings.ts';
import { HOOK_OFF } from '../../bridge/hadoop/client/client.ts';
import { listDirectory } from '../../bridge/hadoop/hdfs/directories.ts';
import type { WebHdfs } from '../../bridge/hadoop/hdfs/webhdfs.ts';

export interface Outcome {
  exitCode: number | undefined;
  stdout: string;
  stderr: string;
}

export interface CommandOptions {
  cwd?: string;
  env?: Record<string, string>;
  input?: string | Buffer;
  timeout?: number;
}

/** A command under way. */
export type Running = Promise<Outcome> & { pid?: number; kill(signal: NodeJS.Signals): boolean; log(): string };

export const CLI = packagePath('dist', 'bin', 'mrbridge.js');
export const SIMILARITY_PROGRAM = packagePath('dist', 'jobs', 'artist-similarity.mjs');
/** Hadoop's own client, with nothing of the bridge in its way. */
export const STOCK_STREAMING = ['hadoop', 'org.apache.hadoop.streaming.HadoopStreaming'];

/** A test asks for one of these defaults again with an empty value. */
export const TEST_SETTINGS = {
  // So that a check for leftovers can demand none.
  MRBRIDGE_KEEP_FAILED_MINUTES: '0',
  // Most tests of Java jobs are about the bridge's shuffle, and have little input.
  MRBRIDGE_JAVA_SPLIT_MIN_MB: '0',
};

export function scratchFolder(purpose: string): string {
  return realpathSync(mkdtempSync(join(tmpdir(), `mrbridge-${purpose}-`)));
}

/** Works one home through the built command line, as a user would. */
export class Driver {
  readonly home: string;
  readonly #variables: Record<string, string>;

  constructor(home: string, variables: Record<string, string> = TEST_SETTINGS) {
    this.home = home;
    this.#variables = variables;
  }

  /**
   * Runs `work` with a cluster home of its own, and leaves nothing behind, even on Ctrl-C. Without `variables`, its
   * commands have the settings that a user's have, as a benchmark's must.
   */
  static async inScratchHome<T>(purpose: string, work: (driver: Driver) => Promise<T>, variables = {}): Promise<T> {
    const driver = new Driver(scratchFolder(purpose), variables);
    const interrupted = (): void => void driver.destroy().finally(() => process.exit(130));
    process.once('SIGINT', interrupted).once('SIGTERM', interrupted);
    try {
      return await work(driver);
    } finally {
      process.off('SIGINT', interrupted).off('SIGTERM', interrupted);
      await driver.destroy();
    }
  }

  get settings(): Settings {
    return loadClusterSettings(this.home);
  }

  get hdfs(): WebHdfs {
    return connectHdfs(this.settings, currentUser(), 20_000);
  }

  run(args: string[], { env, ...options }: CommandOptions = {}): Running {
    // A developer's own HADOOP_CONF_DIR would send the tests' commands to that cluster.
    const environment = { MRBRIDGE_HOME: this.home, HADOOP_CONF_DIR: '', ...this.#variables, ...env };
    if (args[1] === STOCK_STREAMING[1]) Object.assign(environment, HOOK_OFF);
    const child = execa(process.execPath, [CLI, ...args], {
      ...options,
      env: environment,
      reject: false,
      stdin: 'pipe',
    });
    let log = '';
    child.stderr.on('data', (text) => {
      log += text;
    });
    return Object.assign(child, { log: () => log }) as unknown as Running;
  }

  /** Throws unless the command succeeds. */
  async must(args: string[], options?: CommandOptions): Promise<Outcome> {
    const outcome = await this.run(args, options);
    if (outcome.exitCode === 0) return outcome;
    throw new Error(`mrbridge ${args.join(' ')} ended with ${outcome.exitCode}:\n${outcome.stderr}`);
  }

  async up(...flags: string[]): Promise<void> {
    await this.must(['cluster', 'up', ...flags]);
  }

  async down(): Promise<void> {
    await this.must(['cluster', 'down']);
  }

  async restartWarm(...flags: string[]): Promise<void> {
    await this.down();
    await this.up(...flags);
    await this.warm();
  }

  /** One small job goes first and is not timed, so that no variant meets cold daemons. */
  async warm(): Promise<void> {
    await this.hdfs.remove('/warm');
    await this.write('/warm/in/line', 'warm\n');
    await this.must(['streaming', '-input', '/warm/in', '-output', '/warm/out', '-mapper', 'cat', '-reducer', 'cat']);
  }

  async destroy(): Promise<void> {
    await this.down();
    rmSync(this.home, { recursive: true, force: true });
  }

  service(name: string): ServiceStatus {
    const service = new LocalCluster(this.home).status().find((candidate) => candidate.name === name);
    if (!service) throw new Error(`the cluster has no ${name}`);
    return service;
  }

  /** The header by which the daemon knows its operator. */
  get asOperator(): { authorization: string } {
    return { authorization: `Bearer ${knownToken(this.home, this.settings)}` };
  }

  async daemon<T>(path: string): Promise<T> {
    const url = `http://${this.settings['daemon.address']}${path}`;
    return JSON.parse((await getText(url, { headers: this.asOperator })) ?? 'null');
  }

  /** Writes a file whose name starts with `stem`, without starting a JVM. */
  async write(stem: string, content: string | Buffer): Promise<void> {
    await this.hdfs.create(
      stem,
      [Buffer.from(content)],
      Math.min(2, new LocalCluster(this.home).status().filter(({ name }) => name.startsWith('datanode')).length) || 1,
    );
  }

  /** The sizes of the entries of a directory, by name and in order. */
  async list(directory: string): Promise<Map<string, number>> {
    return new Map((await listDirectory(this.hdfs, directory)).map(({ name, bytes }) => [name, bytes]));
  }

  /** The content of each part of a job's output. */
  parts(directory: string): Promise<Buffer[]> {
    return this.#eachPart(directory, async (chunks) => {
      const pieces: Buffer[] = [];
      for await (const chunk of chunks) pieces.push(chunk);
      return Buffer.concat(pieces);
    });
  }

  /** Equal only for outputs whose parts are byte for byte the same. */
  async digest(directory: string): Promise<string> {
    const digests = await this.#eachPart(directory, async (chunks) => {
      const hash = createHash('sha1');
      for await (const chunk of chunks) hash.update(chunk);
      return hash.digest('hex');
    });
    if (digests.length === 0) throw new Error(`${directory} has no parts`);
    return digests.join();
  }

  async #eachPart<T>(directory: string, take: (chunks: AsyncIterable<Buffer> | Buffer[]) => Promise<T>): Promise<T[]> {
    const results: T[] = [];
    for (const [name, size] of await this.list(directory)) {
      // The second is how Hive names them.
      if (/^(part-|\d{6}_\d+$)/.test(name))
        results.push(await take(size > 0 ? this.hdfs.read({ path: `${directory}/${name}` }, 0, size) : []));
    }
    return results;
  }
}
