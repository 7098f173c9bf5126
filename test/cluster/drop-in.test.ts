import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../bridge/base/paths.ts';
import { runStreamingJob } from '../../bridge/index.ts';
import { runJob, sharedCluster } from '../harness/jobs.ts';

const driver = sharedCluster();
const python = process.env.PYTHON ?? 'python3';
const hasMrjob = !(await execa(python, ['-c', 'import mrjob.job'], { reject: false })).failed;

const MRJOB = `
from mrjob.job import MRJob
from mrjob.step import MRStep

class Ranks(MRJob):
    SORT_VALUES = True

    def steps(self):
        return [MRStep(mapper=self.words, combiner=self.add, reducer=self.by_initial), MRStep(reducer=self.in_order)]

    def words(self, _, line):
        for word in line.split():
            self.increment_counter("test", "words")
            yield word, 1

    def add(self, word, counts):
        yield word, sum(counts)

    def by_initial(self, word, counts):
        yield word[0], "%d %s" % (sum(counts), word)

    def in_order(self, initial, entries):
        yield initial, list(entries)

if __name__ == "__main__":
    Ranks.run()
`;

test('hadoop jar takes the streaming jar of an old script, and logs as Hadoop does', async (t) => {
  const command = ['hadoop', 'jar', '/usr/lib/hadoop/contrib/streaming/hadoop-streaming-1.2.1.jar'];
  const job = await runJob(driver, { command, input: ['b\na\n'], args: ['-mapper', 'cat', '-reducer', 'cat'] });
  t.deepEqual(job.parts, ['a\t\nb\t\n']);
  t.regex(job.log, /^\d\d\/\d\d\/\d\d \d\d:\d\d:\d\d INFO streaming.StreamJob: {2}map 100% {2}reduce 100%$/m);
  t.regex((await driver.must(['hadoop', 'job', '-status', job.id])).stdout, /reduce\(\) completion: 1\.0/);
});

test("version and fs give Hadoop's answers and exit codes", async (t) => {
  t.regex((await driver.must(['hadoop', 'version'])).stdout, /^Hadoop 1\.2\.1\n/);
  const { exitCode, stderr } = await driver.run(['fs', '-ls', '/absent']);
  t.is(exitCode, 255);
  t.regex(stderr, /No such file or directory/);
});

test('the typed API submits a job and follows it', async (t) => {
  await driver.write('/tests/api/in/a', 'x\ny\n');
  const events = [];
  const args = ['-input', '/tests/api/in', '-output', '/tests/api/out', '-mapper', 'cat', '-reducer', 'wc -l'];
  const result = await runStreamingJob(args, { home: driver.home, onEvent: (event) => events.push(event) });
  t.like(result, { exitCode: 0, state: 'succeeded', output: '/tests/api/out' });
  t.is(result.counters['Map-Reduce Framework']['Reduce input records'], 2n);
  t.deepEqual(events.find(({ type }) => type === 'planned').shuffle, 'auto');
  t.deepEqual(events.at(-1), { type: 'progress', map: 1, shuffle: 1, reduce: 1 });
});

(hasMrjob ? test : test.skip)(
  'mrjob runs two steps with a combiner and SORT_VALUES, and reads its counters',
  async (t) => {
    const cwd = join(driver.home, 'tests', 'mrjob');
    mkdirSync(cwd, { recursive: true });
    writeFileSync(join(cwd, 'ranks.py'), MRJOB);
    writeFileSync(join(cwd, 'in.txt'), 'bee ant ape ant\nant bat ape asp\n');
    const options = [
      '--hadoop-bin',
      packagePath('dist', 'bin', 'mrbridge-hadoop.js'),
      '--hadoop-streaming-jar',
      'hadoop-streaming.jar',
    ];
    const { stdout, stderr } = await execa(python, ['ranks.py', '-r', 'hadoop', '--no-conf', ...options, 'in.txt'], {
      cwd,
      env: { MRBRIDGE_HOME: driver.home },
    });
    t.is(stdout, '"a"\t["1 asp", "2 ape", "3 ant"]\n"b"\t["1 bat", "1 bee"]');
    t.regex(stderr, /\ttest\n\t\twords=8\n/);
    t.is(stderr.match(/Shuffle: auto/g).length, 2);
  },
);
