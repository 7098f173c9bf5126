import { abridged, formatCount } from '../base/format.ts';
import { sum } from '../base/units.ts';
import type { HeavyKey } from '../records/keys/group-tally.ts';
import { isBalanced, reducerOf } from '../shuffle/commit/balance.ts';
import type { Shuffle, Tag } from '../shuffle/messages.ts';
import type { JobRecord, TagNote } from './job-record.ts';

/** The reducer is not known until a balanced job has shared its buckets out. */
export type PlacedKey = HeavyKey & { reducer?: number };

export type SkewFacts = Pick<JobRecord, 'maps' | 'reducers' | 'receipts' | 'run' | 'description'> & {
  tags: Record<number, Pick<TagNote, 'records' | 'heavy'>>;
};

/** Fewer records than this cost no time, however they fall. */
const MIN_RECORDS = 1000;
const NAMED_KEYS = 3;
/** A reducer with this many times the mean holds a job up. */
const SKEWED_FROM = 1.5;
const QUOTED_LENGTH = 100;

/** How advice names a key. */
export type KeyName = (key: string) => string;

export const quotedKey: KeyName = (key) => JSON.stringify(abridged(key, QUOTED_LENGTH));

export function placedKeys(
  { heavy }: Tag,
  shuffle: Shuffle,
  bucketOwners: number[] | undefined,
): PlacedKey[] | undefined {
  return heavy?.map(({ key, records, bucket }) => ({
    key,
    records,
    reducer: reducerOf(bucket, shuffle, bucketOwners),
  }));
}

/** The heaviest first. Maps give a lower bound as soon as they end, and a reducer that gets to its end the true count. */
export function heaviestKeys({ tags, receipts }: Pick<SkewFacts, 'tags' | 'receipts'>): PlacedKey[] {
  const keys = new Map<string, PlacedKey>();
  for (const found of Object.values(tags).flatMap(({ heavy }) => heavy ?? [])) {
    const name = `${found.reducer} ${found.key}`;
    keys.set(name, { ...found, records: found.records + (keys.get(name)?.records ?? 0) });
  }
  for (const [reducer, { heaviest }] of Object.entries(receipts))
    for (const found of heaviest) keys.set(`${reducer} ${found.key}`, { ...found, reducer: Number(reducer) });
  return [...keys.values()].sort((a, b) => b.records - a.records);
}

function keyRemedy({ description }: SkewFacts): string {
  if (description?.partitionsByFields)
    return 'One partition key cannot be split between reducers: partition on more fields, or thin that key out in the mapper.';
  return description?.combiner
    ? 'One key is more than a fair share, even after the combiner: split that key in the mapper.'
    : 'One key is more than a fair share: add a combiner, or split that key in the mapper.';
}

function isSkewed(records: number, total: number, reducers: number): boolean {
  return reducers > 1 && total >= MIN_RECORDS && records >= (SKEWED_FROM * total) / reducers;
}

/** From the tags alone, and so while maps still run. */
export function describeHeavyKey(facts: SkewFacts, nameOf = quotedKey): string | undefined {
  const tags = Object.values(facts.tags);
  const total = sum(tags.map(({ records }) => records));
  const [top] = heaviestKeys({ tags, receipts: {} });
  if (!top || !isSkewed(top.records, total, facts.reducers)) return undefined;
  const soFar = tags.length < facts.maps ? `, from ${formatCount(tags.length)} of ${formatCount(facts.maps)} maps` : '';
  const share = `${formatCount(top.records)} of ${formatCount(total)} records (${Math.round((100 * top.records) / total)}%${soFar})`;
  return `Skew: the key ${nameOf(top.key)} has ${share}. ${keyRemedy(facts)}`;
}

/** Says so if one reducer gets far more than its share, and what would help. */
export function describeSkew(facts: SkewFacts, nameOf = quotedKey): string | undefined {
  const shares = Object.entries(facts.receipts).sort(([, a], [, b]) => b.records - a.records);
  const received = sum(shares.map(([, { records }]) => records));
  // A reducer has its input only once every map has ended, so the tags give the whole even if others have yet to start.
  const total =
    shares.length < facts.reducers ? sum(Object.values(facts.tags).map(({ records }) => records)) : received;
  const [reducer, { records } = { records: 0 }] = shares[0] ?? [];
  if (!isSkewed(records, total, facts.reducers)) return describeHeavyKey(facts, nameOf);
  const mean = total / facts.reducers;
  const keys = heaviestKeys(facts)
    .filter((key) => key.reducer === Number(reducer))
    .slice(0, NAMED_KEYS);
  const named = keys.map(({ key, records }) => `${nameOf(key)} (${formatCount(records)})`).join(', ');
  const lighter =
    facts.run && isBalanced(facts.run)
      ? 'The reducers are balanced already, by bytes: a few heavy keys or small records make the difference.'
      : 'Try -D mrbridge.balance=true, if it does not matter which part a key lands in.';
  return (
    `Skew: reducer ${reducer} got ${formatCount(records)} of ${formatCount(total)} records, ${(records / mean).toFixed(1)} times its share. ` +
    (named && `Its heaviest keys: ${named}. `) +
    ((keys[0]?.records ?? 0) > mean ? keyRemedy(facts) : lighter)
  );
}
