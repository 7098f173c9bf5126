import { writeFileSync } from 'node:fs';
import test from 'ava';
import { Journal, readEntries } from '../../bridge/history/journal.ts';
import { inChromium, openDashboard, reads } from '../harness/browser.ts';
import { EXPECTED_PARTS, startGatedJob } from '../harness/gated-job.ts';
import { eventually, lines, runJob, sharedCluster } from '../harness/jobs.ts';
import { WIDE_JOB } from '../harness/recorded.ts';
import { crash } from '../harness/signals.ts';
import { startSkewedJob } from '../harness/skewed-job.ts';

const driver = sharedCluster();
const WELL = /All is well\s+2 workers/;
/** The entries that charts are drawn from. Others name this machine's folders. */
const DRAWN = ['job', 'tag', 'acknowledged', 'receipt', 'reduced', 'attempt', 'ended'];

test.afterEach.always(() => driver.up());

inChromium('working reducers, the heavy key and the first failure are shown while the job runs', async (t) => {
  const job = await startSkewedJob(driver);
  await job.untilWaiting(2);
  const { page, complaints } = await openDashboard(t, driver, job.id());
  await reads(t, page, '#facts', /^cat → sh red.sh\s+running/);
  await reads(t, page, '#skew', /Heaviest partition keys.*"whale"\s+[01]\s+8,000/s);
  await reads(t, page, '#time', /One partition key cannot be split/);
  t.notRegex(await page.innerText('#job'), /balance/);
  await reads(t, page, '#counters', /Map output records\s+10,000/);
  const states = await page.locator('.attempt title').allTextContents();
  t.deepEqual(states.map((title) => /_([mr])_.*: (\w+)/.exec(title).slice(1).join(' ')).sort(), [
    ...['m succeeded', 'm succeeded', 'r running', 'r running'],
  ]);
  const told = () =>
    job.client
      .log()
      .match(/map \d+% .*/g)
      .at(-1)
      .replaceAll('  ', ' ');
  await eventually('the page and the client agree', async () => (await page.innerText('#facts')).includes(told()));
  t.regex(told(), /^map 100% shuffle 100%/);
  t.regex(job.client.log(), /Skew: .*"whale"/);

  job.open(0);
  await reads(t, page, '#diagnosis', /the job goes on.*ran out of memory.*MemoryError/s);
  await reads(t, page, '#facts', /^cat → sh red.sh\s+running/);
  job.open(1);
  await reads(t, page, '#facts', /^cat → sh red.sh\s+failed/);
  t.regex(await page.innerText('#skew'), /"whale"\s+[01]\s+8,000/);
  t.is((await job.finished()).exitCode, 1);
  t.deepEqual(complaints, []);
});

inChromium('the heat map of a balanced job follows the reducers that got the data', async (t) => {
  const hash = (key: string) => [...key].reduce((h, c) => (Math.imul(h, 31) + c.charCodeAt(0)) | 0, 1) & 0x7fffffff;
  const keys = lines(9000, (n) => `key${n}`).split('\n');
  const { id, log } = await runJob(driver, {
    input: [`${keys.filter((key) => key && hash(key) % 3 === 0).join('\n')}\n`],
    properties: { 'mrbridge.balance': true },
    args: ['-mapper', 'cat', '-reducer', 'cat', '-numReduceTasks', '3'],
  });
  const { page } = await openDashboard(t, driver, id);
  await reads(t, page, '#facts', /succeeded/);
  const shades = await page.$$eval('#heat rect', (all) => all.map((each) => Number(each.getAttribute('fill-opacity'))));
  t.is(shades.length, 3, log);
  t.true(Math.min(...shades) > 0.7, String(shades));
  await reads(t, page, '#tags', /Taken.*1 of 1\s+1\s/s);
});

inChromium('a heavy key is shown whole, among keys that start as it does', async (t) => {
  const url = (n: number) => `https://example.org/${'path/'.repeat(60)}${n}`;
  const { id } = await runJob(driver, {
    input: [lines(8000, (n) => url(n % 5 > 0 ? 7777 : n % 500))],
    args: ['-mapper', 'cat', '-reducer', 'uniq -c', '-numReduceTasks', '3'],
  });
  const { page } = await openDashboard(t, driver, id);
  await reads(t, page, '#time', /path\/7777" \(6,400\).*add a combiner/);
  t.is(await page.locator('#skew code').first().innerText(), JSON.stringify(url(7777)));
});

test.serial('a job that ends while the daemon is stopped keeps its own time', async (t) => {
  const job = await startGatedJob(driver, 'reduce');
  await job.reachGate();
  await driver.must(['daemon', 'stop']);
  const openedAt = Date.now();
  job.open();
  await job.finished();
  const endedBy = Date.now();
  await driver.up();
  const record = async () => (await driver.daemon(`/api/v1/jobs/${job.id()}`)).record;
  await eventually('the daemon has heard of the end', async () => (await record()).state === 'succeeded');
  const { endedAt } = await record();
  t.true(openedAt < endedAt && endedAt <= endedBy, `${openedAt} < ${endedAt} <= ${endedBy}`);
});

if (process.env.TEST_RECORD) {
  test.serial('a job with more tasks than the charts have room for is recorded', async (t) => {
    const { exitCode, id, log } = await runJob(driver, {
      input: [lines(4200, (n) => String(n).padStart(9, '0'))],
      properties: { 'mapred.map.tasks': 42 },
      args: ['-mapper', 'cat', '-reducer', 'cat', '-numReduceTasks', '65'],
    });
    t.is(exitCode, 0, log);
    const entries = readEntries(new Journal(driver.home).find(id)).filter(({ type }) => DRAWN.includes(type));
    writeFileSync(WIDE_JOB, `[\n${entries.map((entry) => JSON.stringify(entry)).join(',\n')}\n]\n`);
  });
}

inChromium('an open page follows a job across the loss of the daemon, the plugin and Kafka', async (t) => {
  const job = await startGatedJob(driver, 'reduce');
  await job.reachGate();
  const { page } = await openDashboard(t, driver, job.id());
  await reads(t, page, '#status', WELL);
  await reads(t, page, '#tags', /4 of 4/);

  crash(driver, 'daemon');
  await reads(t, page, '#away', /not answering.*how things stood at/);
  // The JobTracker cannot find this one.
  await driver.must(['daemon', 'start'], { env: { MRBRIDGE_PLUGIN_ADDRESS: '127.0.0.1:0' } });
  await reads(t, page, '#health', /The scheduler plugin is not connected/);
  t.false(await page.isVisible('#away'));
  await reads(t, page, '#facts', /running.*map 100% shuffle 100%/s);
  await driver.must(['daemon', 'stop']);
  await driver.up();
  await reads(t, page, '#status', WELL);

  crash(driver, 'kafka-1');
  await reads(t, page, '#health', /cannot reach Kafka/);
  await driver.up();
  job.open();
  t.deepEqual((await job.finished()).parts, EXPECTED_PARTS);
  await reads(t, page, '#facts', /succeeded.*120,000/s);
  await reads(t, page, '#status', WELL);
});

inChromium('an open page names a lost relay, and then a lost TaskTracker', async (t) => {
  const { page } = await openDashboard(t, driver);
  for (const [service, trouble] of [
    ['relay-1', /The relay on \S+ has stopped reporting/],
    ['tasktracker-2', /The TaskTracker on \S+ has stopped calling its relay/],
  ]) {
    await reads(t, page, '#status', WELL);
    crash(driver, service);
    await reads(t, page, '#health', trouble, 90_000);
    await driver.up();
  }
  await reads(t, page, '#status', WELL);
});
