import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import test from 'ava';
import { sum } from '../../bridge/base/units.ts';
import { ShuffleStorage } from '../../bridge/shuffle/storage.ts';
import { EXPECTED_PARTS, startGatedJob } from '../harness/gated-job.ts';
import { sortRecords, zipfKeys } from '../harness/inputs.ts';
import { eventually, leftovers, lines, runJob, SUM_AWK, sharedCluster, startJob } from '../harness/jobs.ts';
import { agentsOf } from '../harness/meter.ts';

const driver = sharedCluster();
const COUNTERS = [
  'Map input records',
  'Map output records',
  'Map output bytes',
  'Combine input records',
  'Combine output records',
  'Reduce input records',
  'Reduce input groups',
  'Reduce output records',
];

async function assertSameAsStock(t, spec, modes = ['push', 'pull'], counters = COUNTERS) {
  const run = (mode: string) =>
    runJob(driver, { ...spec, properties: { ...spec.properties, 'mrbridge.shuffle': mode } });
  const [stock, ...bridged] = await Promise.all(['stock', ...modes].map(run));
  t.is(stock.exitCode, 0, stock.log);
  t.true(stock.parts.join('').length > 0);
  for (const [i, job] of bridged.entries()) {
    t.regex(job.log, new RegExp(`Shuffle: ${modes[i]}\\n`));
    t.deepEqual(job.parts, stock.parts, job.log);
    t.deepEqual(counters.map(job.counter), counters.map(stock.counter));
  }
}

test.serial('Ctrl-C kills the job and leaves nothing behind', async (t) => {
  const job = await startGatedJob(driver, 'map');
  await job.reachGate();
  t.is((await leftovers(driver)).length, 2);
  // Two of four maps have tags and no reducer has its input, which is a quarter of the shuffle.
  t.notRegex(job.client.log(), /shuffle ([3-9]\d|100)%/);
  job.client.kill('SIGINT');
  const { exitCode, marked, log } = await job.finished();
  t.deepEqual({ exitCode, marked }, { exitCode: 130, marked: false });
  t.regex(log, /It was killed/);
  t.deepEqual(await leftovers(driver), []);
  await eventually('its agents have ended', () => agentsOf(driver.home).length === 0);
});

test.serial('a job that waits says for what', async (t) => {
  const slow = { input: ['a\n', 'b\n', 'c\n', 'd\n'], args: ['-mapper', 'sleep 100', '-reducer', 'NONE'] };
  const first = await startJob(driver, slow);
  await eventually('the first job is submitted', first.id);
  const second = await startJob(driver, { args: ['-mapper', 'cat'] });
  await eventually('the second one speaks', () => /Waiting/.test(second.client.log()));
  first.client.kill('SIGINT');
  t.regex((await second.finished()).log, /Waiting: number 2 in the queue, and no free slot for a map task/);
  t.notRegex((await first.finished()).log, /Waiting/);
});

test.serial('a job uses a topic that the user names, twice at once, and leaves it there', async (t) => {
  const storage = new ShuffleStorage(driver.settings);
  t.teardown(() => storage.close());
  await storage.kafka.createTopic({ topic: 'given', partitions: 2, config: {} });
  const spec = {
    properties: { 'mrbridge.kafka.topic': 'given' },
    args: ['-mapper', 'cat', '-reducer', 'cat', '-numReduceTasks', '2'],
  };
  const jobs = await Promise.all([
    runJob(driver, { ...spec, input: ['a\t1\nb\t2\n'] }),
    runJob(driver, { ...spec, input: ['c\t3\n'] }),
  ]);
  t.deepEqual(
    jobs.map(({ parts }) => parts),
    [
      ['a\t1\n', 'b\t2\n'],
      ['c\t3\n', ''],
    ],
  );
  t.true((await storage.kafka.listTopics()).includes('given'));
  t.deepEqual(await leftovers(driver), []);
});

/** Hadoop speculates on a task that is a minute old and well behind the others. This first attempt never reads on. */
for (const stage of ['m', 'r']) {
  test(`a stalled ${stage === 'm' ? 'map' : 'reducer'} is speculated, and only the winner counts`, async (t) => {
    const stall = `case $mapred_task_id in *_${stage}_000000_0) head -c 1500000; while sleep 1; do echo reporter:status:stalled >&2; done;; esac; cat`;
    const job = await startJob(driver, {
      input: [[...sortRecords(300_000)].join(''), 'a\t1\n'],
      files: { 'stall.sh': stall },
      properties: {
        'mrbridge.map.buffer.mb': 1,
        'mapred.min.split.size': 1e9,
        'mapred.reduce.slowstart.completed.maps': 1,
      },
      args: [
        '-mapper',
        'sh stall.sh',
        '-reducer',
        "sh -c 'sh stall.sh | wc -l'",
        '-numReduceTasks',
        stage === 'm' ? '1' : '3',
      ],
    });
    const { parts, counter, log } = await job.finished();
    t.is(sum(parts.map(Number)), 300_001, log);
    t.true(stage === 'm' ? counter('Launched map tasks') > 2 : counter('Launched reduce tasks') > 3);
    t.notRegex(log, /Status : FAILED/);
  });
}

test('a combiner job gives the parts and counters of stock, with more reducers than slots', (t) =>
  assertSameAsStock(t, {
    input: [lines(30_000, (n) => `w${(n * n) % 997}\t1`), lines(9000, (n) => `é${n % 50}\t2`)],
    files: { 'sum.awk': SUM_AWK },
    args: ['-mapper', 'cat', '-combiner', 'awk -f sum.awk', '-reducer', 'awk -f sum.awk', '-numReduceTasks', '5'],
  }));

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
  );
});

test('maps take over an agent from each other, and nothing else', async (t) => {
  const agent = "ps -o pid=,args= --ppid $PPID | awk '/agent-[0-9]+.cjs/ { print $1 }'";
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

test('a map that fails after writing is retried, and only the retry counts', async (t) => {
  const flaky = 'cat; case $mapred_task_id in *_0) seq 200000; exit 1;; esac';
  const job = await runJob(driver, {
    input: ['a\t1\n'],
    files: { 'flaky.sh': flaky },
    properties: { 'mrbridge.map.buffer.mb': 1 },
    args: ['-mapper', 'sh flaky.sh', '-reducer', 'sh flaky.sh'],
  });
  t.deepEqual(job.parts, ['a\t1\n']);
  t.is(job.log.match(/Status : FAILED/g)?.length, 2);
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

test('a bridge job needs no daemon', async (t) => {
  const job = await startGatedJob(driver, 'reduce', {
    env: { MRBRIDGE_DAEMON_ADDRESS: driver.settings['plugin.address'] },
  });
  job.open();
  t.deepEqual((await job.finished()).parts, EXPECTED_PARTS);
});

test('a Java class that the bridge does not know falls back, and says why', async (t) => {
  const inverse = 'org.apache.hadoop.mapred.lib.InverseMapper';
  const job = await runJob(driver, {
    input: ['a\tb\n'],
    args: ['-inputformat', 'KeyValueTextInputFormat', '-mapper', inverse, '-reducer', 'cat'],
  });
  t.true(job.log.includes(`Shuffle: stock (the mapper is the Java class ${inverse})`));
  t.deepEqual(job.parts, ['b\ta\n']);
});

test.after('no job has left a topic or a folder, whether it succeeded or failed', async (t) => {
  t.deepEqual(await leftovers(driver), []);
});
