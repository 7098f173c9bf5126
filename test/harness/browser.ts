import test, { type ExecutionContext } from 'ava';
import { type Browser, chromium, type Page } from 'playwright-core';
import { findOnPath } from '../../bridge/toolchain/jdk.ts';

const executablePath = findOnPath('chromium') ?? findOnPath('chromium-browser');
export const inChromium = executablePath ? test.serial : test.serial.skip;

let browser: Browser | undefined;
test.after.always(() => browser?.close());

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
