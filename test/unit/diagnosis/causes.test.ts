import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { probableCause } from '../../../bridge/diagnosis/causes/attempt.ts';
import { unparsed } from '../../../bridge/diagnosis/causes/job.ts';
import { CLASSIC } from '../../../bridge/hadoop/classic/family.ts';
import { scratchFolder } from '../../harness/driver.ts';

/** What Hadoop 1.2.1 and the task's stderr said when each of these mappers failed on a real cluster. */
const RECORDED = JSON.parse(readFileSync(new URL('recorded-failures.json', import.meta.url), 'utf8'));

const CAUSES = {
  'a task timeout': /timed out: it read, wrote and reported nothing for \d+ seconds/,
  'CRLF line ends': /Mapper "clean.py" could not run: its lines end in a carriage return/,
  'a missing interpreter': /its interpreter "\/opt\/none\/ruby" is not installed/,
  'a script that was not shipped': /"map.py" was not shipped with the job.*\nAdd -file map.py/,
  'no execute bit': /has no execute permission/,
  'a pipe with no shell': /was given "\|" as a plain argument.*no shell/,
  "grep's exit status 1": /how grep says that no line matched.*\n.*stream.non.zero.exit.is.failure=false/,
  'an out-of-memory kill': /killed, most likely for running out of memory/,
  'an empty .gz': /The input hdfs:\S+\/nothing\.gz is empty/,
};

for (const [title, expected] of Object.entries(CAUSES)) {
  test(`it names ${title}`, (t) => {
    const { files, ...evidence } = RECORDED[title];
    const cwd = scratchFolder('causes');
    t.teardown(() => rmSync(cwd, { recursive: true }));
    for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
    const spec = {
      ...unparsed(CLASSIC),
      cwd,
      files: Object.keys(files).map((name) => ({ name, path: join(cwd, name), inJar: true })),
    };
    const { cause, nextStep } = probableCause({ ...evidence, role: 'Mapper', spec });
    t.regex(`${cause}\n${nextStep}`, expected);
    t.regex(nextStep, /^\w/);
  });
}

test("it names the deepest exception that came through a job's own code, and that line", (t) => {
  const details = [
    'java.lang.RuntimeException: wrapped',
    '\tat com.shop.Totals$Sum.reduce(Totals.java:70)',
    'Caused by: java.lang.NumberFormatException: For input string: "x"',
    '\tat java.base/java.lang.Integer.parseInt(Integer.java:668)',
    '\tat com.shop.Price.parse(Price.java:12)',
    '\tat org.apache.hadoop.mapred.ReduceTask.run(ReduceTask.java:420)',
  ].join('\n');
  const { cause } = probableCause({
    details,
    stderr: '',
    role: 'Reducer',
    spec: { ...unparsed(CLASSIC), cwd: '/', files: [] },
  });
  t.is(
    cause,
    'The reducer ended with a Java exception at Price.java, line 12: NumberFormatException: For input string: "x"',
  );
});
