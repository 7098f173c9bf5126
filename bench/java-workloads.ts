import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { books, sortRecords, writeChunks } from '../test/harness/inputs.ts';
import type { Workload } from './workloads.ts';

const TWO_REDUCERS = ['-D', 'mapred.reduce.tasks=2'];
const TEXT = 'org.apache.hadoop.io.Text';

/** Sequence files have a random marker, so two that hold the same records differ. */
function textFormats(knowsNewNames: boolean): string[] {
  const [input, output] = knowsNewNames ? ['mapreduce.lib.input', 'mapreduce.lib.output'] : ['mapred', 'mapred'];
  return [
    ...['-inFormat', `org.apache.hadoop.${input}.KeyValueTextInputFormat`, '-outKey', TEXT],
    ...['-outFormat', `org.apache.hadoop.${output}.TextOutputFormat`, '-r', '2'],
  ];
}

function* numbered(count: number, line: (n: number) => string): Generator<string> {
  for (let from = 0; from < count; from += 10_000)
    yield Array.from({ length: Math.min(10_000, count - from) }, (_, n) => `${line(from + n)}\n`).join('');
}

function onBooks(name: string, times: number, args: (input: string, output: string) => string[]): Workload {
  return {
    name,
    isJava: true,
    needs: 'text',
    prepare: (input, data) => writeChunks(join(input, 'books'), books(join(data, 'text'), times)),
    jobs: (input, work) => [args(input, `${work}/output`)],
  };
}

/** Hadoop's own examples. Each job's arguments start with the example's name. */
export function javaWorkloads(knowsNewNames: boolean): Workload[] {
  const formats = textFormats(knowsNewNames);
  return [
    { ...onBooks('wordcount', 68, (input, output) => ['wordcount', ...TWO_REDUCERS, input, output]), suitsTez: true },
    {
      name: 'terasort',
      isJava: true,
      prepare: async () => {},
      generate: (input) => ['teragen', '5000000', input],
      jobs: (input, work) => [['terasort', ...TWO_REDUCERS, input, `${work}/output`]],
    },
    // Stock leaves the order of equal counts open, and these have none.
    onBooks('grep', 17, (input, output) => ['grep', input, output, '\\b(?:the|and|of|to|in)\\b']),
    onBooks('aggregatewordcount', 8, (input, output) => ['aggregatewordcount', input, output, '2', 'textinputformat']),
    {
      name: 'secondarysort',
      isJava: true,
      prepare: (input) =>
        writeChunks(
          join(input, 'pairs'),
          numbered(6_000_000, (n) => `${(n * 7919) % 100_003} ${(n * 104_729) % 999_983}`),
        ),
      jobs: (input, work) => [['secondarysort', ...TWO_REDUCERS, input, `${work}/output`]],
    },
    {
      name: 'java-sort',
      isJava: true,
      prepare: (input) => writeChunks(join(input, 'records'), sortRecords(1_500_000)),
      jobs: (input, work) => [['sort', ...formats, '-outValue', TEXT, input, `${work}/output`]],
    },
    {
      name: 'join',
      isJava: true,
      async prepare(input) {
        for (const step of [2, 3]) {
          mkdirSync(join(input, `${step}`));
          const rows = numbered(1_000_000, (n) => `${String(n * step).padStart(9, '0')}\tvalue ${n}`);
          await writeChunks(join(input, `${step}`, 'table'), rows);
        }
      },
      jobs: (input, work) => [['join', ...formats, '-joinOp', 'outer', `${input}/2`, `${input}/3`, `${work}/output`]],
    },
  ];
}
