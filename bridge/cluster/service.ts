import { existsSync, readFileSync, statSync } from 'node:fs';
import { BridgeError } from '../base/errors.ts';
import { packagePath } from '../base/paths.ts';
import { until } from '../base/waiting.ts';
import type { Launch, Processes } from './processes.ts';

export interface Service extends Launch {
  /** Services that must be ready first. */
  after: string[];
  /** Runs before each start, to format storage for instance. */
  prepare?: () => Promise<void>;
  /** What its log says once it serves. */
  ready: RegExp;
  /** A further test, for a service that says so too early. */
  confirm?: () => Promise<unknown>;
}

const START_MS = 120_000;

/** The command line of one of mrbridge's own commands. */
export function ownCommand(...args: string[]): string[] {
  return [process.execPath, packagePath('dist', 'bin', 'mrbridge.js'), ...args];
}

function lastComplaint(log: string): string {
  const lines = log.trim().split('\n');
  const complaint = lines.findLast((line) => /^\S.*(Exception|Error|ERROR|FATAL)|^mrbridge:/.test(line));
  return (complaint ?? lines.at(-1) ?? '').slice(0, 400);
}

/** Starts a service and waits until it is ready. A failure names the service and its log. */
export async function startService(processes: Processes, service: Service, signal?: AbortSignal): Promise<void> {
  await processes.stop(service.name);
  await service.prepare?.();
  signal?.throwIfAborted();
  const file = processes.logOf(service.name);
  const earlier = existsSync(file) ? statSync(file).size : 0;
  const log = (): string => readFileSync(file).toString('utf8', earlier);
  const ended = processes.start(service);
  // A supervisor outlives a child that cannot start, so the child's own error counts as the end.
  const failed = (): boolean => ended() || /^mrbridge:/m.test(log());
  await until(START_MS, () => signal?.aborted === true || failed() || service.ready.test(log()));
  signal?.throwIfAborted();
  if (failed() || !service.ready.test(log())) {
    throw new BridgeError('CLUSTER_FAILED', `${service.name} did not start: ${lastComplaint(log())}\nSee ${file}`);
  }
  await service.confirm?.().catch((error: Error) => {
    throw new BridgeError('CLUSTER_FAILED', `${service.name} does not work: ${error.message}\nSee ${file}`);
  });
}
