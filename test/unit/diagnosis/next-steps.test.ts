import test from 'ava';
import { probableCause } from '../../../bridge/diagnosis/causes/attempt.ts';
import { describeJob, diagnosedJobOf } from '../../../bridge/diagnosis/description.ts';
import { formatDiagnosis } from '../../../bridge/diagnosis/diagnosis.ts';
import { whyItEnded } from '../../../bridge/diagnosis/job-failure.ts';
import { CLASSIC } from '../../../bridge/hadoop/classic/family.ts';
import { JobConf } from '../../../bridge/hadoop/conf/job-conf.ts';
import { YARN } from '../../../bridge/hadoop/yarn/family.ts';

const HADOOP_3 = { 'mapreduce.job.heap.memory-mb.ratio': '0.8' };

/** A Java job, as a daemon knows it. */
function jobOn(family, properties = {}) {
  const conf = new JobConf(Object.entries(properties), family);
  return diagnosedJobOf(describeJob({ args: [], conf, files: [], output: '', driver: {} }, undefined), family);
}

function said(spec, details: string) {
  const { cause, nextStep } = probableCause({ spec, role: 'Reducer', attempt: 'ATTEMPT', stderr: '', details });
  return `${cause} ${nextStep}`;
}

test('the property that is named for a full heap is the one in effect', (t) => {
  for (const [family, properties, expected] of [
    [CLASSIC, { 'mapred.child.java.opts': '-Xmx200m' }, /-Xmx in mapred.child.java.opts \(the heap is 200.0 MiB\)\.$/],
    [
      CLASSIC,
      { 'mapred.child.java.opts': '-Xmx1g', 'mapred.reduce.child.java.opts': '-Xmx2g' },
      /-Xmx in mapred.reduce.child.java.opts/,
    ],
    [
      YARN,
      { ...HADOOP_3, 'mapreduce.reduce.java.opts': '-Xmx1g' },
      /-Xmx in mapreduce.reduce.java.opts .*and mapreduce.reduce.memory.mb/,
    ],
    [YARN, HADOOP_3, /Raise mapreduce.reduce.memory.mb, from which the heap follows \(the heap is 820.0 MiB\)/],
    [YARN, { ...HADOOP_3, 'mapreduce.reduce.resource.memory-mb': '2Gi' }, /Raise mapreduce.reduce.resource.memory-mb,/],
  ])
    t.regex(said(jobOn(family, properties), 'Error: Java heap space'), expected);
});

test("a Java job is told of no option of Streaming's", (t) => {
  const job = jobOn(YARN);
  t.regex(said(job, 'Timed out after 600 secs'), /call progress\(\).* raise mapreduce.task.timeout/);
  t.regex(
    said(job, 'java.io.IOException: Stream closed'),
    /Stream closed Read its log with "mrbridge job logs ATTEMPT --log syslog"/,
  );
});

test('an agent that went down with its task is not blamed for the limit at which Hadoop ended both', (t) => {
  const died = 'java.io.IOException: mrbridge [AGENT_DIED status=137] The shuffle agent ended early.';
  const after = (hadoops: string) => said(jobOn(YARN), `${hadoops}\n${died}`);
  t.regex(after('task timeout set: 20s, taskTimedOut: true'), /^The reducer timed out: .* 20 seconds/);
  t.regex(after("Container is running 14B beyond the 'PHYSICAL' memory limit."), /Raise mapreduce.reduce.memory.mb/);
  t.regex(after(''), /^The shuffle agent ended early\. It was killed/);
});

test("an exception in a framework has that framework's class and line", (t) => {
  const details = [
    'java.io.IOException: Assertion violated: plays > 0',
    '\tat org.apache.pig.builtin.Assert.exec(Assert.java:41)',
    '\tat org.apache.hadoop.mapreduce.Reducer.run(Reducer.java:171)',
  ].join('\n');
  t.regex(said(jobOn(YARN), details), /in org.apache.pig.builtin.Assert.exec, at Assert.java, line 41: .*plays > 0/);
});

test('a missing library is placed at the line that needs it', (t) => {
  const details =
    'java.lang.NoClassDefFoundError: org/apache/lucene/Queue\n\tat org.apache.mahout.Top.reduce(Top.java:9)';
  t.regex(
    said(jobOn(YARN), details),
    /class org.apache.lucene.Queue, which org.apache.mahout.Top.reduce needs at Top.java, line 9\. Ship/,
  );
});

test('a container that follows from its heap is mended at the heap', (t) => {
  const reason =
    'The required MAP capability is more than the supported max container capability in the cluster. Killing the Job. ' +
    'mapResourceRequest: <memory:25600, vCores:1> maxContainerCapability:<memory:7680, vCores:4>';
  const job = jobOn(YARN, { ...HADOOP_3, 'mapreduce.map.java.opts': '-Xmx20g' });
  t.regex(whyItEnded({ end: 'killed', reason }, [], job).nextStep, /^Lower -Xmx in mapreduce.map.java.opts/);
  t.is(whyItEnded({ end: 'killed', reason: 'Kill job job_1_0001 received from ada' }, [], job), undefined);
});

test("all of the master's reason is shown, beside an attempt that failed earlier", (t) => {
  const reason =
    'Job commit failed: java.io.IOException: Could not rename a to b\n\tat a.B.c(B.java:1)\nThe store is read-only';
  const attempt = {
    cause: 'An attempt failed.',
    nextStep: 'Mend it.',
    attempt: 'attempt_1_0001_m_000000_0',
    details: 'x',
  };
  const text = formatDiagnosis(whyItEnded({ end: 'failed', reason }, [attempt], jobOn(YARN)));
  t.regex(text, /Hadoop says:\n {4}Job commit failed: .* a to b\n {4}The store is read-only\n/);
});

test("of a JVM's options, a description has only the heap", (t) => {
  const { conf } = jobOn(YARN, {
    'mapreduce.map.java.opts': '-Dlogin=hush -Xmx1g',
    'mapreduce.reduce.java.opts': '-Dlogin=hush',
  });
  t.deepEqual([...conf.properties.values()], ['-Xmx1g', '-']);
});
