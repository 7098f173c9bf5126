import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { similaritySteps } from '../jobs/artist-similarity/steps.ts';
import { type Driver, SIMILARITY_PROGRAM } from '../test/harness/driver.ts';
import type { RunScript } from '../test/harness/frameworks.ts';
import { artistLists, books, events, piecesOf, sortRecords, writeChunks } from '../test/harness/inputs.ts';

export interface Workload {
  name: string;
  /** The folder under the data directory that it reads, if any. */
  needs?: string;
  /** Fills `input`. Scripts go in its parent, where the commands run. */
  prepare(input: string, data: string): Promise<void>;
  /** Whether its jobs are of Hadoop's examples jar or a script, and not Streaming's. */
  isJava?: boolean;
  /** For a framework's script, whose one job is its input and its output. That has a folder for each of `outputs`. */
  script?: { install(driver: Driver): Promise<RunScript>; outputs: string[] };
  /** Whether it is a Java job that Tez runs too. */
  suitsTez?: boolean;
  /** Set if all of its input is less than a block, so that uber mode can take it and no map needs a large buffer. */
  small?: 'one file' | 'many files';
  /** The example that writes its input, where one does. */
  generate?(input: string): string[];
  /** The arguments of each of its jobs. */
  jobs(input: string, work: string, data: string): string[][];
  /** The same work as one shell pipeline from standard input, in the C locale. */
  floor?: string;
}

const SCRIPTS = {
  'words.sh': 'exec tr -cs A-Za-z "\\n"',
  'count.sh': 'exec uniq -c',
  'pairs.sh': `exec awk '{ for (i = 2; i < NF; i++) for (j = i + 1; j <= NF; j++) print $i "," $j }'`,
  'hosts.sh': 'exec cut -d " " -f 1',
  'ones.sh': `exec awk '{ for (i = 1; i <= NF; i++) print $i "\\t1" }'`,
  'sum.sh': `exec awk -F '\\t' '($1 "") != key { if (NR > 1) print key "\\t" n; key = $1 ""; n = 0 } { n += $2 } END { if (NR) print key "\\t" n }'`,
};
const SORT = 'sort -S 1G --parallel=2';

export function writeScripts(folder: string): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, body] of Object.entries(SCRIPTS)) {
    writeFileSync(join(folder, name), `#!/bin/sh\nexport LC_ALL=C\n${body}\n`, { mode: 0o755 });
  }
}

interface JobOptions {
  reducers?: number;
  properties?: string[];
  more?: string[];
}

/** The job's result is `work`/output. */
function oneJob(programs: Record<string, string>, options: JobOptions = {}): Workload['jobs'] {
  const { reducers = 2, properties = [], more = [] } = options;
  const generic = properties.flatMap((property) => ['-D', property]);
  const stages = Object.entries(programs).flatMap(([stage, command]) => [`-${stage}`, command]);
  const files = [...new Set(Object.values(programs))]
    .filter((command) => command in SCRIPTS)
    .flatMap((name) => ['-file', name]);
  const rest = [...stages, ...files, ...more, '-numReduceTasks', `${reducers}`];
  return (input, work) => [[...generic, '-input', input, '-output', `${work}/output`, ...rest]];
}

const prepareBooks: Workload['prepare'] = (input, data) =>
  writeChunks(join(input, 'books'), books(join(data, 'text'), 68));

const preparePairs: Workload['prepare'] = async (input, data) => {
  const lists = artistLists(join(data, 'lastfm', 'user_artists.dat'));
  for (const name of ['0', '1', '2', '3']) await writeChunks(join(input, name), [lists, lists, lists]);
};

const prepareZippedLogs: Workload['prepare'] = async (input, data) => {
  for (const [n, piece] of [...piecesOf(join(data, 'logs'), 100)].entries())
    writeFileSync(join(input, `${n}.gz`), gzipSync(piece));
};

export const WORKLOADS: Workload[] = [
  {
    name: 'tiny',
    small: 'one file',
    prepare: (input) =>
      writeChunks(
        join(input, 'lines'),
        Array.from({ length: 2000 }, (_, i) => `${i + 1}\n`),
      ),
    jobs: oneJob({ mapper: 'cat', reducer: 'count.sh' }),
    floor: `${SORT} | ./count.sh`,
  },
  {
    name: 'words',
    needs: 'text',
    prepare: prepareBooks,
    jobs: oneJob({ mapper: 'words.sh', reducer: 'count.sh' }),
    floor: `./words.sh | ${SORT} | ./count.sh`,
  },
  {
    name: 'pairs',
    needs: 'lastfm',
    prepare: preparePairs,
    jobs: oneJob({ mapper: 'pairs.sh', reducer: 'count.sh' }),
    floor: `./pairs.sh | ${SORT} | ./count.sh`,
  },
  {
    name: 'sort',
    prepare: (input) => writeChunks(join(input, 'records'), sortRecords(5_000_000)),
    jobs: oneJob({ mapper: 'cat', reducer: 'cat' }),
    floor: SORT,
  },
  {
    name: 'secondary',
    prepare: (input) => writeChunks(join(input, 'events'), events(4_000_000)),
    jobs: oneJob(
      { mapper: 'cat', reducer: 'cat' },
      {
        properties: [
          'stream.num.map.output.key.fields=2',
          'mapred.text.key.partitioner.options=-k1,1',
          'mapred.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator',
          'mapred.text.key.comparator.options=-k1,1 -k2,2nr',
        ],
        more: ['-partitioner', 'org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner'],
      },
    ),
    floor: `${SORT} -k1,1 -k2,2nr`,
  },
  {
    name: 'combiner',
    needs: 'text',
    prepare: prepareBooks,
    jobs: oneJob({ mapper: 'ones.sh', combiner: 'sum.sh', reducer: 'sum.sh' }),
    floor: `./ones.sh | ${SORT} | ./sum.sh`,
  },
  {
    name: 'many',
    async prepare(input) {
      let map = 0;
      for (const megabyte of sortRecords(2_000_000)) await writeChunks(join(input, `${map++}`), [megabyte]);
    },
    jobs: oneJob({ mapper: 'cat', reducer: 'cat' }, { reducers: 50 }),
    floor: SORT,
  },
  {
    name: 'similarity',
    needs: 'lastfm',
    async prepare(input, data) {
      copyFileSync(join(data, 'lastfm', 'user_artists.dat'), join(input, 'user_artists.dat'));
      copyFileSync(join(data, 'lastfm', 'artists.dat'), join(input, '..', 'artists.dat'));
      copyFileSync(SIMILARITY_PROGRAM, join(input, '..', 'similarity.mjs'));
    },
    jobs: (listening, work, data) => {
      const artists = join(data, 'lastfm', 'artists.dat');
      return similaritySteps({ program: SIMILARITY_PROGRAM, listening, artists, work, output: `${work}/output` }).map(
        ({ args }) => args,
      );
    },
    floor: ['listens', SORT, 'listeners', SORT, 'profiles', 'pairs', SORT, 'nearest']
      .map((stage) => (stage === SORT ? stage : `node similarity.mjs ${stage}`))
      .join(' | '),
  },
  {
    name: 'logs',
    needs: 'logs',
    small: 'many files',
    prepare: prepareZippedLogs,
    jobs: oneJob({ mapper: 'hosts.sh', reducer: 'count.sh' }),
    floor: `gunzip | ./hosts.sh | ${SORT} | ./count.sh`,
  },
  {
    name: 'logs-map-only',
    needs: 'logs',
    small: 'many files',
    prepare: prepareZippedLogs,
    jobs: oneJob({ mapper: 'hosts.sh' }, { reducers: 0 }),
    floor: 'gunzip | ./hosts.sh',
  },
  {
    name: 'files',
    needs: 'logs',
    small: 'many files',
    async prepare(input, data) {
      for (const [n, piece] of [...piecesOf(join(data, 'logs'), 2000)].entries())
        writeFileSync(join(input, `${n}`), piece);
    },
    jobs: oneJob({ mapper: 'hosts.sh', reducer: 'count.sh' }),
    floor: `./hosts.sh | ${SORT} | ./count.sh`,
  },
  {
    name: 'pairs-40',
    needs: 'lastfm',
    prepare: preparePairs,
    jobs: oneJob({ mapper: 'pairs.sh', reducer: 'count.sh' }, { reducers: 40 }),
  },
  {
    name: 'sort-2gb',
    prepare: (input) => writeChunks(join(input, 'records'), sortRecords(20_000_000)),
    jobs: oneJob({ mapper: 'cat', reducer: 'cat' }, { reducers: 4 }),
  },
  {
    name: 'words-2gb',
    needs: 'text',
    async prepare(input, data) {
      for (let n = 0; n < 10; n++) await writeChunks(join(input, `books-${n}`), books(join(data, 'text'), 68));
    },
    jobs: oneJob({ mapper: 'words.sh', reducer: 'count.sh' }, { reducers: 4 }),
  },
];
