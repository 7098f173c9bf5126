import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import test from 'ava';
import { execa } from 'execa';
import { packagePath } from '../../../bridge/base/paths.ts';
import { Driver, scratchFolder } from '../../harness/driver.ts';
import { lines } from '../../harness/jobs.ts';

const root = scratchFolder('try');
const noCluster = new Driver(join(root, 'home'));
let folders = 0;
test.after.always(() => rmSync(root, { recursive: true }));

function folderWith(files) {
  const cwd = join(root, `${folders++}`);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), content);
  }
  return cwd;
}

const tryIn = (cwd: string, ...args: string[]) => noCluster.run(['try', ...args], { cwd });
const LIB = 'org.apache.hadoop.mapred.lib';

test('each stage is shown, in the partitions and order of a secondary sort, and nothing is written', async (t) => {
  const cwd = folderWith({ 'in/1': 'a\t10\r\nb\t9\r\na\t9', 'in/2.gz': gzipSync('a\t10\n'), 'in/_SUCCESS': 'x\n' });
  const { stdout, stderr, exitCode } = await tryIn(
    cwd,
    ...['-D', 'stream.num.map.output.key.fields=2', '-Dstream.num.reduce.output.key.fields=2'],
    ...[
      '-D',
      'mapreduce.partition.keypartitioner.options=-k1,1',
      '-D',
      'mapred.text.key.comparator.options=-k1,1 -k2,2n',
    ],
    ...['-D', `mapred.output.key.comparator.class=${LIB}.KeyFieldBasedComparator`, '-numReduceTasks', '2'],
    ...['-partitioner', `${LIB}.KeyFieldBasedPartitioner`, '-input', 'i*', '-output', 'out', '--rows', '3'],
    ...['-mapper', 'cat /dev/stdin', '-combiner', 'cat', '-reducer', 'cut -f2'],
  );
  t.deepEqual([exitCode, stderr, readdirSync(cwd)], [0, '', ['in']]);
  t.regex(stdout, /== Map output: 4 records\na\t10\nb\t9\na\t9\n…\n== Combiner output: 4 records/);
  // Java hashes "a" to 97.
  t.regex(stdout, /== Output of reducer 0: 1 record\n9\n.*== Output of reducer 1: 3 records\n9\n10\n10$/s);
});

test('only the first lines are read, and a task gets its variables, files and archives', async (t) => {
  const cwd = folderWith({
    in: lines(5000, String),
    'm.sh': 'echo "$(wc -l) $A $my_name $(basename $map_input_file) $(cat d/x)"',
    x: 'y',
  });
  await execa('tar', ['-czf', 'data.tgz', 'x'], { cwd });
  const args = [
    '-D',
    'my.name=a b',
    '-files',
    'm.sh#run',
    '-archives',
    'data.tgz#d',
    '-cmdenv',
    'A=1',
    '-input',
    'in',
    '-mapper',
    'run',
  ];
  t.regex((await tryIn(cwd, ...args)).stdout, /Map output: 1 record\n1000 1 a b in y\n/);
  t.regex((await tryIn(cwd, '--lines', '7', ...args)).stdout, /\n7 1 a b/);
});

const FILES = {
  in: 'a 1\nb\nc 3\n',
  'm.py': 'import sys\nfor line in sys.stdin:\n    key, value = line.split()\n',
  'crlf.sh': '#!/bin/sh\r\ncat\r\n',
  'look.py': 'open("status.tsv")\n',
};
for (const [args, expected] of [
  [
    ['-files', 'm.py', '-mapper', 'python3 m.py'],
    /Python error at m\.py, line 3: ValueError.*\(file:\S+\/in, line 2\):\nb$/s,
  ],
  [
    ['-mapper', 'cat', '-reducer', "awk '/^c/ { exit 2 }'"],
    /exit status 2.*breaks the reducer \(key "c 3"\):\nc 3\t$/s,
  ],
  [
    ['-mapper', 'python3 m.py'],
    /Warning: .*not shipped with the job\. Add -file m\.py.*Probable cause: .*was not shipped/s,
  ],
  [['-files', 'look.py', '-mapper', 'python3 look.py'], /Next step: Add status\.tsv to -files\.$/],
  [['-files', 'crlf.sh', '-mapper', 'crlf.sh'], /carriage return/],
  [['-mapper', 'cut -c1 | sort'], /Warning: .*no shell.*Probable cause: .*no shell/s],
  [['-D', 'mapred.task.timeout=300', '-mapper', 'sleep 60'], /timed out/],
  [['-mapper', 'cat', '-D', 'a=b'], /Put -D first/],
  [['-maper', 'cat'], /Did you mean -mapper\?/],
  [
    ['-mapper', 'cat', '-partitioner', 'KeyFieldBasedPartitioner'],
    /Use -partitioner org\.apache\.hadoop\.mapred\.lib\.Key/,
  ],
  [['-mapper', 'cat', '-partitioner', `${LIB}.TotalOrderPartitioner`], /cannot be tried here/],
  [['-mapper', 'cat', '-io', 'typedbytes'], /does not read and write plain text/],
  [['-mapper', 'cat', '-input', 'absent'], /absent is not on this machine/],
]) {
  test(`it fails, and says why: ${args.join(' ')}`, async (t) => {
    const { exitCode, stderr } = await tryIn(folderWith(FILES), ...args, '-input', 'in');
    t.is(exitCode, 1);
    t.regex(stderr, expected);
  });
}

test('maps that drop everything are pointed out', async (t) => {
  t.like(await tryIn(folderWith(FILES), '-input', 'in', '-mapper', 'sed d'), {
    exitCode: 0,
    stderr: 'Warning: The maps read 3 records and wrote none. Check that -input is what the mapper expects.',
  });
});

test("the Python sample's lookup table may be saved in any usual way", async (t) => {
  const join = (table: string) =>
    execa('python3', [packagePath('jobs', 'visits', 'join_offices.py')], {
      cwd: folderWith({ 'offices.csv': table }),
      input: 'a\t2\n',
      reject: false,
    });
  for (const table of ['host,office\na,North\n', '\uFEFFOffices\r\n\r\n"Office";Host\r\n;\r\nNorth ; A\r\n'])
    t.is((await join(table)).stdout, 'North\t2');
  t.regex((await join('host,office\na,North\na,South\n')).stderr, /line 3: a already has another office/);
  t.regex((await join('a,North\n')).stderr, /has no header/);
});
