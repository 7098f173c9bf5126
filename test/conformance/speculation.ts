import { createHash } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { sortRecords } from '../harness/inputs.ts';
import { sharedCluster, startJob } from '../harness/jobs.ts';

// Hadoop speculates on a task that is a minute old and 0.2 behind the mean. A reducer with its input is at 2/3.
const driver = sharedCluster();
const INPUT = [[...sortRecords(100_000)].join(''), 'a\t1\n'];
const PROPERTIES = {
  'mrbridge.map.buffer.mb': 1,
  'mapred.min.split.size': 1e9,
  'mapred.reduce.slowstart.completed.maps': 1,
};
const digest = (text: string) =>
  createHash('md5')
    .update(
      text
        .split(/(?<=\n)/)
        .sort()
        .join(''),
    )
    .digest('hex');
const WAIT = 'do sleep 0.1; echo reporter:status:stalled >&2; done';

test('a stalled reducer is speculated, and only the winner counts', async (t) => {
  const job = await startJob(driver, {
    input: INPUT,
    files: { 'stall.sh': `case $mapred_task_id in *_r_000000_0) head -c 150000; while :; ${WAIT};; esac; cat` },
    properties: PROPERTIES,
    args: ['-mapper', 'cat', '-reducer', 'sh stall.sh', '-numReduceTasks', '5'],
  });
  const { parts, counter, log } = await job.finished();
  t.is(digest(parts.join('')), digest(INPUT.join('')), log);
  t.true(counter('Launched reduce tasks') > 5);
  t.notRegex(log, /Status : FAILED/);
});

test('two attempts of a map that write different records race to the end, and all reducers read the same one', async (t) => {
  // Each marks its records with its own number. The first stalls until the second has read everything.
  const mapper = `n=\${mapred_task_id##*_}
case $mapred_task_id in *_m_000000_0) until [ -e "$gate/read" ]; ${WAIT};; esac
sed "s/\\$/ $n/"
case $mapred_task_id in *_m_000000_*) echo "reporter:counter:race,attempt $n,1" >&2;; esac
case $mapred_task_id in *_m_000000_0) touch "$gate/both";; *_m_000000_1) touch "$gate/read"; until [ -e "$gate/both" ]; ${WAIT};; esac`;
  const job = await startJob(driver, {
    input: INPUT,
    files: { 'race.sh': mapper },
    properties: { ...PROPERTIES, gate: mkdtempSync(join(driver.home, 'gate-')) },
    args: ['-mapper', 'sh race.sh', '-reducer', 'cat', '-numReduceTasks', '3'],
  });
  const { parts, counter, log } = await job.finished();
  const wholes = [0, 1].map((n) => digest(`${INPUT[0].replaceAll('\n', ` ${n}\n`)}a\t1 0\n`));
  t.true(wholes.includes(digest(parts.join(''))), log);
  const used = wholes.indexOf(digest(parts.join('')));
  t.deepEqual(
    [counter(`attempt ${used}`), counter(`attempt ${1 - used}`) || 0],
    [1, 0],
    "the counters are the winner's",
  );
  t.is(counter('Launched map tasks'), 3);
  t.notRegex(log, /Status : FAILED/);
});
