import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import test, { type ExecutionContext } from 'ava';
import { type Browser, chromium, type Page } from 'playwright-core';
import { packagePath } from '../../bridge/base/paths.ts';
import { htmlReport } from '../../bridge/dashboard/report.ts';
import { analyse } from '../../bridge/history/analysis.ts';
import type { JournalEntry } from '../../bridge/history/job-record.ts';
import { findOnPath } from '../../bridge/toolchain/jdk.ts';
import { serveJobs, temporaryHome } from '../unit/dashboard/daemon.ts';
import { attemptId, entriesOf, HOSTILE, JOB, mishap, recordOf, START } from '../unit/dashboard/records.ts';

const executablePath = findOnPath('chromium') ?? findOnPath('chromium-browser');
const inChromium = executablePath ? test.serial : test.serial.skip;
const OTHER_JOB = 'job_202501311405_0008';
const HOSTILE_JOB: JournalEntry[] = [
  ...entriesOf({ text: HOSTILE, reducers: 4, skew: 20 }),
  { type: 'diagnosis', at: START, text: HOSTILE },
];

let browser: Browser | undefined;
test.after.always(() => browser?.close());

/** `complaints` gathers script errors and whatever the content security policy refuses. */
async function open(t: ExecutionContext, url: string): Promise<{ page: Page; complaints: string[] }> {
  browser ??= await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  t.teardown(() => page.close());
  const complaints: string[] = [];
  page.on('pageerror', ({ message }) => complaints.push(message));
  page.on('console', (line) => {
    if (line.type() === 'error' && !line.location().url.endsWith('favicon.ico')) complaints.push(line.text());
  });
  await page.goto(url);
  return { page, complaints };
}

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
  const { page, complaints } = await open(t, (await serveJobs(t, { [JOB]: entries })).url);
  await page.waitForSelector('#timeline .attempt');
  t.is(await page.locator('.attempt').count(), 2002);
  t.is(await page.locator('.attempt .failed, .attempt .killed').count(), 2);
  t.is(await page.locator('.attempt .shuffle').count(), 80);
  t.is(await page.locator('#heat rect').count(), 40 * 64);
  t.regex(await page.innerText('#tags'), /1,920 of 1,920/);
  t.regex(await page.innerText('#calls'), /absorbed\s+9,000/);
  t.regex(await page.innerText('#load'), /worker1\s+1.50\s+1.00\s+0.25/);
  t.true(Number((await page.locator('#timeline').boundingBox())?.height) < 700);
  t.is(await page.evaluate('document.documentElement.scrollWidth'), 1360);
  t.deepEqual(complaints, []);
});

inChromium('Chromium shows names, keys and stderr as text', async (t) => {
  const { page, complaints } = await open(t, (await serveJobs(t, { [JOB]: HOSTILE_JOB })).url);
  await assertStaysText(t, page);
  t.is(await page.textContent('nav b'), HOSTILE);
  t.deepEqual(complaints, []);
});

inChromium('Chromium follows progress, the chosen job, and a daemon that goes and returns', async (t) => {
  const live = { informed: true, ended: false, map: 0.25, reduce: 0, failures: 0 };
  const record = recordOf(entriesOf({ job: OTHER_JOB, text: 'busy' }).slice(0, 3));
  const daemon = await serveJobs(t, { [JOB]: entriesOf() }, [{ record, live: () => live }]);
  const { page } = await open(t, daemon.url);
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
  await page.goto(`${daemon.url}#job_1_1`);
  await page.waitForSelector(':text("The journal has no job_1_1")');
});

inChromium('Chromium shows the report from its one file', async (t) => {
  const record = recordOf(HOSTILE_JOB);
  const file = join(temporaryHome(t), 'report.html');
  const stylesheet = readFileSync(packagePath('dist', 'dashboard', 'dashboard.css'), 'utf8');
  writeFileSync(file, htmlReport({ record, analysis: analyse(record, 0) }, stylesheet));
  const { page, complaints } = await open(t, pathToFileURL(file).href);
  await assertStaysText(t, page);
  t.is((await page.locator('#heat svg').boundingBox())?.height, 200);
  t.deepEqual(complaints, []);
});
