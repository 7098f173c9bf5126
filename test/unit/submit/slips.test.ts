import test from 'ava';
import { jobAndAttempt } from '../../../bridge/cli/job/ids.ts';
import { specToTry } from '../../../bridge/debug/try-spec.ts';
import { probableCause } from '../../../bridge/diagnosis/causes/attempt.ts';
import { parseArguments } from '../../../bridge/job/arguments.ts';
import { noMapOutput, warningsFor } from '../../../bridge/submit/warnings/warnings.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';

const LIB = 'org.apache.hadoop.mapred.lib';
const TWO_FIELDS = ['-D', 'stream.num.map.output.key.fields=2'];
const partitioned = (options: string) => [
  ...TWO_FIELDS,
  '-D',
  `mapred.text.key.partitioner.options=${options}`,
  '-partitioner',
  `${LIB}.KeyFieldBasedPartitioner`,
];
const compared = (options: string) => [
  ...TWO_FIELDS,
  '-D',
  `mapred.text.key.comparator.options=${options}`,
  '-D',
  `mapred.output.key.comparator.class=${LIB}.KeyFieldBasedComparator`,
];
const specOf = (args: string[]) =>
  specToTry(parseArguments([...args, '-input', 'in', '-mapper', 'cat']), process.cwd(), profileOf('3.3.5'));

for (const [args, expected] of [
  [partitioned('-k1'), /partitioner's -k1 runs .* use -k1,1/],
  [compared('-k1 -k2,2n'), /comparator's -k1 runs/],
  [[...TWO_FIELDS, '-numReduceTasks', '2'], /all of them choose the reducer/],
  [['-D', 'mapred.reduce.task=2'], /Did you mean mapred\.reduce\.tasks\?/],
  [['-Dstream.num.map.output.key.field=2'], /Did you mean stream\.num\.map\.output\.key\.fields\?/],
  [['-jobconf', 'Mapred.Job.Name=x'], /Did you mean mapred\.job\.name\?/],
  [['-D', 'mrbrige.shuffle=pull'], /Did you mean mrbridge\.shuffle\?/],
  [['-D', 'mapred.reduce.tasks=two'], /"two", which is not a whole number/],
  [['-D', 'mapreduce.task.timeout=600,000'], /not a whole number/],
  [['-reducer', 'sort | uniq'], /reducer will get "\|" as a plain argument/],
  [['-reducer', 'node tools/build.mjs'], /is here but is not shipped with the job\. Add -file tools\/build\.mjs/],
  [['-reducer', 'node tools/build.mjs', '-file', 'tools/build.mjs'], /Call it "build\.mjs"/],
]) {
  test(`a warning for ${args.join(' ')}`, (t) => {
    const warnings = warningsFor(specOf(args));
    t.is(warnings.length, 1);
    t.regex(warnings[0], expected);
  });
}

test('none for what is right', (t) => {
  const properties = [
    'mapred.max.split.size=1',
    'mapreduce.job.tags=a',
    'mapred.task.timeout=${own}',
    'my.reduce.tasks=two',
  ];
  const commands = [
    'cut -d | -f1',
    'tr , |',
    'tr | ,',
    "sh -c 'sort | uniq'",
    'awk -F| {print}',
    'grep -E a|b',
    'sort -t | -k2',
  ];
  const jobs = [
    ...[partitioned('-k1,1'), partitioned('-k2'), compared('-k1,1 -k2'), compared('-k1n -k2'), TWO_FIELDS],
    ...properties.map((property) => ['-D', property]),
    ...commands.map((command) => ['-reducer', command]),
    ['-files', 'tools', '-reducer', 'node ./tools/build.mjs'],
  ];
  t.deepEqual(
    jobs.flatMap((args) => warningsFor(specOf(args))),
    [],
  );
});

test('maps that read records and wrote none', (t) => {
  const warnings = (read: bigint, written: bigint) =>
    noMapOutput({ 'Map-Reduce Framework': { 'Map input records': read, 'Map output records': written } });
  t.regex(warnings(9560n, 0n)[0], /read 9,560 records and wrote none/);
  t.deepEqual([warnings(0n, 0n), warnings(9n, 1n), noMapOutput({})].flat(), []);
});

test('advice that can work', (t) => {
  const nextStep = (evidence) =>
    probableCause({
      spec: specOf(['-archives', 'env.tgz#venv']),
      role: 'Mapper',
      command: 'run',
      stderr: '',
      details: 'subprocess failed with code 1',
      ...evidence,
    }).nextStep;
  for (const stderr of [
    "FileNotFoundError: [Errno 2] No such file or directory: 'status.tsv'",
    "Error: ENOENT: no such file or directory, open './status.tsv'",
    'cat: status.tsv: No such file or directory',
  ])
    t.is(nextStep({ stderr }), 'Add status.tsv to -files.');
  t.notRegex(nextStep({ stderr: 'cat: /data/status.tsv: No such file or directory' }), /-files/);
  t.regex(
    nextStep({ command: 'venv/bin/python m.py', details: 'Cannot run program "venv/bin/python": error=2' }),
    /List the archive/,
  );
  t.regex(
    nextStep({ details: "IllegalArgumentException: Can't read partitions file" }),
    /mapreduce\.totalorderpartitioner\.path/,
  );
});

test('ids are taken without their leading zeros', (t) => {
  const full = { job: 'job_12_0027', attempt: 'attempt_12_0027_r_000003_1' };
  t.deepEqual([jobAndAttempt('job_12_27', 'r_3_1'), jobAndAttempt('attempt_12_27_r_3_1')], [full, full]);
  t.throws(() => jobAndAttempt('job_12_28', full.attempt), { code: 'BAD_FORMAT' });
});
