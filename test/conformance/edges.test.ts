import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import test from 'ava';
import { sortRecords, zipfKeys } from '../harness/inputs.ts';
import { leftovers, lines, runJob, sharedCluster } from '../harness/jobs.ts';
import { assertSameAsStock } from '../harness/stock.ts';

const driver = sharedCluster();

test('spills on both sides and a record larger than a Kafka message change nothing', (t) =>
  assertSameAsStock(t, {
    input: [[...sortRecords(60_000)].join(''), `big\t${'0123456789'.repeat(300_000)}\n`],
    properties: { 'mrbridge.map.buffer.mb': 1, 'mrbridge.reduce.buffer.mb': 1 },
    args: ['-mapper', 'cat', '-reducer', 'md5sum'],
  }));

test('each map gets the very lines that stock gives it, wherever the splits fall', (t) =>
  assertSameAsStock(
    t,
    {
      input: [`${['ab\r\n', 'c\r', '\n', '\r\n', 'defgh\n', '\r'].join('').repeat(4)}\r\nend`],
      properties: { 'mapred.map.tasks': 7 },
      args: ['-mapper', `sh -c 'printf "$map_input_start\\t"; od -An -c | tr -d "\\n"'`, '-reducer', 'cat'],
    },
    ['auto'],
  ));

test("users' programs see the same environment as on stock", async (t) => {
  const names =
    "env | grep -E '^(io_sort|mapred_(map_runner|reducer_class|output_committer|compress|job_tracker=|job_reuse|reduce_tasks=|map_tasks=)|stream_|bridge_[^s])' | sort";
  await assertSameAsStock(
    t,
    {
      files: { 'env.sh': `cat; ${names} | sed "s/^/$1:/"` },
      args: ['-mapper', 'sh env.sh map', '-reducer', 'sh env.sh reduce'],
    },
    ['auto'],
    { isRepeatable: false },
  );
});

const agent = "ps -o pid=,args= --ppid $PPID | awk '/agent-[0-9]+.cjs/ { print $1 }'";

test('reducers take over an agent from each other, and each gets its own records', async (t) => {
  const job = await runJob(driver, {
    input: [lines(26, (n) => String.fromCharCode(97 + n))],
    files: { 'reduce.sh': `cat; printf 'agent\\t%s\\n' $(${agent})` },
    args: ['-mapper', 'cat', '-reducer', 'sh reduce.sh', '-numReduceTasks', '13'],
  });
  // Hadoop's hash of a key of one byte is 31 more than that byte.
  const own = (part: number) => lines(2, (n) => `${String.fromCharCode(97 + ((part + 2) % 13) + 13 * n)}\t`);
  const agents = job.parts.map((part) => /^agent\t(\d+)$/m.exec(part)?.[1]);
  t.deepEqual(
    job.parts,
    Array.from({ length: 13 }, (_, n) => `${own(n)}agent\t${agents[n]}\n`),
    job.log,
  );
  t.true(new Set(agents).size < 13);
  t.is(job.counter('Reduce input records'), 26);
});

test('maps take over an agent from each other, and nothing else', async (t) => {
  // The CR that ends one map's output and the LF that starts the next are two line ends.
  const job = await runJob(driver, {
    input: Array.from({ length: 10 }, (_, n) => `map${n}\n`),
    files: { 'map.sh': `echo; cat; printf 'agent\\t%s\\r' $(${agent})` },
    args: ['-mapper', 'sh map.sh', '-reducer', 'cat'],
  });
  const agents = job.parts[0].match(/(?<=^agent\t)\d+$/gm) ?? [];
  t.is(job.parts[0].replace(/^agent.*\n/gm, ''), '\t\n'.repeat(10) + lines(10, (n) => `map${n}\t`), job.log);
  t.is(agents.length, 10);
  t.true(new Set(agents).size < 10);
});

test('a cut .gz fails the job even though the mapper saw a clean end of input', async (t) => {
  await driver.must(['fs', '-put', '-', '/tests/cut/a.gz'], {
    input: gzipSync(lines(50_000, String)).subarray(0, 40_000),
  });
  const job = await runJob(driver, {
    properties: { 'mapred.map.max.attempts': 1 },
    args: ['-input', '/tests/cut', '-mapper', 'cat', '-reducer', 'wc'],
  });
  t.deepEqual({ exitCode: job.exitCode, marked: job.marked }, { exitCode: 1, marked: false });
  t.regex(job.log, /Probable cause: The input hdfs:\S+\/tests\/cut\/a\.gz is empty, cut short/);
});

test('a map that Hadoop gives up on contributes nothing, where that is tolerated', async (t) => {
  const job = await runJob(driver, {
    input: ['good\n', 'bad\n', 'fine\n'],
    properties: { 'mapred.max.map.failures.percent': 50, 'mapred.map.max.attempts': 1 },
    args: ['-mapper', 'grep -v bad', '-reducer', 'cat'],
  });
  t.deepEqual({ exitCode: job.exitCode, parts: job.parts }, { exitCode: 0, parts: ['fine\t\ngood\t\n'] }, job.log);
});

test('balancing evens out Zipf keys, keeps each key in one sorted part, and survives a retry', async (t) => {
  const input = [...zipfKeys(60_000)];
  const job = await runJob(driver, {
    input: [input.slice(0, 3).join(''), input.slice(3).join('')],
    files: { 'flaky.sh': 'case $mapred_task_id in *_r_000001_0) cat; exit 1;; esac; cat' },
    properties: { 'mrbridge.balance': true },
    args: ['-mapper', 'cat', '-reducer', 'sh flaky.sh', '-numReduceTasks', '4'],
  });
  const parts = job.parts.map((part) => part.split(/(?<=\n)/));
  const digest = (records: string[]) => createHash('md5').update(records.toSorted().join('')).digest('hex');
  t.regex(job.log, /_r_000001_0, Status : FAILED/);
  t.is(digest(parts.flat()), digest(input.join('').split(/(?<=\n)/)));
  t.true(parts.every((part) => part.every((line, i) => i === 0 || part[i - 1] <= line)));
  t.is(parts.flatMap((part) => [...new Set(part)]).length, new Set(parts.flat()).size);
  t.true(Math.max(...parts.map((part) => part.length)) <= 1.1 * 15_000);
});

test('a Java mapper, partitioner and comparator go through the broker', (t) =>
  assertSameAsStock(t, {
    input: [0, 1].map((map) => lines(500, (n) => `v${map}-${n}\t${(n * 7919 + map * 500) % 1000}x${map}`)),
    properties: {
      'mapred.output.key.comparator.class': 'org.apache.hadoop.mapred.lib.KeyFieldBasedComparator',
      'mapred.text.key.comparator.options': '-r',
    },
    args: [
      ...['-inputformat', 'KeyValueTextInputFormat', '-mapper', 'org.apache.hadoop.mapred.lib.InverseMapper'],
      ...['-partitioner', 'org.apache.hadoop.mapred.lib.BinaryPartitioner', '-reducer', 'cat', '-numReduceTasks', '2'],
    ],
  }));

test.after('no job has left a topic or a folder, whether it succeeded or failed', async (t) => {
  t.deepEqual(await leftovers(driver), []);
});
