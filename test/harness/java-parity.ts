import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { HOOK_OFF } from '../../bridge/hadoop/client/client.ts';
import { listDirectory } from '../../bridge/hadoop/hdfs/directories.ts';
import { profileOf } from '../../bridge/toolchain/profiles.ts';
import type { Driver } from './driver.ts';
import { buildJavaJobs, examplesJar, sourcesOf } from './java-job.ts';
import { inTurn, lines, QUICK_DRIVER } from './jobs.ts';
import { condensed, stockAnswer } from './recorded.ts';

const RECORD_COUNTERS = /((?:Map|Combine|Reduce) (?:in|out)put (?:records|groups)|Map output bytes|Early|Late)=\d+/g;
/** The local runner logs these beside its job's. */
const TASK_COUNTERS = /Final Counters for attempt.*(\n\t.*)*/g;
export const defined = (properties) =>
  Object.entries(properties).flatMap(([name, value]) => ['-D', `${name}=${value}`]);

export function runJar(driver: Driver, args: string[], env = {}) {
  return inTurn(() => driver.run(['hadoop', 'jar', ...args], { env: { ...QUICK_DRIVER, ...env }, timeout: 280_000 }));
}

/** Every file below a folder, less Hadoop's history. */
export async function filesIn(driver: Driver, folder: string) {
  const files = {};
  for (const { name, bytes } of await listDirectory(driver.hdfs, folder)) {
    if (name === '_logs') continue;
    const pieces = [];
    const path = `${folder}/${name}`;
    if (bytes > 0) for await (const piece of driver.hdfs.read({ path }, 0, bytes)) pieces.push(piece);
    // A file is listed as its own one entry, which has no name.
    const isFolder = bytes === 0 && !(await driver.list(path)).has('');
    files[name] = isFolder ? await filesIn(driver, path) : Buffer.concat(pieces).toString('latin1');
  }
  return files;
}

export async function writeInput(driver: Driver, ...files: string[]) {
  const folder = `/tests/${randomUUID()}`;
  for (const [n, content] of files.entries()) await driver.write(`${folder}/${n}`, content);
  return folder;
}

/** All that decides what a driver gives: its jar's release or its source, its arguments, and the files that they name. */
export function describeJar(driver: Driver, [jar, mainClass, ...args]: string[]) {
  const contents = args.map((arg) => (arg.startsWith('/tests/') ? filesIn(driver, arg) : arg));
  return Promise.all([basename(jar), mainClass, sourcesOf(mainClass), ...contents]);
}

/**
 * Runs a driver through the bridge, and compares its files and the record counters of its jobs with stock's. `onStock`
 * may change the arguments of stock's run. `isRepeatable` if stock gives the same on any cluster, and every time.
 */
export async function sameAsStock(
  t,
  driver: Driver,
  args: (output: string) => string[] | Promise<string[]>,
  { jobs = 1, env = {}, hasDaemon = true, isRepeatable = true, onStock = (args: string[]) => args } = {},
) {
  const run = async (env, words: string[], output: string) => {
    const { exitCode, stderr: log } = await runJar(driver, words, env);
    t.is(exitCode, 0, log);
    const counters = log.replace(TASK_COUNTERS, '').match(RECORD_COUNTERS)?.sort();
    return { log, output, files: await filesIn(driver, output), counters };
  };
  const ask = async () => {
    const output = `/tests/${randomUUID()}`;
    const { log, files, counters } = await run(HOOK_OFF, onStock(await args(output)), output);
    t.regex(log, /Reduce output records=[1-9]/);
    t.notRegex(log, /Shuffle: (auto|push|pull)/);
    return { files, counters };
  };
  const output = `/tests/${randomUUID()}`;
  const words = await args(output);
  const job = isRepeatable && (await describeJar(driver, onStock(words)));
  const [stock, bridged] = await Promise.all([job ? stockAnswer(t, driver, job, ask) : ask(), run(env, words, output)]);
  const ids = [...bridged.log.matchAll(/Shuffle: (?:auto|push|pull) for (\S+)/g)].map(([, id]) => id);
  t.is(ids.length, jobs, bridged.log);
  t.notRegex(bridged.log, /Shuffle: stock|WARN mrbridge: (?!Skew)/);
  const answer = { files: bridged.files, counters: bridged.counters };
  t.deepEqual(job ? condensed(answer) : answer, stock);
  for (const id of hasDaemon ? ids : []) {
    const { record, analysis } = await driver.daemon(`/api/v1/jobs/${id}`);
    t.like(record, { state: 'succeeded', description: { isJava: true } });
    t.true(analysis.pushedBytes + analysis.pulledBytes > 0);
  }
  return { ...bridged, ids };
}

export const VISITS = [0, 1].map((map) =>
  lines(20_000, (n) => `user${(n * 7) % 101} ${((n * 7919 + map) % 997) - 400}`),
);

/** A key, comparators, a partitioner, a committer and a cached file of the job's own. */
export async function visitsMatchStock(t, driver: Driver, properties, options = { jar: '' }) {
  const jar = options.jar || (await buildJavaJobs(driver.settings['hadoop.version']));
  const input = await writeInput(driver, ...VISITS);
  const args = (output) => [jar, 'Visits', '-files', import.meta.filename, ...defined(properties), input, output];
  // What its tasks see includes this cluster's own flags.
  const { files } = await sameAsStock(t, driver, args, { ...options, isRepeatable: false });
  t.deepEqual(Object.keys(files), ['_SUCCESS', 'part-r-00000', 'part-r-00001', 'seen-0', 'seen-1', 'signed-by-visits']);
  t.regex(files['part-r-00000'], /^user98\t\[59\d, 59\d, 5\d\d\]\n/);
}

/** One job for each type, all at once. */
export async function keyTypesMatchStock(t, driver: Driver, types: string[]) {
  const jar = await buildJavaJobs(driver.settings['hadoop.version']);
  const input = await writeInput(
    driver,
    lines(601 * 50, (n) => String(((n * 7919) % 601) - 300)),
  );
  const args = (output) => [jar, 'KeyTypes', ...defined({ 'mapred.map.tasks': 1 }), input, output, ...types];
  const { files } = await sameAsStock(t, driver, args, { jobs: types.length });
  t.deepEqual(Object.keys(files), types.toSorted());
  t.regex(files.IntWritable['part-00000'], /^-300\t50\n-298\t50\n/);
  t.true('signed' in files.String && 'keys-r-00000' in files.String);
}

/** Each of Hadoop's own examples, as a check of its own. */
export function examples(version: string) {
  const isNew = profileOf(version).family.knowsNewNames;
  const formats = isNew ? ['mapreduce.lib.input', 'mapreduce.lib.output'] : ['mapred', 'mapred'];
  const [pairsIn, textOut] = ['KeyValueTextInputFormat', 'TextOutputFormat'].map(
    (name, n) => `org.apache.hadoop.${formats[n]}.${name}`,
  );
  const text = (driver) =>
    writeInput(driver, ...[3, 5].map((step) => lines(20_000, (n) => `w${(n * step) % 503} w${n % 7} é${n % 2}`)));
  const two = defined({ 'mapred.reduce.tasks': 2 });
  // From Hadoop 2 on the local runner takes several reducers, and runs the same tasks with no container to start.
  const onStock = (args) => (isNew ? args.toSpliced(2, 0, ...defined({ 'mapreduce.framework.name': 'local' })) : args);
  const same = async (t, driver, args, options) => {
    const jar = await examplesJar(version);
    return sameAsStock(t, driver, async (output) => [jar, ...(await args(output))], { ...options, onStock });
  };
  const generate = async (t, driver, ...args) => {
    const output = `/tests/${randomUUID()}`;
    const { exitCode, stderr } = await runJar(driver, onStock([await examplesJar(version), ...args, output]));
    t.is(exitCode, 0, stderr);
    return output;
  };
  return {
    async wordcount(t, driver) {
      const input = await text(driver);
      await same(t, driver, (output) => ['wordcount', ...two, input, output]);
    },
    async grep(t, driver) {
      // Stock leaves the order of equal counts open, so no two are equal.
      const input = await writeInput(
        driver,
        lines(40, (n) => `w${n} x `.repeat(n + 1)),
      );
      await same(t, driver, (output) => ['grep', input, output, 'w\\d+'], { jobs: 2 });
    },
    async secondarysort(t, driver) {
      const input = await writeInput(
        driver,
        ...[1, 2].map((map) => lines(9000, (n) => `${(n % 37) - 9} ${((n * 7919 * map) % 1009) - 500}`)),
      );
      await same(t, driver, (output) => ['secondarysort', ...two, input, output]);
    },
    async sort(t, driver) {
      const names = isNew
        ? ['mapreduce.randomwriter.totalbytes', 'mapreduce.randomwriter.bytespermap']
        : ['test.randomwrite.total_bytes', 'test.randomwrite.bytes_per_map'];
      const input = await generate(
        t,
        driver,
        'randomwriter',
        ...defined({ [names[0]]: 1_000_000, [names[1]]: 500_000 }),
      );
      await same(t, driver, (output) => ['sort', '-r', '2', '-outFormat', textOut, input, output], {
        isRepeatable: false,
      });
    },
    async join(t, driver) {
      const table = (step) =>
        writeInput(
          driver,
          lines(3000, (n) => `${String(n * step).padStart(6, '0')}\tv${n}`),
        );
      const inputs = [await table(2), await table(3)];
      const flags = ['-r', '2', '-inFormat', pairsIn, '-outFormat', textOut, '-outKey', 'org.apache.hadoop.io.Text'];
      await same(t, driver, (output) => ['join', ...flags, '-joinOp', 'outer', ...inputs, output]);
    },
    async aggregatewordcount(t, driver) {
      const input = await text(driver);
      await same(t, driver, (output) => ['aggregatewordcount', input, output, '2', 'textinputformat']);
    },
    async terasort(t, driver) {
      // Hadoop 1's driver writes its partition file among its input, so each run needs its own. TeraGen repeats itself.
      const teragen = () => generate(t, driver, 'teragen', '30000');
      const { output } = await same(t, driver, async (output) => ['terasort', ...two, await teragen(), output]);
      const report = Object.values(await filesIn(driver, await generate(t, driver, 'teravalidate', output))).join('');
      t.regex(report, isNew ? /^checksum\t\w+\n$/ : /^$/);
    },
  };
}
