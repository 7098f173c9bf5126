import { sum } from '../base/units.ts';
import type { ReducerRecord } from './job-record.ts';

/** Fewer records than this cost no time, however they fall. */
const MIN_RECORDS = 1000;

/** Says so if one reducer got far more than its share: twice the mean, or over three quarters of everything. */
export function describeSkew(receipts: Record<number, ReducerRecord>): string | undefined {
  const shares = Object.entries(receipts).sort(([, a], [, b]) => b.records - a.records);
  const total = sum(shares.map(([, share]) => share.records));
  if (shares.length < 2 || total < MIN_RECORDS) return undefined;
  const [reducer, { records, heaviest }] = shares[0];
  const mean = total / shares.length;
  if (records <= Math.min(2 * mean, 0.75 * total)) return undefined;
  const keys = heaviest.map(({ key, records }) => `${JSON.stringify(key)} (${records})`).join(', ');
  const remedy =
    (heaviest[0]?.records ?? 0) > mean
      ? 'One key is more than a fair share: add a combiner, or split that key in the mapper.'
      : 'Try -D mrbridge.balance=true, if it does not matter which part a key lands in.';
  return (
    `Skew: reducer ${reducer} got ${records} of ${total} records, ${(records / mean).toFixed(1)} times its share. ` +
    (keys && `Its heaviest keys: ${keys}. `) +
    remedy
  );
}
