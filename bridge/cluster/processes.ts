import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { BridgeError } from '../base/errors.ts';
import { readIfPermitted, writeAtomically } from '../base/files.ts';
import { until } from '../base/waiting.ts';
import { PRIVATE_FILE, PRIVATE_FOLDER } from '../config/home.ts';

export interface Launch {
  name: string;
  command: string[];
  environment: NodeJS.ProcessEnv;
  /** Start it again whenever it ends. */
  supervised?: boolean;
}

const MARK = 'MRBRIDGE_SERVICE_MARK';
const GRACE_MS = 5000;
/** Runs its arguments for ever, keeping the current child's id in the file named by $0. */
const SUPERVISOR = 'while :; do "$@" & echo $! >"$0.new" && mv "$0.new" "$0"; wait $!; sleep 0.5; done';

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has just ended.
  }
}

/**
 * The background services of one home. Each carries a mark in its environment, which its children inherit even when
 * they start a session of their own, as Hadoop's tasks do. Nothing without the mark is ever signalled, so a stale
 * pid file is harmless.
 */
export class Processes {
  readonly #home: string;

  constructor(home: string) {
    this.#home = home;
  }

  logOf(name: string): string {
    return join(this.#home, 'logs', `${name}.log`);
  }

  pidOf(name: string): number | undefined {
    const pid = Number(readIfPermitted(this.#pidFile(name)));
    return pid > 0 && this.#serviceOf(pid) === name ? pid : undefined;
  }

  /** Returns a function that tells whether the launch has ended. */
  start({ name, command, environment, supervised }: Launch): () => boolean {
    const pidFile = this.#pidFile(name);
    for (const folder of ['logs', 'run'])
      mkdirSync(join(this.#home, folder), { recursive: true, mode: PRIVATE_FOLDER });
    rmSync(pidFile, { force: true });
    const [program, ...args] = supervised ? ['/bin/sh', '-c', SUPERVISOR, pidFile, ...command] : command;
    const log = openSync(this.logOf(name), 'a', PRIVATE_FILE);
    const env = { ...environment, [MARK]: `${name}@${this.#home}` };
    const child = spawn(program, args, { cwd: this.#home, env, detached: true, stdio: ['ignore', log, log] });
    closeSync(log);
    // One that cannot be started gets an exit code too.
    child.on('error', () => {});
    child.unref();
    if (!supervised) writeAtomically(pidFile, `${child.pid}\n`);
    return () => child.exitCode !== null || child.signalCode !== null;
  }

  /** Ends a service and all that it started; every service, without a name. */
  async stop(name?: string): Promise<void> {
    for (const pid of this.#members(name)) signal(pid, 'SIGTERM');
    if (await until(GRACE_MS, () => this.#members(name).length === 0)) return;
    const gone = await until(GRACE_MS, () => {
      const left = this.#members(name);
      for (const pid of left) signal(pid, 'SIGKILL');
      return left.length === 0;
    });
    if (!gone) {
      const pids = this.#members(name).join(', ');
      throw new BridgeError('CLUSTER_FAILED', `Processes ${pids} outlive SIGKILL. Look for a hung disk or mount.`);
    }
  }

  #pidFile(name: string): string {
    return join(this.#home, 'run', `${name}.pid`);
  }

  #members(name?: string): number[] {
    const pids = readdirSync('/proc').map(Number).filter(Number.isInteger);
    return pids.filter((pid) => {
      const service = this.#serviceOf(pid);
      return pid !== process.pid && service !== undefined && (name === undefined || service === name);
    });
  }

  #serviceOf(pid: number): string | undefined {
    let variables: string[];
    try {
      variables = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
    } catch {
      return undefined; // Ended, or somebody else's.
    }
    const mark = variables.find((variable) => variable.startsWith(`${MARK}=`))?.slice(MARK.length + 1) ?? '';
    const name = mark.split('@', 1)[0];
    return mark === `${name}@${this.#home}` ? name : undefined;
  }
}
