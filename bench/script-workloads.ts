import { join } from 'node:path';
import { installHive, installPig, plays } from '../test/harness/frameworks.ts';
import { writeChunks } from '../test/harness/inputs.ts';
import type { Workload } from './workloads.ts';

const PIG = { install: installPig, outputs: ['users', 'artists', 'loved', 'liked'] };
const HIVE = { install: installHive, outputs: ['fans'] };

function report(name: string, script: Workload['script'], rows: number): Workload {
  return {
    name,
    script,
    isJava: true,
    small: rows < 100_000 ? 'one file' : undefined,
    prepare: (input) => writeChunks(join(input, 'plays'), plays(rows, Math.ceil(rows / 50))),
    jobs: (input, work) => [[input, `${work}/output`]],
  };
}

/** The scripts of test/frameworks, which need Hadoop 3. */
export const SCRIPT_WORKLOADS = [
  report('pig', PIG, 5_300_000),
  report('pig-small', PIG, 20_000),
  report('hive-small', HIVE, 20_000),
];
