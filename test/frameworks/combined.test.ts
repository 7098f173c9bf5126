// Mending a job that reads many small files with CombineTextInputFormat.

import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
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
    `Input: \\S+/${BAD.name}\\n  Split: 1\\d pieces, from \\S+/log-2\\d.gz to \\S+/log-39.gz\\.`,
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
