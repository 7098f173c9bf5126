import { formatDiagnosis } from '../diagnosis/diagnosis.ts';
import type { Report } from '../diagnosis/inspector.ts';
import { parseAttempt } from '../hadoop/ids.ts';
import type { Diagnosis } from '../job/outcome.ts';
import { type JobRecord, type JournalEntry, taskCount } from './job-record.ts';

const MAX_DETAILS_LENGTH = 20_000;

export function shortened(failure: Diagnosis): Diagnosis {
  return { ...failure, pieces: undefined, details: failure.details?.slice(0, MAX_DETAILS_LENGTH) };
}

/** What a report adds to a job's record. A relay's word on an attempt stands, since it had it from the worker. */
export function* entriesOfReport(report: Report, record: JobRecord, now: number): Generator<JournalEntry> {
  const at = Math.min(now, record.endedAt ?? now);
  for (const { attempt, host, state, ms } of report.attempts ?? []) {
    const id = parseAttempt(attempt);
    // Set-up and clean-up tasks are numbered after the real ones.
    if (id?.job !== record.job || id.number >= taskCount(record, id.isMap)) continue;
    const known = record.attempts[attempt];
    const isOpen = !known || known.state === 'running' || known.endPresumed;
    if (!isOpen && !(known.state === 'succeeded' && state === 'failed')) continue;
    // The news may be seconds old, but the master says how long the attempt ran.
    const endedAt = known && ms > 0 ? Math.min(at, Math.max(known.fedAt ?? 0, known.startedAt + ms)) : at;
    yield { type: 'attempt', at: endedAt, attempt, host, state, startedAt: Math.max(record.startedAt, at - ms) };
  }
  const { failure, counters, end } = report;
  const text = failure && formatDiagnosis(failure);
  if (failure && text && (text !== record.diagnosis || !record.failure))
    yield { type: 'diagnosis', at, text, failure: shortened(failure) };
  // With no history server, YARN has none once the ApplicationMaster has gone.
  if (end)
    yield {
      type: 'counters',
      at,
      counters: counters && Object.keys(counters).length > 0 ? counters : (record.counters ?? {}),
    };
}
