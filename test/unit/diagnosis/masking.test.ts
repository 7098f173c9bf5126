import test from 'ava';
import { describeJob, diagnosedJobOf } from '../../../bridge/diagnosis/description.ts';
import { diagnose } from '../../../bridge/diagnosis/diagnosis.ts';
import { Inspector } from '../../../bridge/diagnosis/inspector.ts';
import { CLASSIC } from '../../../bridge/hadoop/classic/family.ts';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';
import { parseArguments, splitAssignment, valuesOf } from '../../../bridge/job/arguments.ts';

function specOf(...args: string[]) {
  const options = parseArguments(args);
  const properties = [
    ...valuesOf(options, 'D', 'jobconf').map(splitAssignment),
    ['mapred.input.dir', valuesOf(options, 'input').join()],
    ['stream.map.streamprocessor', encodeURIComponent(valuesOf(options, 'mapper').join())],
    ['stream.addenvironment', valuesOf(options, 'cmdenv').join(' ')],
  ];
  return {
    args,
    conf: new JobConf(properties, { knowsNewNames: true }),
    profile: { family: CLASSIC },
    files: [],
    cwd: '/nonexistent',
    output: 'out',
  };
}

const shown = (...args: string[]) => describeJob(specOf(...args), undefined).command.join(' ');

for (const [given, expected] of [
  [['-cmdenv', 'SHARD=hush hush'], '-cmdenv SHARD=***'],
  [['-cmdenv', 'PIN=7', '-numReduceTasks', '7'], '-cmdenv *** -numReduceTasks 7'],
  [['-cmdenv', 'A=hush', '-mapper', 'mysql -phush'], '-cmdenv A=*** -mapper mysql -p***'],
  [['-D', 'mapred.child.env=A=hush,B=quiet'], '-D mapred.child.env=A=***,B=***'],
  [['-Dmapreduce.map.env.A=hush'], '-Dmapreduce.map.env.A=***'],
  [['-D', 'db.password=one hush', '-D', 'db.password=quiet'], '-D db.password=*** -D db.password=***'],
  [['-jobconf', 'fs.azure.account.key.a=hush'], '-jobconf fs.azure.account.key.a=***'],
  [['-D', 'fs.s3a.server-side-encryption.key=hush'], '-D fs.s3a.server-side-encryption.key=***'],
  [['-mapper', 'm --password "a hush" --api-key=x -v'], '-mapper m --password *** --api-key=*** -v'],
  [['Main', '--db-password', 'hush', 'in'], 'Main --db-password *** in'],
  [['-D', 'own.size=1234', '-mapper', 'sort --key 1,2'], '-D own.size=1234 -mapper sort --key 1,2'],
]) {
  test(`${given.join(' ')} is shown as ${expected}`, (t) => t.is(shown(...given), expected));
}

test("the job's and the site's own lists are honoured", (t) => {
  const lists = [
    '-D',
    'mapreduce.job.redacted-properties=a, b',
    '-D',
    'hadoop.security.sensitive-config-keys=x$\n (?i)^OWN\\.',
  ];
  t.regex(shown(...lists, '-Db=hush1', '-Down.c=hush2', '-Dd=plain'), / -Db=\*\*\* -Down.c=\*\*\* -Dd=plain$/);
});

test('a diagnosis is masked alike by the client, and by a daemon that is never told the secrets', async (t) => {
  const spec = specOf('-cmdenv', 'SHARD=hush-one', '-input', 'hush-one/in', '-mapper', 'm --password hush-two');
  const description = describeJob(spec, undefined);
  t.regex(description.input[0], /hush-one\/in$/);
  t.notRegex(JSON.stringify({ ...description, input: [] }), /hush/);
  const master = { readLog: async () => 'mrbridge: last output=hush-one\nValueError: no hush-one for hush-two\n' };
  const failure = { attempt: 'attempt_1_0001_m_000000_0', web: '', details: 'subprocess failed with code 1 hush-one' };
  const [own, daemons] = await Promise.all(
    [spec, diagnosedJobOf(description, CLASSIC)].map((job) => diagnose(job, failure, master)),
  );
  t.like(own, { command: 'm --password ***', stderr: 'ValueError: no *** for ***', lastKey: '***' });
  t.notRegex(JSON.stringify(own), /hush/);
  t.deepEqual(daemons, own);
});

test('a daemon that has lost the fingerprints quotes nothing of a failure', async (t) => {
  const job = {
    status: async () => ({ end: 'failed', reason: 'It said hunter22.' }),
    counters: async () => ({}),
    newEvents: async () => [],
  };
  const told = async (description) =>
    JSON.stringify(await new Inspector(diagnosedJobOf(description, CLASSIC), job).look());
  t.regex(await told({ hasSecrets: false }), /hunter22/);
  t.notRegex(await told({ hasSecrets: true }), /hunter22/);
});
