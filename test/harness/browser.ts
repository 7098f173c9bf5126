import test, { type ExecutionContext } from 'ava';
import { type Browser, chromium, type Page } from 'playwright-core';
import { findOnPath } from '../../bridge/base/environment.ts';
import { until } from '../../bridge/base/waiting.ts';
import { knownToken } from '../../bridge/config/daemon-token.ts';
import type { Driver } from './driver.ts';

const executablePath = findOnPath('chromium') ?? findOnPath('chromium-browser');
export const hasChromium = executablePath !== undefined;

let browser: Browser | undefined;
let hasHook = false;

/** Ava wants a file's hooks declared with its tests, which may be some turns after this module has loaded. */
export function inChromium(title: string, run: (t: ExecutionContext) => Promise<void>) {
  if (!hasHook) test.after.always(() => browser?.close());
  hasHook = true;
  (hasChromium ? test.serial : test.serial.skip)(title, run);
}

/** `complaints` gathers script errors and whatever the content security policy refuses. */
export async function open(t: ExecutionContext, url: string): Promise<{ page: Page; complaints: string[] }> {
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

/** Waits until a part of the page reads so, and fails with what it does read. */
export async function reads(t: ExecutionContext, page: Page, selector: string, text: RegExp, ms = 45_000) {
  let shown = '';
  const matches = async () => {
    shown = await page.innerText(selector);
    return text.test(shown);
  };
  await until(ms, matches, 100);
  t.regex(shown, text);
}

export function openDashboard(t: ExecutionContext, driver: Driver, job = '') {
  const token = knownToken(driver.home, driver.settings);
  return open(t, `http://${driver.settings['daemon.address']}/?token=${token}${job && `#${job}`}`);
}
