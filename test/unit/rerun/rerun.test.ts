import { chmodSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'ava';
import { SecretKey } from '../../../bridge/base/encryption.ts';
import { specToTry } from '../../../bridge/debug/try-spec.ts';
import { mergeOptions, parseArguments, writeArguments } from '../../../bridge/job/arguments.ts';
import { changesSince } from '../../../bridge/rerun/changes.ts';
import { SavedJobs } from '../../../bridge/rerun/saved-job.ts';
import { localFilesOf, stampLocal } from '../../../bridge/rerun/stamps.ts';
import { besideParts, takeoverObstacle } from '../../../bridge/rerun/takeover.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';
import { scratchFolder } from '../../harness/driver.ts';

const root = scratchFolder('rerun');
let folders = 0;
test.after.always(() => rmSync(root, { recursive: true }));
const optionsOf = (line: string) =>
  parseArguments(
    line
      .split(' ')
      .filter(Boolean)
      .map((word) => word.replaceAll('+', ' ')),
  );

test("new options replace the job's own, files are added, and generic ones go first", (t) => {
  const earlier = optionsOf(
    '-Da=1 -D b=2 -files m.py,r.py -input x y -mapper m.py -numReduceTasks 2 -cmdenv A=1 -cmdenv B=2 -verbose',
  );
  const given = optionsOf('-input z -D a=3 -file r.py -files t#u -D mapreduce.job.reduces=4 -cmdenv A=5 -reducer r.py');
  t.is(
    writeArguments(mergeOptions(earlier, given, '/here')).join(' '),
    '-D a=3 -D b=2 -D mapreduce.job.reduces=4 -files m.py,/here/t#u -file /here/r.py -input z -mapper m.py -cmdenv A=5 -cmdenv B=2 -verbose -reducer r.py',
  );
});

/** What has changed for the maps once `edits` are made and `more` options given. */
function changes(files, edits, more = '', commands = '-mapper m.py -reducer r.py', outputSeen = true) {
  const cwd = join(root, `${folders++}`);
  mkdirSync(cwd);
  const version = (content, options) => {
    for (const [name, text] of Object.entries(content)) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), text);
    }
    const spec = specToTry(options, cwd, profileOf('1.2.1'));
    const stamps = [...localFilesOf(spec)].map(([name, path]) => [name, stampLocal(path, Number.POSITIVE_INFINITY)]);
    return { spec, conf: spec.conf, files: Object.fromEntries(stamps), outputSeen };
  };
  const all = { 'm.py': '# for r.py\n', 'r.py': '', ...files };
  const shipped = new Set(Object.keys(all).map((name) => name.split('/')[0]));
  const options = optionsOf(`-files ${[...shipped]} -input in ${commands}`);
  const earlier = version(all, options);
  const now = version(edits, mergeOptions(options, optionsOf(more), cwd));
  return changesSince(earlier, now.spec, now);
}

for (const [title, args, programs, keySettings = []] of [
  ['nothing, though the file was written again', [{}, { 'm.py': '# for r.py\n' }], []],
  ["the reducer's script", [{}, { 'r.py': 'x' }], []],
  ['another reducer', [{}, { 'new.py': 'x' }, '-reducer python3+new.py -file new.py'], []],
  [
    'how tasks run, and the output',
    [
      {},
      {},
      '-D mapred.job.name=x -D mapred.reduce.max.attempts=1 -D mapred.output.compress=true -D stream.num.reduce.output.key.fields=2',
    ],
    [],
  ],
  ["the mapper's script", [{}, { 'm.py': 'x' }], ['the file m.py']],
  ['a file that nothing names', [{ 't.tsv': '' }, { 't.tsv': 'x' }], ['the file t.tsv']],
  [
    "the reducer's data",
    [{ 't.tsv': '' }, { 't.tsv': 'x' }, '', '-mapper m.py -reducer r.py+t.tsv'],
    ['the file t.tsv'],
  ],
  ['a reducer that the mapper imports', [{ 'm.py': 'from r import key\n' }, { 'r.py': 'x' }], ['the file r.py']],
  ['a reducer that a library imports', [{ 'lib.py': 'import os, r\n' }, { 'r.py': 'x' }], ['the file r.py']],
  [
    'a reducer that a variable names',
    [{}, { 'r.py': 'x' }, '', '-mapper m.py -reducer r.py -cmdenv LIB=r.py'],
    ['the file r.py'],
  ],
  [
    'a reducer that is the combiner',
    [{}, { 'r.py': 'x' }, '', '-mapper m.py -combiner r.py -reducer r.py'],
    ['the file r.py'],
  ],
  ['one script for both', [{}, { 'r.py': 'x' }, '', '-mapper r.py+map -reducer r.py+reduce'], ['the file r.py']],
  [
    "a user's properties, named much as Hadoop's are",
    [{}, {}, '-D mapred.session.timeout=1 -D mapred.cache.size=1 -D stream.reduce.least=1'],
    ['mapred.cache.size', 'mapred.session.timeout', 'stream.reduce.least'],
  ],
  [
    "a property of Hadoop's that the mapper reads",
    [{ 'm.py': 'os.environ["mapreduce_job_name"]' }, {}, '-D mapred.job.name=x -D mapred.task.timeout=1'],
    ['mapred.job.name'],
  ],
  ['the size of the heap', [{}, {}, '-D mapred.child.java.opts=-Xmx1g'], []],
  ["the JVM's encoding", [{}, {}, '-D mapred.child.java.opts=-Dfile.encoding=UTF-8'], ['mapred.child.java.opts']],
  [
    'commands and variables',
    [{}, {}, '-D least=2 -mapper cat -combiner uniq -cmdenv A=1'],
    ['-cmdenv', 'least', 'the combiner', 'the mapper'],
  ],
  [
    'the keys',
    [{}, {}, '-D stream.num.map.output.key.fields=2 -numReduceTasks 3'],
    [],
    ['mapred.reduce.tasks', 'stream.num.map.output.key.fields'],
  ],
]) {
  test(`what counts as changed for the maps: ${title}`, (t) => {
    const found = changes(...args);
    t.deepEqual([found.programs.sort(), found.keySettings.sort(), found.numbered], [programs, keySettings, false]);
  });
}

const withMapper = (mapper: string) => `-mapper ${mapper} -reducer python3+main.py`;
const mendMain = (files, commands = withMapper('m.py')) =>
  changes({ 'main.py': '', ...files }, { 'main.py': 'x' }, '', commands);

for (const [title, doubt, files, commands] of [
  ['a shipped folder imports it', 'pkg/a/b.py has the word "main"', { 'pkg/a/b.py': 'from main import label' }],
  ['the command imports it', 'the mapper has the word "main"', {}, withMapper('python3+-c+"import+main;main.go()"')],
  ['the command runs it as a module', 'the mapper has the word "main"', {}, withMapper('python3+-mmain')],
  ['an import goes over two lines', 'm.py has the word "main"', { 'm.py': 'import os, \\\n  main' }],
  ['C includes it', 'm.c has the word "main"', { 'm.c': '#include "main.py"' }],
  ['the mapper is in HDFS', 'h.sh cannot be examined', {}, `${withMapper('h.sh')} -cacheFile hdfs:///h.sh#h.sh`],
  ['the mapper is in an archive', 'a cannot be examined', {}, `${withMapper('a/m')} -cacheArchive hdfs:///a.zip#a`],
  ['the mapper is compiled', 'm.bin cannot be examined', { 'm.bin': '\x7fELF\0' }],
  ['a file is too large to read', 'big.py cannot be examined', { 'big.py': ' '.repeat(5e6) }],
  ['the mapper lists its folder', 'm.py may look for files', { 'm.py': 'for name in os.listdir("."):' }],
  ['the mapper imports by a variable', 'm.py may look for files', { 'm.py': 'importlib.import_module(name)' }],
  ['a wildcard fits it', 'm.sh may look for files', { 'm.sh': 'cat ./*.py' }],
  ['a shell takes every file', 'm.sh may look for files', { 'm.sh': 'for each in *; do cat $each; done' }],
]) {
  test(`the reducer's script counts for the maps if ${title}`, (t) => {
    t.like(mendMain(files, commands), { programs: ['the file main.py'], doubts: [doubt] });
  });
}

test("the reducer's script is its own where all that the maps may run has been read, and does not lead to it", (t) => {
  const files = {
    'pkg/map.py': '# Feeds main.py\nif __name__ == "__main__": print(a * b, re.compile(".*"), domain)',
    'm.sh': 'exec cat *.tsv',
    'stop-words.txt': 'find\nglob\n',
  };
  t.deepEqual(mendMain(files, withMapper('/bin/sh+m.sh')).programs, []);
});

test('code that cannot be examined may read any property, and its number', (t) => {
  t.like(changes({ 'm.bin': '\0' }, {}, '-D mapred.job.name=x'), { programs: ['mapred.job.name'], numbered: true });
  t.like(changes({ 'm.bin': '\0' }, {}), { programs: [], unrepeated: [] });
});

test("a mapper may depend on its job's id, the number of maps or the output folder", (t) => {
  const unrepeated = (text: string, outputSeen: boolean) =>
    changes({ 'm.py': text }, {}, '', '-D mapred.output.dir=hdfs://m/to/out -mapper m.py', outputSeen).unrepeated;
  for (const variable of ['mapred_job_id', 'mapreduce_job_maps', 'mapred_output_dir'])
    t.regex(unrepeated(`$${variable}`, true).join(), /^m\.py names mapred\S+, which a rerun does not repeat$/);
  for (const text of ['put x /to/out/x', '$mapred_work_output_dir/../../x', '\0']) {
    t.deepEqual(unrepeated(text, false), ['m.py may have written to the output folder']);
    t.deepEqual(unrepeated(text, true), []);
  }
  t.deepEqual(unrepeated('print(1)', false), []);
});

test("whatever is in the output folder beside the reducers' parts may be a mapper's", (t) => {
  const names = [
    '',
    '/_logs/a',
    '/_temporary/1',
    '/part-00000.gz',
    '/part-00001/data',
    '/part-00002',
    '/_bad',
    '/side',
  ];
  const output = Object.fromEntries(names.map((name) => [`hdfs://m/out${name}`, '1@1']));
  t.deepEqual(besideParts({ facts: { reducers: 2 }, end: { output } }), ['_bad', 'part-00002', 'side']);
});

test("a mapper that reads its task's number keeps output only for that number", (t) => {
  t.true(changes({ 'm.py': 'os.environ["mapreduce_task_partition"]' }, {}).numbered);
});

test('a file that changed while the job was submitted matches nothing', (t) => {
  const path = join(root, 'late');
  writeFileSync(path, 'x');
  t.not(stampLocal(path, 0), stampLocal(path, 0));
});

test('an output folder is taken over only if the failed job left all of it', (t) => {
  const inOut = (stamps) => ({
    'hdfs://m/out': 'folder',
    ...Object.fromEntries(Object.entries(stamps).map(([name, stamp]) => [`hdfs://m/out/${name}`, stamp])),
  });
  const job = {
    job: 'job_12_0007',
    madeOutput: true,
    end: { state: 'failed', output: inOut({ 'part-00000': '9@1' }) },
  };
  const obstacle = (stamps, changed = {}) => takeoverObstacle(inOut(stamps), [{ ...job, ...changed }]);
  t.is(obstacle({}), undefined);
  t.is(
    obstacle({ 'part-00000': '9@1', _logs: 'folder', '_logs/job_12_0007_conf.xml': '1@2', _temporary: 'folder' }),
    undefined,
  );
  t.is(obstacle({ _SUCCESS: '0@2' }), 'it holds _SUCCESS');
  for (const stamps of [
    { 'part-00000': '9@2' },
    { 'part-00001': '9@1' },
    { '_logs/job_12_00071': '1@2' },
    { '_temporary/1': 'folder' },
  ])
    t.regex(obstacle(stamps), /not known to have written/);
  t.regex(obstacle({ 'part-00000': '9@1' }, { end: undefined }), /holds part-00000/);
  for (const changed of [{ madeOutput: false }, { end: { state: 'succeeded' } }])
    t.is(obstacle({}, changed), 'no failed job made it');
});

test("a saved job is its user's alone, with its key, and one that others could have written is refused", (t) => {
  const jobs = new SavedJobs(root);
  const key = new SecretKey();
  jobs.save({ job: 'job_1_0001', args: ['-mapper', 'cat'], cwd: '/', facts: {}, conf: {}, shuffle: { key } });
  const file = join(root, 'saved-jobs', 'job_1_0001.json');
  t.deepEqual([statSync(file).mode & 0o777, jobs.get('job_1_0001').shuffle.key.reveal()], [0o600, key.reveal()]);
  for (const [text, code] of [
    ['{"format":3}', 'UNSUPPORTED'],
    ['{', 'BAD_FORMAT'],
  ]) {
    writeFileSync(file, text);
    t.throws(() => jobs.get('job_1_0001'), { code });
  }
  chmodSync(file, 0o666);
  t.throws(() => jobs.get('job_1_0001'), { code: 'REFUSED' });
  t.throws(() => jobs.get('job_1_0002'), { code: 'NOT_FOUND' });
});
