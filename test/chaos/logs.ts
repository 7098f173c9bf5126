import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from '../../bridge/base/files.ts';
import type { Driver } from '../harness/driver.ts';
import type { GatedJob } from '../harness/gated-job.ts';

/** What every task prints, and the counters with which a client ends. */
const ROUTINE =
  /^$|Picked up|^log4j:WARN|^SLF4J|^WARNING: |^INFO: |jersey|^\t+[A-Z].*(=\d+|Counters ?|Framework|Errors)$|NativeCodeLoader|MetricsConfig/;

function tail(name: string, log: string, count: number, wanted = /./) {
  const lines = log.split('\n').filter((line) => wanted.test(line) && !ROUTINE.test(line));
  return lines.length === 0 ? [] : [`--- ${name}`, ...lines.slice(-count).map((line) => line.slice(0, 300))];
}

/** The ends of a failed run's logs, which go with the cluster's home: its client's, its tasks' and the daemon's. */
export function logTails(driver: Driver, job: GatedJob): string {
  const folder = join(driver.home, 'logs');
  const read = (name: string) => readIfPresent(join(folder, name)) ?? '';
  const own = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(job.owns).sort();
  return [
    ...tail('client', job.client.log(), 40),
    ...own
      .filter((name) => name.endsWith('/stderr'))
      .slice(-8)
      .flatMap((name) => tail(name, read(name), 6)),
    ...own
      .filter((name) => name.endsWith('/syslog'))
      .flatMap((name) => tail(name, read(name), 6, / (WARN|ERROR|FATAL) |Diagnostics report|^Caused by/)),
    ...tail('daemon.log', read('daemon.log'), 5),
  ].join('\n');
}
