import { readFileSync } from 'node:fs';
import type { Driver } from './driver.ts';
import { processesLike } from './meter.ts';

/** Signals one process by its id; false if it had already gone. */
export function signal(pid: number | null | undefined, name: NodeJS.Signals) {
  if (!pid || pid <= 1) throw new Error(`refusing to signal ${pid}`);
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

/** The processes that belong to a home, or to one of its services, tasks included. */
export function membersOf({ home }: Driver, service = '') {
  const marked = (pid: number) => {
    try {
      const variables = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
      return variables.some((text) => text.startsWith('MRBRIDGE_SERVICE_MARK=') && text.endsWith(`${service}@${home}`));
    } catch {
      return false;
    }
  };
  return processesLike(/./).filter(({ pid }) => marked(pid));
}

/** What the loss of a machine does to one service: it and all that it started end at once. */
export function crash(driver: Driver, service: string) {
  const killed = membersOf(driver, service).filter(({ pid }) => signal(pid, 'SIGKILL'));
  if (killed.length === 0) throw new Error(`${service} was not running`);
}
