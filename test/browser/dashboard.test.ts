import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ExecutionContext } from 'ava';
import type { Page } from 'playwright-core';
import { packagePath } from '../../bridge/base/paths.ts';
import { htmlReport } from '../../bridge/dashboard/report.ts';
import { analyse } from '../../bridge/history/analysis.ts';
import type { JournalEntry } from '../../bridge/history/job-record.ts';
import { Journal } from '../../bridge/history/journal.ts';
import { inChromium, open, reads } from '../harness/browser.ts';
import { WIDE_JOB } from '../harness/recorded.ts';
import { serveJobs, temporaryHome } from '../unit/dashboard/daemon.ts';
import { attemptId, entriesOf, HOSTILE, JOB, mishap, recordOf, START } from '../unit/dashboard/records.ts';

const OTHER_JOB = 'job_202501311405_0008';
const HOSTILE_JOB: JournalEntry[] = [
  ...entriesOf({ text: HOSTILE, reducers: 4, skew: 20 }).slice(0, -1),
  { type: 'diagnosis', at: START, text: HOSTILE },
  { type: 'ended', at: START + 60_000, state: 'failed' },
];

async function assertStaysText(t: ExecutionContext, page: Page): Promise<void> {
  t.is(await page.textContent('h2'), HOSTILE);
  t.is(await page.getAttribute('h2', 'title'), HOSTILE);
  t.is(await page.textContent('#diagnosis pre'), HOSTILE);
  t.is(await page.locator('#skew code').first().textContent(), JSON.stringify(HOSTILE));
  t.is(await page.locator('img, body script').count(), 0);
}

inChromium('Chromium draws 2,000 tasks in a page of readable size', async (t) => {
  const entries = [
    ...mishap(attemptId('m', 1, 1), 'failed'),
    ...mishap(attemptId('m', 2, 1), 'killed'),
    ...entriesOf({ maps: 1920, reducers: 80, workers: 10, skew: 8 }),
  ];
  const { page, complaints } = await open(t, (await serveJobs(t, { [JOB]: entries })).dashboard);
  await page.waitForSelector('#timeline .attempt');
  t.is(await page.locator('.attempt').count(), 2002);
  t.is(await page.locator('.attempt .failed, .attempt .killed').count(), 2);
  t.is(await page.locator('.attempt .shuffle').count(), 80);
  t.is(await page.locator('#heat rect').count(), 40 * 64);
  t.regex(await page.innerText('#tags'), /1,920 of 1,920/);
  t.regex(
    await page.innerText('#calls'),
    /in the last 10 min 0 s\s+92% were kept off the master.*Answered by a relay\s+92%\s+9,000/s,
  );
  t.regex(await page.innerText('#load'), /worker1\s+1.50\s+1.00\s+0.25/);
  t.true(Number((await page.locator('#timeline').boundingBox())?.height) < 700);
  t.is(await page.evaluate('document.documentElement.scrollWidth'), 1360);
  t.deepEqual(complaints, []);
});

inChromium('a real job with more tasks than the charts have room for is folded', async (t) => {
  const entries = JSON.parse(readFileSync(WIDE_JOB, 'utf8'));
  const { job } = entries.find(({ type }) => type === 'job').facts;
  const { page } = await open(t, (await serveJobs(t, { [job]: entries })).dashboard);
  await reads(t, page, '#facts', /succeeded.*42 maps, 65 reducers.*4,200/s);
  t.is(await page.locator('#heat rect').count(), 40 * 64);
  t.regex(await page.innerText('#heat'), /means/);
  t.true((await page.locator('.attempt').count()) >= 107);
  t.is(await page.evaluate('document.documentElement.scrollWidth'), 1360);
});

inChromium('Chromium shows names, keys and stderr as text', async (t) => {
  const { page, complaints } = await open(t, (await serveJobs(t, { [JOB]: HOSTILE_JOB })).dashboard);
  await assertStaysText(t, page);
  t.is(await page.textContent('nav b'), HOSTILE);
  t.deepEqual(complaints, []);
});

inChromium('Chromium follows progress, the chosen job, and a daemon that goes and returns', async (t) => {
  const live = { informed: true, ended: false, map: 0.25, shuffle: 0.1, reduce: 0, failures: 0 };
  const record = recordOf(entriesOf({ job: OTHER_JOB, text: 'busy' }).slice(0, 3));
  const daemon = await serveJobs(t, { [JOB]: entriesOf() }, [{ record, shown: () => live }]);
  const { page } = await open(t, daemon.dashboard);
  await page.waitForSelector('nav :text("25%")');
  t.is(await page.textContent('h2'), 'busy');
  live.map = 0.75;
  await page.waitForSelector('nav :text("75%")');
  await page.click('nav :text("words")');
  await page.waitForSelector('h2:text("words")');
  daemon.stop();
  t.regex(await page.getByRole('alert').innerText(), /daemon is not answering/);
  await daemon.restart();
  await page.waitForSelector('#away', { state: 'hidden' });
  await page.goto(`${daemon.url}#job_1_0001`);
  await page.waitForSelector(':text("There is no job_1_0001 in the journal")');
});

inChromium('Chromium shows the report from its one file', async (t) => {
  const record = recordOf(HOSTILE_JOB);
  const file = join(temporaryHome(t), 'report.html');
  const stylesheet = readFileSync(packagePath('dist', 'dashboard', 'dashboard.css'), 'utf8');
  writeFileSync(file, htmlReport({ record, analysis: analyse(record, 0) }, stylesheet, START));
  const { page, complaints } = await open(t, pathToFileURL(file).href);
  await assertStaysText(t, page);
  t.is((await page.locator('#heat svg').boundingBox())?.height, 200);
  t.deepEqual(complaints, []);
});

const manyJobs = () =>
  Object.fromEntries(
    Array.from({ length: 70 }, (_, n) => {
      const job = `job_1_${1000 + n}`;
      return [job, entriesOf({ job, text: n === 3 ? 'the needle' : `job ${n}` })];
    }),
  );

inChromium('Chromium searches and pages through the whole journal', async (t) => {
  const { page } = await open(t, (await serveJobs(t, manyJobs())).dashboard);
  await page.waitForSelector('#range:text("1–20 of 70 jobs")');
  for (const range of ['21–40', '41–60', '61–70']) {
    await page.click('#older');
    await page.waitForSelector(`#range:text("${range}")`);
  }
  t.true(await page.isDisabled('#older'));
  await page.fill('#text', 'NEEDLE');
  await page.waitForSelector('#range:text-is("1 job")');
  t.regex(await page.innerText('#jobs'), /the needle\s+succeeded\s+job_1_1003.*the needle\s+2025-/s);
  await page.selectOption('#state', 'failed');
  await page.waitForSelector(':text("No job matches.")');
});

inChromium('the address names the job that is shown, or the page says why there is none', async (t) => {
  const daemon = await serveJobs(t, manyJobs());
  const { page } = await open(t, daemon.dashboard);
  await page.waitForURL(/#job_1_1069$/);
  await page.goto(`${daemon.url}#job_1_1003).`);
  await page.waitForSelector('h2:text("the needle")');
  t.regex(page.url(), /#job_1_1003$/);
  t.is(await page.title(), 'the needle (succeeded) · mrbridge');
  await page.goto(`${daemon.url}#nonsense`);
  await page.waitForSelector(':text("There is no such job")');
  writeFileSync(new Journal(daemon.home).find('job_1_1004').path, 'mrbridge-journal 9\n');
  await page.goto(`${daemon.url}#job_1_1004`);
  await page.waitForSelector(':text("is not a journal of format")');
  t.deepEqual([await page.isVisible('h2'), await page.isVisible('#away')], [false, false]);
});

inChromium('a slow click counts while the list changes, and the keyboard lands on the job', async (t) => {
  let map = 0;
  const running = {
    record: recordOf(entriesOf({ job: OTHER_JOB }).slice(0, 3)),
    shown: () => ({ map: ++map / 100, reduce: 0 }),
  };
  const { page } = await open(t, (await serveJobs(t, { [JOB]: entriesOf({ text: 'old' }) }, [running])).dashboard);
  await page.click('nav b:text("old")', { delay: 2200 });
  await page.waitForSelector('h2:text("old"):focus');
  await page.focus(`a[href="#${OTHER_JOB}"]`);
  await page.keyboard.press('Enter');
  await page.waitForSelector('h2:text("words"):focus');
  t.is(await page.title(), 'words (running) · mrbridge');
});

inChromium('a narrow page shows the whole of names, keys and a diagnosis, and badges can be read', async (t) => {
  const text = `dashboard-${'long'.repeat(15)}`;
  const entries = [
    { type: 'diagnosis', at: START, text: 'line\n'.repeat(60) },
    ...entriesOf({ text, skew: 9 }).slice(0, -1),
  ];
  const { page } = await open(
    t,
    (await serveJobs(t, { [JOB]: entries, job_1_0001: entriesOf({ job: 'job_1_0001' }) })).dashboard,
  );
  await page.setViewportSize({ width: 320, height: 700 });
  await page.waitForSelector('#skew code');
  t.is(await page.evaluate('document.documentElement.scrollWidth'), 320);
  const cut = (all) =>
    all.filter((each) => each.scrollWidth > each.clientWidth || each.scrollHeight > each.clientHeight + 1).length;
  t.is(await page.$$eval('h2, nav b, td, pre', cut), 0);
  const contrasts = await page.$$eval('.badge', (badges) =>
    badges.map((badge) => {
      const { color, backgroundColor } = getComputedStyle(badge);
      const canvas = new OffscreenCanvas(1, 1).getContext('2d');
      const [dark, light] = [color, backgroundColor].map((paint) => {
        for (const layer of ['white', paint]) Object.assign(canvas, { fillStyle: layer }).fillRect(0, 0, 1, 1);
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(
          (value) => ((value / 255 + 0.055) / 1.055) ** 2.4,
        );
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
      });
      return light / dark;
    }),
  );
  t.true(Math.min(...contrasts) >= 4.5, String(contrasts));
});

inChromium('a search and a page are in the address, and outlive a reload and the way back', async (t) => {
  const { page } = await open(t, (await serveJobs(t, manyJobs())).dashboard);
  await page.fill('#text', 'job');
  await page.selectOption('#state', 'succeeded');
  await page.waitForSelector('#range:text("1–20 of 70")');
  await page.click('#older');
  await page.click('nav b:text-is("job 40")');
  await page.waitForSelector('h2:text("job 40")');
  await page.reload();
  await page.waitForSelector('h2:text("job 40")');
  await page.goBack();
  await page.waitForSelector('h2:text("job 69")');
  const chosen = () => Promise.all([page.inputValue('#text'), page.inputValue('#state'), page.innerText('#range')]);
  t.deepEqual(await chosen(), ['job', 'succeeded', '21–40 of 70 jobs']);
  t.notRegex(page.url(), /token/);
  await page.goBack();
  await reads(t, page, '#range', /^1–20/);
  await page.focus('#older');
  for (const range of ['21–40', '41–60', '61–70']) {
    await page.keyboard.press('Enter');
    await page.waitForSelector(`#range:text("${range}")`);
  }
  t.is(await page.evaluate('document.activeElement.id'), 'older');
});

inChromium("a running job's id stays selected while its figures change", async (t) => {
  let map = 0;
  const running = {
    record: recordOf(entriesOf().slice(0, 3)),
    shown: () => ({ map: ++map / 100, shuffle: 0, reduce: 0 }),
  };
  const { page } = await open(t, (await serveJobs(t, {}, [running])).dashboard);
  await page.locator('#facts code').selectText();
  const before = await page.textContent('#facts');
  await page.waitForFunction((text) => document.getElementById('facts').textContent !== text, before);
  t.is(await page.evaluate('getSelection().toString()'), JOB);
});

inChromium('a job that its master has lost can be found, and says what to do', async (t) => {
  const lost = [
    ...entriesOf({ text: 'x'.repeat(300) }).slice(0, 3),
    { type: 'ended', at: START + 9000, state: 'unknown' },
  ];
  const { page } = await open(t, (await serveJobs(t, { [JOB]: lost, ...manyJobs() })).dashboard);
  await page.selectOption('#state', 'unknown');
  await reads(t, page, '#range', /^1 job$/);
  await page.click('nav a');
  await reads(t, page, '#diagnosis', /The master has lost .*Look for _SUCCESS/s);
  t.regex(await page.innerText('#skew'), /The job ended before a reducer had all of its input/);
  t.is((await page.innerText('nav b')).length, 101);
  await page.setViewportSize({ width: 360, height: 700 });
  t.true((await page.locator('#older').boundingBox()).height >= 44);
});

const SKEWED = [
  { type: 'description', at: START, description: { mapper: 'clean.py', reducer: 'cat', command: [], input: [] } },
  ...entriesOf({ text: 'nightly', reducers: 4, skew: 20 }),
];

inChromium('a job with a name is found by its program too', async (t) => {
  const { page } = await open(t, (await serveJobs(t, { [JOB]: SKEWED, ...manyJobs() })).dashboard);
  await page.fill('#text', 'clean.py');
  await reads(t, page, '#jobs', /^nightly\s+succeeded/);
});

inChromium('a stranger gets the same advice with no key in it, and cannot search programs', async (t) => {
  const { page } = await open(t, (await serveJobs(t, { [JOB]: SKEWED })).url);
  await reads(t, page, '#time', /heaviest keys: \[hidden\] \(19,100\)\. One key is more than a fair share/);
  t.regex(await page.innerText('#skew'), /Its keys are hidden from you/);
  await page.fill('#text', 'clean.py');
  await reads(t, page, '#jobs', /No job matches/);
});
