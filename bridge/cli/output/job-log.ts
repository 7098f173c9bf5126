import { formatProgress, formatTime } from '../../base/format.ts';
import { formatDiagnosis } from '../../diagnosis/diagnosis.ts';
import type { JobEvent, JobResult, Progress } from '../../job/events.ts';
import type { Counters } from '../../job/outcome.ts';
import { plain } from './terminal.ts';

const BAR_WIDTH = 12;

function bar(name: string, fraction: number): string {
  const filled = Math.round(Math.min(1, fraction) * BAR_WIDTH);
  return `${name} ${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ${formatProgress(fraction).padStart(4)}`;
}

function timestamp(): string {
  const now = new Date();
  const two = (...parts: number[]): string[] => parts.map((part) => String(part % 100).padStart(2, '0'));
  const date = two(now.getFullYear(), now.getMonth() + 1, now.getDate()).join('/');
  return `${date} ${two(now.getHours(), now.getMinutes(), now.getSeconds()).join(':')}`;
}

function formatCounters(counters: Counters): string | undefined {
  const groups = Object.entries(counters).map(([group, values]) => ({ group, values: Object.entries(values) }));
  const total = groups.reduce((count, { values }) => count + values.length, 0);
  const lines = groups.flatMap(({ group, values }) => [
    `\t${group.trim()}`,
    ...values.map(([name, value]) => `\t\t${name}=${value}`),
  ]);
  return total > 0 ? [`Counters: ${total}`, ...lines].join('\n') : undefined;
}

/**
 * Writes a job's course to stderr in the form of Hadoop's own log, which scripts and mrjob parse.
 * `asHadoop` keeps to that form strictly: no bar, even on a terminal, and no figure for the shuffle.
 */
export class JobLog {
  readonly #asHadoop: boolean;
  readonly #logger: string;
  readonly #drawsBar: boolean;
  #bar = '';
  #hasReducers = true;

  constructor(asHadoop: boolean, logger = 'streaming.StreamJob') {
    this.#logger = logger;
    this.#asHadoop = asHadoop;
    this.#drawsBar = !asHadoop && process.stderr.isTTY === true && process.env.TERM !== 'dumb';
  }

  event(event: JobEvent): void {
    if (event.type === 'printed') process[event.stream].write(event.text);
    else if (event.type === 'planned') {
      this.#hasReducers = event.shuffle !== 'none';
      this.line('INFO', `Shuffle: ${event.shuffle}${event.reason ? ` (${event.reason})` : ''}`);
    } else if (event.type === 'warning') this.line('WARN', event.message);
    else if (event.type === 'waiting' || event.type === 'notice') this.line('INFO', event.message);
    else if (event.type === 'submitted') {
      this.line('INFO', `Running job: ${event.job}`);
      this.line('INFO', `Tracking URL: ${event.url}`);
    } else if (event.type === 'progress') this.#progress(event);
    else this.line('INFO', `Task Id : ${event.attempt}, Status : FAILED\n${event.cause}`);
  }

  result({ state, job, output, counters, diagnosis, keptUntil, exitCode }: JobResult, verbose: boolean): void {
    if (this.#bar) process.stderr.write('\n');
    this.#bar = '';
    const block = formatCounters(counters);
    if (state === 'succeeded' && job) this.line('INFO', `Job complete: ${job}`);
    if (block && (state === 'succeeded' || this.#asHadoop || verbose)) this.line('INFO', block);
    if (state === 'succeeded' && job) this.line('INFO', `Output: ${output}`);
    if (state === 'detached') this.line('INFO', 'Job is running in background.');
    if (state === 'killed' && !diagnosis) this.line('ERROR', 'Job not successful. It was killed.');
    if (diagnosis) {
      const heading = state === 'refused' ? 'Error launching job.' : 'Job not successful.';
      this.line(
        'ERROR',
        [heading, formatDiagnosis(diagnosis), ...(verbose && diagnosis.details ? [diagnosis.details] : [])].join('\n'),
      );
    }
    if (keptUntil)
      this.line('INFO', `Map output is kept until ${formatTime(keptUntil)}, for "mrbridge job rerun ${job}".`);
    // Only a script that was written for Hadoop is told that a killed job has failed.
    if (exitCode !== 0 && (state !== 'killed' || this.#asHadoop)) process.stderr.write('Streaming Command Failed!\n');
  }

  line(level: 'INFO' | 'WARN' | 'ERROR', message: string): void {
    const erase = this.#bar ? '\r\x1b[K' : '';
    process.stderr.write(`${erase}${timestamp()} ${level} ${this.#logger}: ${plain(message)}\n${this.#bar}`);
  }

  #progress({ map, shuffle, reduce }: Progress): void {
    if (this.#drawsBar) {
      const bars = [bar('map', map), ...(this.#hasReducers ? [bar('shuffle', shuffle), bar('reduce', reduce)] : [])];
      this.#bar = bars.join('  ').slice(0, (process.stderr.columns || 80) - 1);
      process.stderr.write(`\r\x1b[K${this.#bar}`);
    } else if (this.#asHadoop)
      this.line('INFO', ` map ${formatProgress(map)}  reduce ${formatProgress((2 * shuffle + reduce) / 3)}`);
    else
      this.line(
        'INFO',
        ` map ${formatProgress(map)}  shuffle ${formatProgress(shuffle)}  reduce ${formatProgress(reduce)}`,
      );
  }
}
