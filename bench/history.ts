import { readFileSync } from 'node:fs';
import { formatBytes, KIB } from '../bridge/base/units.ts';
import { table } from '../bridge/cli/output/terminal.ts';
import { Journal, JournalWriter, readEntries } from '../bridge/history/journal.ts';
import type { JobPage } from '../bridge/history/search.ts';
import type { Driver } from '../test/harness/driver.ts';
import { median } from '../test/harness/meter.ts';

export type HistoryResult = { jobs: number; firstMs: number; searchMs: number[]; anonymousBytes: number }[];

const SIZES = [100, 1000, 10_000, 30_000];
const SEARCHES = 200;

function anonymousBytesOf(pid: number | null | undefined): number {
  return KIB * Number(/RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
}

/** Fills the journal with copies of a real job, each under its own name, and searches it at a real daemon. */
export async function benchHistory(driver: Driver): Promise<HistoryResult> {
  await driver.restartWarm('--workers', '1');
  const journal = new Journal(driver.home);
  const [real] = journal.files();
  const template = JSON.stringify(readEntries(real));
  const results: HistoryResult = [];
  for (const jobs of SIZES) {
    await driver.must(['daemon', 'stop']);
    for (let n = results.at(-1)?.jobs ?? 1; n < jobs; n++) {
      const id = `1_${10_000 + n}`;
      const writer = new JournalWriter(journal.fileFor(`job_${id}`, real.startedAt - n));
      const copy = template.replaceAll(real.job.slice(4), id).replace(/streamjob\d+\.jar/, `report-${n}-daily`);
      for (const entry of JSON.parse(copy)) writer.append(entry);
      writer.close();
      // Files are closed in the background.
      if (n % 100 === 0) await new Promise((resolve) => setTimeout(resolve, 20));
    }
    const search = async (n: number): Promise<number> => {
      const startedAt = performance.now();
      const { total } = await driver.daemon<JobPage>(`/api/v1/jobs?q=report-${1 + ((n * 7919) % (jobs - 1))}-daily`);
      if (total !== 1) throw new Error(`a search found ${total} jobs`);
      return performance.now() - startedAt;
    };
    const startedAt = performance.now();
    await driver.must(['daemon', 'start']);
    await search(0);
    const firstMs = performance.now() - startedAt;
    await driver.must(['daemon', 'stop']);
    await driver.must(['daemon', 'start']);
    const searchMs: number[] = [];
    for (let n = 0; n < SEARCHES; n++) searchMs.push(await search(n));
    results.push({ jobs, firstMs, searchMs, anonymousBytes: anonymousBytesOf(driver.service('daemon').pid) });
  }
  return results;
}

export function formatHistory(results: HistoryResult): string {
  const rows = results.map(({ jobs, firstMs, searchMs, anonymousBytes }) => [
    ...[jobs, median(searchMs), Math.max(...searchMs), firstMs].map((value) => value.toFixed(0)),
    formatBytes(anonymousBytes),
  ]);
  return table([['JOBS', 'SEARCH MS', 'SLOWEST', 'FIRST START MS', "DAEMON'S MEMORY"], ...rows]);
}
