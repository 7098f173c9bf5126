import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { JobRecord } from '../history/job-record.ts';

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

/** Less all that comes from the job's records: its keys, and its diagnosis, which quotes its stderr. */
export function withoutUserData(record: JobRecord): JobRecord {
  return {
    ...record,
    diagnosis: record.diagnosis && WITHHELD,
    tags: mapValues(record.tags, (tag) => ({ ...tag, strayKey: undefined })),
    receipts: mapValues(record.receipts, (receipt) => ({ ...receipt, heaviest: [] })),
  };
}
