import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { analyse } from '../history/analysis.ts';
import type { JobRecord, ShownStatus } from '../history/job-record.ts';
import type { JobSummary, JobView } from '../history/views.ts';

const WITHHELD = "(Shown only with the daemon's token. Set mrbridge.daemon.token, or open the dashboard with ?token=.)";

/** An empty token asks for nothing. */
export function bearsToken({ headers }: Pick<IncomingMessage, 'headers'>, token: string): boolean {
  const [given, wanted] = [headers.authorization ?? '', `Bearer ${token}`].map((text) =>
    createHash('sha256').update(text).digest(),
  );
  return token === '' || timingSafeEqual(given, wanted);
}

function mapValues<T>(entries: Record<number, T>, change: (value: T) => T): Record<number, T> {
  return Object.fromEntries(Object.entries(entries).map(([number, value]) => [number, change(value)]));
}

/** Less its commands and paths, and all that comes from its records: keys, counters, and a diagnosis that quotes stderr. */
function withoutUserData(record: JobRecord): JobRecord {
  return {
    ...record,
    diagnosis: record.diagnosis && WITHHELD,
    ...{ failure: undefined, description: undefined, counters: undefined },
    tags: mapValues(record.tags, (tag) => ({ ...tag, strayKey: undefined, heavy: undefined })),
    receipts: mapValues(record.receipts, (receipt) => ({ ...receipt, heaviest: [] })),
  };
}

/** `trusted` is for a request that bears the token. */
export function viewJson(whole: JobRecord, live: ShownStatus | undefined, trusted: boolean): string {
  const record = trusted ? whole : withoutUserData(whole);
  // The advice must not name a combiner that the job has, whoever reads it.
  const analysis = analyse({ ...record, description: whole.description }, Date.now());
  return JSON.stringify({ record, live, analysis } satisfies JobView);
}

export function summaryFor(summary: JobSummary, trusted: boolean): JobSummary {
  return trusted ? summary : { ...summary, title: summary.name };
}
