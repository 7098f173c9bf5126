import { mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Driver } from './driver.ts';
import { lines, startJob, type TestJob } from './jobs.ts';

/** The harness keeps nothing unless it is told to use the default. */
export const KEEPING = { MRBRIDGE_KEEP_FAILED_MINUTES: '' };

export const MAPPER = `touch "$marks/$(date +%s%N)-$$"
exec awk '$2 == "?" { print "no count for " $1 >"/dev/stderr"; exit 3 } { print $1 "\\t" $2 }'
`;
const sum = (
  guard: string,
) => `exec awk -F '\\t' '${guard} $1 != key { if (NR > 1) print key "\\t" total; key = $1; total = 0 }
{ total += $2 } END { if (NR) print key "\\t" total }'
`;
export const BROKEN_REDUCER = sum(`$2 == "-" { print "a dash" >"/dev/stderr"; exit 4 }`);
export const MENDED_REDUCER = sum('');

/** Three files of the keys k0 to k9, a hundred times each. The last has one record that breaks the reducer. */
export const INPUT = [0, 1, 2].map((file) => lines(1000, (n) => `k${n % 10} 1`) + (file === 2 ? 'k7 -\n' : ''));
export const TOTALS = lines(10, (n) => `k${n}\t300`);

export const sorted = (parts: (string | Buffer)[]) =>
  parts
    .join('')
    .split(/(?<=\n)/)
    .sort()
    .join('');

/** A job whose reducer fails after every map has ended, and the means to mend it. */
export async function runBrokenJob(
  driver: Driver,
  { properties, files, args = [], mapper = 'sh map.sh', ...rest }: Partial<TestJob> & { mapper?: string } = {},
) {
  const marks = mkdtempSync(join(driver.home, 'marks-'));
  const job = await startJob(driver, {
    input: INPUT,
    files: { 'map.sh': MAPPER, 'red.sh': BROKEN_REDUCER, ...files },
    properties: {
      marks,
      'mapred.map.max.attempts': 1,
      'mapred.reduce.max.attempts': 1,
      'mapred.map.tasks.speculative.execution': false,
      ...properties,
    },
    args: ['-mapper', mapper, '-reducer', 'sh red.sh', '-numReduceTasks', '2', ...args],
    env: KEEPING,
    ...rest,
  });
  const ended = await job.finished();
  const run = (...words: string[]) => driver.run(words, { cwd: job.cwd, env: KEEPING });
  const edit = (name: string, text: string) => writeFileSync(join(job.cwd, name), text);
  const rerun = async (...words: string[]) => {
    const before = readdirSync(marks).length;
    const { exitCode, stderr: log } = await run('job', 'rerun', ended.id, ...words);
    const id = /Running job: (\S+)/.exec(log)?.[1];
    return {
      exitCode,
      log,
      id,
      mappers: readdirSync(marks).length - before,
      output: sorted(await driver.parts(job.output)),
    };
  };
  return { ...ended, cwd: job.cwd, output: job.output, input: job.output.replace(/out$/, 'in'), run, edit, rerun };
}
