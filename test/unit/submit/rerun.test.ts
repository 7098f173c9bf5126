import { chmodSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { SecretKey } from '../../../bridge/base/encryption.ts';
import { specToTry } from '../../../bridge/debug/try-spec.ts';
import { profileOf } from '../../../bridge/hadoop/versions.ts';
import { mergeOptions, parseArguments, writeArguments } from '../../../bridge/streaming/arguments.ts';
import { changesSince } from '../../../bridge/submit/changes.ts';
import { SavedJobs } from '../../../bridge/submit/saved-job.ts';
import { localFilesOf, stampLocal } from '../../../bridge/submit/stamps.ts';
import { takeoverObstacle } from '../../../bridge/submit/takeover.ts';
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
function changes(files, edits, more = '', commands = '-mapper m.py -reducer r.py') {
  const cwd = join(root, `${folders++}`);
  mkdirSync(cwd);
  const version = (content, options) => {
    for (const [name, text] of Object.entries(content)) writeFileSync(join(cwd, name), text);
    const spec = specToTry(options, cwd, profileOf('1.2.1'));
    const stamps = [...localFilesOf(spec)].map(([name, path]) => [name, stampLocal(path, Number.POSITIVE_INFINITY)]);
    return { spec, conf: spec.conf, files: Object.fromEntries(stamps) };
  };
  const all = { 'm.py': '# for r.py\n', 'r.py': '', ...files };
  const options = optionsOf(`-files ${Object.keys(all)} -input in ${commands}`);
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
  jobs.save({ job: 'job_1_0001', args: ['-mapper', 'cat'], shuffle: { key } });
  const file = join(root, 'saved-jobs', 'job_1_0001.json');
  t.deepEqual([statSync(file).mode & 0o777, jobs.get('job_1_0001').shuffle.key.reveal()], [0o600, key.reveal()]);
  for (const [text, code] of [
    ['{"format":2}', 'UNSUPPORTED'],
    ['{', 'BAD_FORMAT'],
  ]) {
    writeFileSync(file, text);
    t.throws(() => jobs.get('job_1_0001'), { code });
  }
  chmodSync(file, 0o666);
  t.throws(() => jobs.get('job_1_0001'), { code: 'REFUSED' });
  t.throws(() => jobs.get('job_1_0002'), { code: 'NOT_FOUND' });
});
