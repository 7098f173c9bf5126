import { mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Driver } from './driver.ts';
import { eventually, lines, startJob, type TestJob } from './jobs.ts';

/** It takes all of its input, and works until it is let go. Then the one with the heavy key fails, on its first attempt. */
const REDUCER = `heavy=$(grep -c '^whale')
echo "working on $heavy" >&2
touch "$gate/waiting-$mapred_task_id"
for i in $(seq 900); do [ -e "$gate/open-\${mapred_task_id##*_}" ] && break; sleep 0.1; done
echo "let go" >&2
if [ "$heavy" -gt 0 ]; then echo MemoryError >&2; exit 7; fi
`;

/** A secondary sort: every sort key differs, and one partition key has 8,000 of the 10,000 records. */
export async function startSkewedJob(driver: Driver, { properties, ...rest }: Partial<TestJob> = {}) {
  const gate = mkdtempSync(join(driver.home, 'gate-'));
  const job = await startJob(driver, {
    input: [0, 1].map((map) => lines(5000, (n) => `${n % 5 ? 'whale' : `fish${n}`}\t${map}-${n}\tx`)),
    files: { 'red.sh': REDUCER },
    properties: {
      gate,
      'stream.num.map.output.key.fields': 2,
      'mapred.text.key.partitioner.options': '-k1,1',
      'mapred.reduce.max.attempts': 2,
      'mapred.reduce.tasks.speculative.execution': false,
      ...properties,
    },
    args: [
      ...['-mapper', 'cat', '-reducer', 'sh red.sh', '-numReduceTasks', '2'],
      ...['-partitioner', 'org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner'],
    ],
    ...rest,
  });
  const waiting = () => readdirSync(gate).filter((name) => name.startsWith('waiting'));
  return {
    ...job,
    untilWaiting: (count: number) =>
      eventually(`${count} reduce attempts have their input`, () => waiting().length >= count, 180_000),
    /** Lets each reducer's attempt of this number go on. */
    open: (attempt: number) => writeFileSync(join(gate, `open-${attempt}`), ''),
  };
}
