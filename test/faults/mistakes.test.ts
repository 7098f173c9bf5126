// A diagnosis leads to the mend, in the words of the cluster's own release.

import test from 'ava';
import { familyOf } from '../../bridge/hadoop/versions.ts';
import { buildJavaJobs } from '../harness/java-job.ts';
import { writeInput } from '../harness/java-parity.ts';
import { runJob, sharedCluster } from '../harness/jobs.ts';

const driver = sharedCluster();
const isYarn = familyOf(driver.settings).knowsNewNames;
const ONCE = { 'mapred.map.max.attempts': 1, 'mapred.reduce.max.attempts': 1 };

async function java(mistake: string, properties = {}) {
  const command = ['hadoop', 'jar', await buildJavaJobs(driver.settings['hadoop.version']), 'Mistakes'];
  const args = [mistake, await writeInput(driver, 'x\n')];
  return { input: [], isJava: true, command, args, properties: { ...ONCE, ...properties } };
}

const streaming = (properties) => ({ properties, args: ['-mapper', 'cat', '-reducer', 'cat'] });

const CASES = {
  'a mapper that is not static': [
    () => java('inner'),
    /instance of Mistakes\$Inner/,
    /Declare that nested class static/,
  ],
  'a job with no jar': [
    () => java('jar'),
    /could not find the class Mistakes\$Lines/,
    /call setJarByClass in the driver/,
  ],
  'a key class that is not declared': [
    () => java('types'),
    /key of type Text at Mistakes.java, line \d+, but the driver declares LongWritable/,
    /Call setMapOutputKeyClass\(Text.class\) in the driver/,
  ],
  'a heap that is too small': [
    () => java('heap', { 'mapred.map.child.java.opts': '-Xmx300m' }),
    /ran out of memory at Mistakes.java, line \d+/,
    isYarn
      ? /-Xmx in mapreduce.map.java.opts \(the heap is 300.0 MiB\), and mapreduce.map.memory.mb/
      : /-Xmx in mapred.map.child.java.opts \(the heap is 300.0 MiB\)\.$/,
  ],
  'a queue that does not exist': [
    () => streaming({ 'mapred.job.queue.name': 'nosuch' }),
    /nosuch/,
    isYarn ? /^Set mapreduce.job.queuename to a queue/ : /^Set mapred.job.queue.name to a queue/,
  ],
  ...(isYarn && {
    'a reducer that fits no container': [
      () => streaming({ 'mapreduce.reduce.memory.mb': 900_000 }),
      /Each reduce task asks for 900000 MB/,
      /^Set mapreduce.reduce.memory.mb to \d+ or less/,
    ],
    'an ApplicationMaster that fits no container': [
      () => java('none', { 'yarn.app.mapreduce.am.resource.cpu-vcores': 900 }),
      /ApplicationMaster asks for 900 cores/,
      /^Set yarn.app.mapreduce.am.resource.cpu-vcores to \d+ or less/,
    ],
    'an ApplicationMaster that cannot start': [
      () => streaming({ 'yarn.app.mapreduce.am.command-opts': '-XX:+NoSuch' }),
      /did not start with the JVM options.*Unrecognized VM option 'NoSuch'/s,
      /^Check yarn.app.mapreduce.am.command-opts/,
    ],
  }),
};

for (const [title, [job, cause, nextStep]] of Object.entries(CASES)) {
  test(`it names ${title}, and the mend`, async (t) => {
    const { exitCode, log } = await runJob(driver, await job());
    const [, said = log, next = ''] = /^Probable cause: (.*)\nNext step: ([^\n]*)/ms.exec(log) ?? [];
    t.not(exitCode, 0);
    t.regex(said, cause);
    t.regex(next, nextStep);
  });
}
