import { once } from 'node:events';
import { createServer } from 'node:http';
import test from 'ava';
import { unparsed } from '../../../bridge/diagnosis/causes/job.ts';
import { diagnose, diagnoseRefusal, formatDiagnosis } from '../../../bridge/diagnosis/diagnosis.ts';
import { whyItEnded } from '../../../bridge/diagnosis/job-failure.ts';
import { CLASSIC } from '../../../bridge/hadoop/classic/family.ts';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';
import { YARN } from '../../../bridge/hadoop/yarn/family.ts';
import { profileOf } from '../../../bridge/toolchain/profiles.ts';

/** Its logs are read from the workers, so it needs no address. */
const JOB_TRACKER = CLASSIC.connect('', 'user');
const SYSLOG = `INFO org.apache.hadoop.mapred.MapTask: Processing split: hdfs://master/in/a.gz:0+0
WARN org.apache.hadoop.mapred.Child: Error running child
java.io.EOFException: Unexpected end of input stream
`;

// A real TaskTracker loses diagnostics only in a race, so this one stands in for its log page.
test("when Hadoop has lost an attempt's diagnostics, the cause comes from the task's own log", async (t) => {
  const worker = createServer((request, response) => response.end(request.url.includes('syslog') ? SYSLOG : ''));
  await once(worker.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => worker.close().closeAllConnections());
  const spec = { files: [], cwd: '/', profile: profileOf('1.2.1'), conf: new JobConf([], CLASSIC) };
  const failure = {
    attempt: 'attempt_1_0001_m_000000_0',
    web: `http://127.0.0.1:${worker.address().port}`,
    details: '',
  };
  t.is(
    (await diagnose(spec, failure, JOB_TRACKER)).cause,
    'The input hdfs://master/in/a.gz is empty, cut short or not really compressed.',
  );
});

test("Hadoop 2's and 3's accounts of a timeout are understood", async (t) => {
  const spec = { files: [], cwd: '/', profile: profileOf('3.4.2'), conf: new JobConf([], YARN) };
  const attempt = 'attempt_1_0001_m_000000_0';
  for (const details of [
    `AttemptID:${attempt} Timed out after 40 secs`,
    `AttemptID:${attempt} task timeout set: 40s, taskTimedOut: true; task stuck timeout set: 600s, taskStuck: false`,
  ])
    t.regex((await diagnose(spec, { attempt, web: '', details }, JOB_TRACKER)).cause, /timed out: .* for 40 seconds/);
});

function diagnoseGroup(attempt: string, stderr: string[]) {
  const spec = { files: [], cwd: '/', profile: profileOf('1.2.1'), conf: new JobConf([], CLASSIC) };
  const logs = { stderr: stderr.join('\n'), syslog: 'Processing split: hdfs://master/in/first:0+1' };
  const details = 'java.lang.RuntimeException: PipeMapRed.waitOutputThreads(): subprocess failed with code 1';
  return diagnose(
    spec,
    { attempt, web: '', details },
    { ...JOB_TRACKER, readLog: async (_web, _id, name) => logs[name] },
  );
}

test("a grouped map's failure has the split and the stderr of its last program alone", async (t) => {
  const [attempt, earlier, member] = ['000001_0', '000007_0', '000042_100'].map((id) => `attempt_1_0001_m_${id}`);
  const start = [
    `mrbridge: running ${earlier} split=hdfs://master/in/a:0+5`,
    'ValueError: of an earlier program',
    `mrbridge: records in=9 out=9 of=${earlier} split=hdfs://master/in/a:0+5`,
    `no line endmrbridge: running ${member} split=hdfs://master/in/b c:10+20`,
    'its own words',
  ];
  const end = `mrbridge: records in=3 out=2 of=${member} split=hdfs://master/in/b c:10+20`;
  const where = { attempt, member, input: 'hdfs://master/in/b c', split: { start: 10, length: 20 } };
  const failed = await diagnoseGroup(attempt, [...start, end]);
  t.like(failed, { ...where, recordsIn: 3, recordsOut: 2, stderr: 'its own words' });
  t.regex(formatDiagnosis(failed), /Running:? +split 42$/m);
  t.like(await diagnoseGroup(attempt, start), { ...where, recordsIn: undefined }, 'a task that was killed');
  t.like(await diagnoseGroup(attempt, start.slice(0, -1)), { ...where, stderr: undefined }, 'one that said nothing');
  t.like(await diagnoseGroup(attempt, ['its own words', end]), where, 'a stderr whose start was not read');
});

test("a grouped reducer's failure names its partition, and a task that is its own member names none", async (t) => {
  const [attempt, member] = ['000001_0', '000012_0'].map((id) => `attempt_1_0001_r_${id}`);
  t.regex(formatDiagnosis(await diagnoseGroup(attempt, [`mrbridge: running ${member}`])), /Running:? +partition 12$/m);
  t.like(await diagnoseGroup(attempt, [`mrbridge: running ${attempt}`, 'x']), { member: undefined, stderr: 'x' });
});

function diagnoseWithoutLogs(details: string) {
  const spec = { files: [], cwd: '/', profile: profileOf('1.2.1'), conf: new JobConf([], CLASSIC) };
  return diagnose(spec, { attempt: 'attempt_1_0001_m_000000_0', web: '', details }, JOB_TRACKER);
}

test('a task that its worker could not set up has the reason from the second line', async (t) => {
  const { cause } = await diagnoseWithoutLogs(
    'Error initializing attempt_1_0001_m_000000_0:\njava.util.zip.ZipException: zip END header not found\n\tat a.B.c()',
  );
  t.is(cause, 'The worker could not set the task up: ZipException: zip END header not found');
});

test('a broken pipe is known though Hadoop 1 has thrown while describing it', async (t) => {
  const { cause } = await diagnoseWithoutLogs(
    'java.lang.NullPointerException\n\tat org.apache.hadoop.streaming.io.TextOutputReader.getLastOutput(Unknown Source)',
  );
  t.regex(cause, /exited before it had read all of its input/);
});

test("a failure with no account anywhere points to the worker's log", async (t) => {
  const { cause, nextStep } = await diagnoseWithoutLogs('');
  t.regex(cause, /neither the master nor the task's own log says why/);
  t.regex(nextStep, /log of the TaskTracker/);
});

test("a job is explained by the blamed task's latest attempt that has an account", (t) => {
  const blame = (accounts: Record<string, string>) => {
    const diagnoses = Object.entries(accounts).map(([attempt, details]) => ({ attempt, details }));
    return whyItEnded({ end: 'failed', reason: 'LastFailedTask: task_1_0001_m_000000' }, diagnoses, unparsed(CLASSIC))
      .attempt;
  };
  const [first, second, third] = [0, 1, 2].map((n) => `attempt_1_0001_m_000000_${n}`);
  const other = { attempt_1_0001_m_000001_0: 'retried with success' };
  t.is(blame({ [first]: 'a', [second]: 'b', [third]: '', ...other }), second);
  t.is(blame({ [first]: '', [second]: '', ...other }), second);
});

test('a staging folder that is in the way is not blamed on the output', (t) => {
  const step = (message: string) => diagnoseRefusal(message, undefined, unparsed(CLASSIC)).nextStep;
  t.regex(
    step(
      'Not submitting job. Job directory hdfs://nn/staging/job_202601010000_0001 already exists!! This is unexpected.',
    ),
    /gave an id out again/,
  );
  t.regex(step('Output directory hdfs://nn/out already exists'), /Choose another -output/);
});
