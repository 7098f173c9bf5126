// The thread that reads the journal, so that however much there is of it, no heartbeat waits.

import { parentPort, workerData } from 'node:worker_threads';
import { BridgeError, messageOf } from '../base/errors.ts';
import type { JobRecord, ShownStatus } from '../history/job-record.ts';
import { Journal, type JournalFile, readRecord } from '../history/journal.ts';
import { JournalIndex } from '../history/journal-index.ts';
import { type JobPage, type JobQuery, pageOf, placeOf } from '../history/search.ts';
import type { OwnedSummary, SearchedSummary } from '../history/views.ts';
import type { Ownership } from './admission.ts';
import type { Caller } from './callers.ts';
import { summaryFor, viewJson } from './privacy.ts';

const journal = new Journal(workerData);
const index = new JournalIndex(journal);

function* summariesFor(caller: Caller, open: OwnedSummary[]): Generator<SearchedSummary> {
  for (const summary of open) yield summaryFor(summary, caller);
  for (const summary of index.summaries(new Set(open.map(placeOf)))) yield summaryFor(summary, caller);
}

const CALLS = {
  search: (query: JobQuery, open: OwnedSummary[], caller: Caller): JobPage => pageOf(summariesFor(caller, open), query),
  /** `now` is what an open session knows beyond its file. */
  view(job: string, caller: Caller, now?: { live: ShownStatus; counters: JobRecord['counters'] }): string {
    const file = journal.find(job);
    if (!file) throw new BridgeError('NOT_FOUND', `There is no ${job} in the journal.`);
    const record = readRecord(file);
    return viewJson({ ...record, counters: record.counters ?? now?.counters }, now?.live, caller);
  },
  ownership(job: string): Ownership | undefined {
    const file = journal.find(job);
    return file && { owner: readRecord(file).owner };
  },
  unsettled: (): JournalFile[] => index.unsettled(),
  expire: (days: number, open: string[]): void => journal.expire(days, (job) => open.includes(job)),
};

export type HistoryCalls = typeof CALLS;

parentPort?.on('message', ({ id, name, args }: { id: number; name: keyof HistoryCalls; args: never[] }) => {
  try {
    parentPort?.postMessage({ id, value: (CALLS[name] as (...given: never[]) => unknown)(...args) });
  } catch (error) {
    parentPort?.postMessage({
      id,
      error: messageOf(error),
      code: error instanceof BridgeError ? error.code : undefined,
    });
  }
});
