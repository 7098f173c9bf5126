// What a Hadoop 3 site runs besides Streaming, through its own `hadoop` and with only `mrbridge env`.

import { createHash, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import test from 'ava';
import { execa } from 'execa';
import { readSiteFiles } from '../../bridge/hadoop/conf/site-xml.ts';
import { findJdk } from '../../bridge/toolchain/jdk.ts';
import { fetchJars } from '../../bridge/toolchain/maven.ts';
import { AVRO, fixture, installPig, plays } from '../harness/frameworks.ts';
import { openGateway } from '../harness/gateway.ts';
import { fetchHistory } from '../harness/history.ts';
import { defined, filesIn, writeInput } from '../harness/java-parity.ts';
import { eventually, leftovers, QUICK_JVM, sharedCluster } from '../harness/jobs.ts';
import { condensed, stockAnswer } from '../harness/recorded.ts';

const driver = sharedCluster();
const [rows] = plays(8000, 300);
const input = await writeInput(driver, rows);
const env = { MRBRIDGE_JAVA_SPLIT_MIN_MB: '0', HADOOP_CLIENT_OPTS: QUICK_JVM };

const bridged = (log: string) => [...log.matchAll(/Shuffle: auto for (\S+)/g)].map(([, id]) => id);
const describe = (file: string) => [
  readFileSync(fixture(file), 'utf8'),
  createHash('sha256').update(rows).digest('hex'),
];

test("a Pig script with a secondary sort and four outputs gives stock's files, and its jobs are listed together", async (t) => {
  const pig = await installPig(driver);
  const run = async (isHooked: boolean) => {
    const output = `/tests/${randomUUID()}`;
    const { exitCode, stderr } = await pig({ input, output, isHooked, env, properties: ['pig.jobcontrol.sleep=100'] });
    t.is(exitCode, 0, stderr);
    return { log: stderr, files: await filesIn(driver, output), output };
  };
  const stock = await stockAnswer(t, driver, describe('report.pig'), async () => (await run(false)).files);
  const { log, files, output } = await run(true);
  t.deepEqual(condensed(files), stock);
  t.deepEqual(Object.keys(files), ['artists', 'liked', 'loved', 'users']);
  t.regex(log, /Using Secondary Key Optimization/);
  t.notRegex(log, /Shuffle: stock|WARN mrbridge/);

  const [last, first] = bridged(log).toReversed();
  // Pig copies every default into its jobs. The bridge still shortens the waits, but for those that the site has set.
  const settings = readSiteFiles([await fetchHistory(driver, first, 'properties')]);
  t.is(settings['mapreduce.job.reduce.slowstart.completedmaps'], '0');
  t.is(settings['bridge.master.heartbeat'], undefined);

  const status = JSON.parse((await driver.must(['job', 'status', '--json', first])).stdout);
  t.like(status, { state: 'succeeded', input: [input] });
  t.regex(status.output, new RegExp(`${output}/users`));
  const short = status.workflow.slice(-8);
  const [, ...listed] = (await driver.must(['job', 'list', '--workflow', short])).stdout.split('\n');
  t.is(listed.length, bridged(log).length);
  t.regex(listed[0], new RegExp(`^${last} .* ${short} +PigLatin:report.pig \\(best,liked,loved,top\\)$`));
  t.regex(listed.at(-1), new RegExp(`^${first} .* ${short} +PigLatin:report.pig \\(artists,plays,users\\)$`));
});

test("an Avro job with a class loader of its own gives stock's rows", async (t) => {
  const [jars, gateway] = await Promise.all([fetchJars(AVRO, console.error), openGateway(driver)]);
  const tool = (name: string, ...args: string[]) =>
    execa(join(findJdk().home, 'bin', name), ['-J-XX:TieredStopAtLevel=1', ...args], { cwd: gateway.root });
  const classPath = [...jars, 'share/hadoop/lib/*'].join(delimiter);
  await tool('javac', '-proc:none', '-nowarn', '-cp', classPath, '-d', 'classes', fixture('AvroSums.java'));
  await tool('jar', 'cf', 'sums.jar', '-C', 'classes', '.');
  const run = async (isHooked: boolean) => {
    const properties = defined({ 'mapreduce.job.classloader': true, 'mapreduce.job.jvm.numtasks': -1 });
    const job = ['AvroSums', ...properties, '-libjars', jars.join(), input, `/tests/${randomUUID()}`];
    // The site's script puts these first, as HADOOP_USER_CLASSPATH_FIRST does.
    const outcome = await gateway.run(['hadoop', 'jar', 'sums.jar', ...job], {
      isHooked,
      env: { ...env, ARCHIVED_JARS: `${jars.join(delimiter)}:` },
    });
    t.is(outcome.exitCode, 0, outcome.stderr);
    return outcome;
  };
  const stock = await stockAnswer(t, driver, describe('AvroSums.java'), async () => (await run(false)).stdout);
  const { stdout, stderr } = await run(true);
  t.is(bridged(stderr).length, 1, stderr);
  t.deepEqual(condensed(stdout), stock);
  t.regex(stdout, /^part-r-00000.avro \{"key": \{"user": 0, "artist": \d{4}\}, "value": \d+\}\n/);
});

test.after('no job has left a topic or a folder', async (t) => {
  await t.notThrowsAsync(eventually('all is cleaned up', async () => (await leftovers(driver)).length === 0));
});
