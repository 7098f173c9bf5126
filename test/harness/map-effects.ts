import { randomUUID } from 'node:crypto';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Driver } from './driver.ts';
import { buildJavaJobs } from './java-job.ts';
import { eventually, startJob, type TestJob } from './jobs.ts';
import { agentsOf } from './meter.ts';

/** Like MapEffects.java, less the count. */
const MAPPER = `read word
side="$web/$(echo "$mapreduce_task_output_dir" | cut -d/ -f4-)/side-$word?op=CREATE&user.name=bin"
curl -sfL -X PUT -d "$word" -H 'content-type: application/octet-stream' "$side" >&2 || exit 1
[ "$word" = early ] || until [ -e "$gate/open" ]; do sleep 0.2; done
echo "$word"
`;

/** Starts a job of two maps. Returns once the first has ended, and the reducer waits for the second. */
export async function startMapEffects(driver: Driver, kind: 'Java' | 'Streaming', properties: TestJob['properties']) {
  const gate = mkdtempSync(join(driver.home, 'gate-'));
  const input = `/tests/${randomUUID()}`;
  for (const word of ['early', 'late']) await driver.write(`${input}/${word}`, `${word}\n`);
  const programs = async (): Promise<TestJob> =>
    kind === 'Java'
      ? {
          isJava: true,
          command: ['hadoop', 'jar', await buildJavaJobs(driver.settings['hadoop.version']), 'MapEffects'],
          args: [input],
        }
      : { files: { 'map.sh': MAPPER }, args: ['-input', input, '-mapper', 'sh map.sh', '-reducer', 'cat'] };
  const job = await startJob(driver, {
    ...(await programs()),
    input: [],
    properties: {
      gate,
      web: driver.settings['hdfs.url'],
      'mapred.reduce.slowstart.completed.maps': 0.5,
      // There the reducer would wait for the second map's place.
      'mrbridge.master.input.mb': 0,
      ...properties,
    },
  });
  const isReducer = ({ attempt }) => attempt.startsWith(`${job.id().replace('job', 'attempt')}_r_`);
  await eventually('the reducer runs', () => agentsOf(driver.home).some(isReducer), 180_000);
  return { ...job, open: () => writeFileSync(join(gate, 'open'), '') };
}
