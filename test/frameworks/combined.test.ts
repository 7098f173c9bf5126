// Mending a job that reads many small files with CombineTextInputFormat.

import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import test from 'ava';
import { defined } from '../harness/java-parity.ts';
import { lines, sharedCluster } from '../harness/jobs.ts';

const driver = sharedCluster();
const cwd = mkdtempSync(join(driver.home, 'combined-'));
const input = `/tests/${randomUUID()}`;
const FILES = 40;
const BAD = { name: 'log-32.gz', line: 7 };
const nameOf = (file: number) => `log-${String(file).padStart(2, '0')}.gz`;
const contentOf = (name: string, isMended = false) =>
  gzipSync(lines(20, (n) => (name === BAD.name && n + 1 === BAD.line && !isMended ? 'broken' : `${name} ${n}`)));
const MAPPER = 'import sys\nfor line in sys.stdin:\n    name, number = line.split()[-2:]\n    print(name)\n';
const JOB = ['-inputformat', 'org.apache.hadoop.mapred.lib.CombineTextInputFormat', '-file', 'map.py'];
const PROGRAMS = ['-mapper', 'python3 map.py', '-reducer', 'uniq -c'];
const IGNORE_KEY = { 'stream.map.input.ignoreKey': true };
const FOUND = new RegExp(
  `Input: \\S+/${BAD.name}\\n[^]*breaks the mapper \\(\\S+/${BAD.name}, line ${BAD.line}\\):\\nbroken`,
);

test.before(async () => {
  writeFileSync(join(cwd, 'map.py'), MAPPER);
  mkdirSync(join(cwd, 'logs'));
  for (let file = 0; file < FILES; file++) writeFileSync(join(cwd, 'logs', nameOf(file)), contentOf(nameOf(file)));
  await driver.hdfs.setUpDirectory('MKDIRS', '/tests', '777');
  await driver.must(['fs', '-put', 'logs', input], { cwd });
});

test('try names the file and the line, on this machine and in HDFS', async (t) => {
  for (const path of ['logs', input]) {
    const { exitCode, stdout, stderr } = await driver.run(
      ['try', ...defined(IGNORE_KEY), ...JOB, ...PROGRAMS, '-input', path],
      { cwd },
    );
    t.is(exitCode, 1);
    t.regex(stdout, /from the start of \S+log-00.gz and of 39 more files/);
    t.regex(stderr, FOUND);
  }
});

test('so do the diagnosis and replay, and a rerun maps only the split with the file that was mended', async (t) => {
  const properties = defined({
    ...IGNORE_KEY,
    'mapreduce.map.maxattempts': 1,
    'mapreduce.input.fileinputformat.split.maxsize': contentOf(nameOf(0)).length * 22,
    // So that the first split is mapped before the second fails.
    'mapreduce.job.running.map.limit': 1,
    'mrbridge.group': 'never',
  });
  const options = { cwd, env: { MRBRIDGE_KEEP_FAILED_MINUTES: '' } };
  const paths = ['-input', input, '-output', `${input}-out`];
  const failed = await driver.run(['streaming', '--json', ...properties, ...JOB, ...PROGRAMS, ...paths], options);
  const { job } = JSON.parse(failed.stdout);
  t.teardown(() => driver.run(['job', 'forget', job]));
  const named = new RegExp(
    `Input: \\S+/${BAD.name}, line ${BAD.line}\\n  Split: 1\\d pieces, from \\S+/log-2\\d.gz to \\S+/log-39.gz\\.`,
  );
  t.regex(failed.stderr, named);
  t.regex((await driver.must(['job', 'status', job])).stdout, named);
  t.regex((await driver.must(['job', 'replay', job], { cwd })).stdout, FOUND);

  writeFileSync(join(cwd, BAD.name), contentOf(BAD.name, true));
  await driver.must(['fs', '-put', '-f', BAD.name, input], { cwd });
  const { stderr } = await driver.must(['job', 'rerun', job], options);
  t.regex(stderr, new RegExp(`The input has changed: \\S+/${BAD.name} has changed\\.`));
  t.regex(stderr, /1 of 2 maps ran no mapper/);
  t.is(
    String(await driver.parts(`${input}-out`)),
    lines(FILES, (file) => `     20 ${nameOf(file)}\t`),
  );
});

/** The diagnosis of a job over these files, whose map has two attempts. */
async function diagnosisOf(files: Record<string, string | Buffer>, properties = {}) {
  const folder = mkdtempSync(join(cwd, 'input-'));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const path = `/tests/${randomUUID()}`;
  await driver.must(['fs', '-put', folder, path]);
  const all = defined({ ...IGNORE_KEY, 'mapreduce.map.maxattempts': 2, ...properties });
  const paths = ['-input', path, '-output', `${path}-out`];
  const { stdout } = await driver.run(['streaming', '--json', ...all, ...JOB, ...PROGRAMS, ...paths], { cwd });
  const { input: file, line } = JSON.parse(stdout).diagnosis;
  return { file: basename(file), line };
}

test('a second attempt names a line that lies far into the split, among long lines too', async (t) => {
  const brokenAt = (line: number, count: number, width: number) =>
    lines(count, (n) => (n + 1 === line ? 'broken' : `${'x'.repeat(width)} name ${n}`));
  const found = await Promise.all([
    diagnosisOf({ a: brokenAt(0, 20_000, 40), b: brokenAt(31_234, 50_000, 40), c: brokenAt(0, 20_000, 40) }),
    // One file alone, in lines that no pipe holds, and with the task in a container.
    diagnosisOf({ a: brokenAt(12, 20, 100_000) }, { 'mrbridge.master.input.mb': 0 }),
  ]);
  t.deepEqual(found, [
    { file: 'b', line: 31_234 },
    { file: 'a', line: 12 },
  ]);
});

test('a file that cannot be read is named, and not the one before it', async (t) => {
  const files = { 'a.gz': contentOf('a'), 'b.gz': 'no gzip', 'c.gz': contentOf('c') };
  t.deepEqual(await diagnosisOf(files), { file: 'b.gz', line: undefined });
});

test('a watched mapper may leave a little input unread, as on stock', async (t) => {
  const output = `/tests/${randomUUID()}`;
  const properties = defined({ ...IGNORE_KEY, 'mapreduce.map.maxattempts': 1 });
  const job = [...JOB, '-mapper', 'head -2', '-numReduceTasks', '0', '-input', `${input}/log-0*`, '-output', output];
  await driver.must(['streaming', ...properties, ...job], { cwd });
  t.regex(String(await driver.parts(output)), /^(log-0\d.gz) 0\t\n\1 1\t\n$/);
});
