import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { formatBytes } from '../bridge/base/units.ts';
import { table } from '../bridge/cli/output/terminal.ts';
import type { Driver } from '../test/harness/driver.ts';
import { sortRecords, writeChunks } from '../test/harness/inputs.ts';
import { anonymousBytes, measure, median } from '../test/harness/meter.ts';

export type MendingResult = { command: string; seconds: number[]; addedBytes: number }[];

const RECORDS = 1_000_000;
const MAPPER = `import sys
for line in sys.stdin:
    key, value = line.rstrip("\\n").split("\\t")
    print(key, len(value), sep="\\t")
`;

/** Times `job replay` on one split of 100 MB whose last line but one breaks a Python mapper, and `try` on that job. */
export async function benchMending(driver: Driver, runs: number, version: string): Promise<MendingResult> {
  const cwd = driver.home;
  writeFileSync(join(cwd, 'map.py'), MAPPER);
  await writeChunks(join(cwd, 'records'), [...sortRecords(RECORDS), 'no tab\na\tb\n']);
  await driver.up('--workers', '1', '--hadoop', version);
  await driver.must(['fs', '-put', 'records', '/records'], { cwd });
  const generic = ['mapred.min.split.size=1000000000', 'mapred.map.max.attempts=1'].flatMap((property) => [
    '-D',
    property,
  ]);
  const job = (input: string): string[] => [
    ...[...generic, '-files', 'map.py', '-input', input, '-output', '/out', '-numReduceTasks', '2'],
    ...['-mapper', 'python3 map.py', '-reducer', 'uniq -c'],
  ];
  const { stderr } = await driver.run(['streaming', ...job('/records')], { cwd });
  const commands: [string, string[], RegExp][] = [
    [
      'job replay',
      ['job', 'replay', /Running job: (\S+)/.exec(stderr)?.[1] ?? ''],
      new RegExp(`line ${RECORDS + 1}\\):\nno tab\n`),
    ],
    ['try, local input', ['try', ...job('records')], /Output of reducer 1/],
    ['try, input in HDFS', ['try', ...job('/records')], /Output of reducer 1/],
  ];
  const results: MendingResult = [];
  for (const [command, args, expected] of commands) {
    const result = { command, seconds: [] as number[], addedBytes: 0 };
    for (let run = 0; run < runs; run++) {
      await execa('sync');
      const idleBytes = anonymousBytes();
      const { seconds, peakBytes } = await measure(driver.home, async () => {
        const { stdout } = await driver.must(args, { cwd });
        if (!expected.test(stdout)) throw new Error(`${command} printed:\n${stdout}`);
      });
      result.seconds.push(seconds);
      result.addedBytes = Math.max(result.addedBytes, peakBytes - idleBytes);
    }
    results.push(result);
  }
  return results;
}

export function formatMending(results: MendingResult): string {
  const rows = results.map(({ command, seconds, addedBytes }) => [
    command,
    median(seconds).toFixed(1),
    formatBytes(addedBytes),
  ]);
  return table([['COMMAND', 'MEDIAN S', 'ADDED MEMORY'], ...rows]);
}
