import { readdirSync, readFileSync } from 'node:fs';
import { KIB, sum } from '../../bridge/base/units.ts';

/** Linux counts CPU time in hundredths of a second. */
const TICKS = 100;
const SAMPLE_MS = 250;

export interface Measurement {
  seconds: number;
  /** Of the whole machine, so that daemons and brokers count. */
  cpuSeconds: number;
  /** The most anonymous memory that the machine held. */
  peakBytes: number;
  /** The largest resident set that any agent reached. */
  agentPeakBytes: number;
}

function procFile(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return ''; // The process has ended.
  }
}

function kibField(text: string, name: string): number {
  return Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(text)?.[1] ?? 0) * KIB;
}

function machineCpuSeconds(): number {
  const [user, nice, system, , , irq, softIrq] = procFile('stat').split('\n', 1)[0].split(/\s+/).slice(1).map(Number);
  return sum([user, nice, system, irq, softIrq]) / TICKS;
}

/** What Linux's load averages count: the threads that run, or wait for a core or a disk. The caller is left out. */
export function activeThreads(): number {
  const stat = procFile('stat');
  return (
    sum(['running', 'blocked'].map((state) => Number(new RegExp(`^procs_${state} (\\d+)`, 'm').exec(stat)?.[1]))) - 1
  );
}

export function anonymousBytes(): number {
  return kibField(procFile('meminfo'), 'AnonPages');
}

export function cpuSecondsOf(pid: number | null): number {
  const fields = procFile(`${pid}/stat`)
    .replace(/^.*\) /, '')
    .split(' ');
  return (Number(fields[11]) + Number(fields[12])) / TICKS;
}

export function residentBytesOf(pid: number | null): number {
  return kibField(procFile(`${pid}/status`), 'VmRSS');
}

/** The processes whose command lines match. */
export function processesLike(pattern: RegExp): { pid: number; command: string }[] {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((name) => ({ pid: Number(name), command: procFile(`${name}/cmdline`).replaceAll('\0', ' ') }))
    .filter(({ command }) => pattern.test(command));
}

/** The running agents of the cluster under `home`, whose scripts lie in its tasks' folders. */
export function agentsOf(home: string): { pid: number; attempt: string }[] {
  return processesLike(/mrbridge-agent-\d+\.cjs (attempt_|idle)/)
    .filter(({ command }) => command.includes(`${home}/`))
    .map(({ pid, command }) => ({ pid, attempt: command.trim().split(' ').at(-1) as string }));
}

export async function measure(home: string, work: () => Promise<unknown>): Promise<Measurement> {
  let peakBytes = 0;
  let agentPeakBytes = 0;
  const timer = setInterval(() => {
    peakBytes = Math.max(peakBytes, anonymousBytes());
    for (const { pid } of agentsOf(home))
      agentPeakBytes = Math.max(agentPeakBytes, kibField(procFile(`${pid}/status`), 'VmHWM'));
  }, SAMPLE_MS);
  const cpu = machineCpuSeconds();
  const started = performance.now();
  try {
    await work();
    return {
      seconds: (performance.now() - started) / 1000,
      cpuSeconds: machineCpuSeconds() - cpu,
      peakBytes,
      agentPeakBytes,
    };
  } finally {
    clearInterval(timer);
  }
}

/** The CPU seconds that each of these processes spends during `work`. */
export async function cpuDuring(pids: (number | null)[], work: () => Promise<unknown>): Promise<number[]> {
  const before = pids.map(cpuSecondsOf);
  await work();
  return pids.map((pid, i) => cpuSecondsOf(pid) - before[i]);
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
