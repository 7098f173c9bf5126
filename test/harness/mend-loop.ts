import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MENDED_REDUCER, runBrokenJob, TOTALS } from './broken-job.ts';
import type { Driver } from './driver.ts';
import { leftovers, lines } from './jobs.ts';

/** From a failed reducer to the right output, by each of the commands in turn. Nothing else may run meanwhile. */
export async function mendLoop(t, driver: Driver, shuffle: string) {
  const job = await runBrokenJob(driver, { properties: { 'mrbridge.shuffle': shuffle } });
  t.is(job.exitCode, 1, job.log);
  t.regex(job.log, /Records: 1501 in, 4 out\n {2}Last key written: "k7"\n {2}End of stderr:\n {4}a dash\n/);
  t.regex(job.log, /To see the record that broke it: mrbridge job replay attempt_\w+_r_\d+_0\n/);
  t.regex(job.log, /Map output is kept until/);
  const [status, peeked, replayed, tried] = await Promise.all([
    job.run('job', 'status', job.id, '--json'),
    job.run('job', 'peek', job.id, '--key', 'k7', '--limit', '0'),
    job.run('job', 'replay', job.id, '--save', 'bad.txt'),
    job.run('try', '-files', 'red.sh', '-input', job.input, '-mapper', "tr ' ' '\\t'", '-reducer', 'sh red.sh'),
  ]);
  const minutesLeft = (JSON.parse(status.stdout).keptUntil - Date.now()) / 60_000;
  t.true(minutesLeft > 55 && minutesLeft <= 60, status.stderr);
  t.deepEqual(peeked.stdout.split('\n').sort(), ['k7\t-', ...Array(300).fill('k7\t1')], peeked.stderr);
  t.regex(replayed.stdout, /breaks the reducer \(key "k7", record [\d,]+ of its input\):\nk7\t-\n/, replayed.stderr);
  t.is(readFileSync(join(job.cwd, 'bad.txt'), 'utf8'), 'k7\t-\n');
  t.regex(tried.stdout, /Map output: 3,000 records[\s\S]*Output of reducer 0: 10 records\nk0\t300\n/, tried.stderr);

  job.edit('red.sh', MENDED_REDUCER);
  const early = await job.run('job', 'peek', job.id, '--reduce');
  t.regex(early.stderr, /Early result, from the output of 3 of 3 maps \(100%\)/);
  t.is(
    lines(10, (n) => early.stdout.split('\n').sort()[n]),
    TOTALS,
  );
  const rerun = await job.rerun();
  t.like(rerun, { exitCode: 0, mappers: 0, output: TOTALS }, rerun.log);
  t.regex(rerun.log, /3 of 3 maps ran no mapper/);
  t.regex(rerun.log, /Map input records=3001\n/);
  t.regex((await job.run('job', 'forget', job.id)).stderr, /Freed the map output/);
  t.deepEqual(await leftovers(driver), []);
}
