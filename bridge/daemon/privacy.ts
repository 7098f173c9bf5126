import { analyse } from '../history/analysis.ts';
import type { JobRecord, ShownStatus } from '../history/job-record.ts';
import type { JobView, OwnedSummary, SearchedSummary } from '../history/views.ts';
import { mapValues } from '../job/outcome.ts';
import { type Caller, hasRights } from './callers.ts';

const WITHHELD =
  '(Shown only to the job\'s owner and the operator. "mrbridge daemon status" prints your address for the dashboard.)';

const hiddenKey = (): string => '[hidden]';

/** Less its commands and paths, and all that comes from its records: keys, counters, and a diagnosis that quotes stderr. */
function withoutUserData(record: JobRecord): JobRecord {
  return {
    ...record,
    diagnosis: record.diagnosis && WITHHELD,
    run: record.run && { ...record.run, token: undefined },
    failure: undefined,
    description: undefined,
    counters: undefined,
    tags: mapValues(record.tags, (tag) => ({ ...tag, strayKey: undefined, heavy: undefined })),
    receipts: mapValues(record.receipts, (receipt) => ({ ...receipt, heaviest: [] })),
  };
}

/** A report is passed on, and fingerprints would let its reader test guesses at a secret. */
function withoutFingerprints(record: JobRecord): JobRecord {
  return { ...record, description: record.description && { ...record.description, secrets: undefined } };
}

export function viewJson(whole: JobRecord, live: ShownStatus | undefined, caller: Caller): string {
  const withheld = hasRights(caller, whole) ? undefined : true;
  const record = { ...(withheld ? withoutUserData(whole) : withoutFingerprints(whole)), owner: undefined };
  const analysis = analyse(whole, Date.now(), withheld ? hiddenKey : undefined);
  return JSON.stringify({ record, live, analysis, withheld } satisfies JobView);
}

export function summaryFor({ owner, ...summary }: OwnedSummary, caller: Caller): SearchedSummary {
  return hasRights(caller, { owner }) ? summary : { ...summary, title: summary.name, programs: undefined };
}
