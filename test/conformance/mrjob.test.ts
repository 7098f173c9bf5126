import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../bridge/base/paths.ts';
import { sharedCluster } from '../harness/jobs.ts';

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

(hasMrjob ? test : test.skip)(
  'mrjob runs two steps with a combiner and SORT_VALUES, and reads its counters',
  async (t) => {
    const cwd = join(driver.home, 'tests', 'mrjob');
    mkdirSync(cwd, { recursive: true });
    writeFileSync(join(cwd, 'ranks.py'), MRJOB);
    writeFileSync(join(cwd, 'in.txt'), 'bee ant ape ant\nant bat ape asp\n');
    const options = [
      '--hadoop-bin',
      packagePath('dist', 'bin', 'mrbridge-hadoop'),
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
