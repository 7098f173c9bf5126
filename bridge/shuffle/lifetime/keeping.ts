// Map output that outlives its job, so that a rerun need not make it again.

import { createHash } from 'node:crypto';
import { undefinedIfNotFound } from '../../base/errors.ts';
import { KIB, sum } from '../../base/units.ts';
import type { JobState } from '../../hadoop/master.ts';
import type { Partitions } from '../../kafka/log.ts';
import { CommitLog, type LogPlace } from '../commit/commit-log.ts';
import type { KeepPolicy, Kept, Shuffle, Tag } from '../messages.ts';

/** Each holds a topic, however small it is. */
const MAX_KEPT_PER_USER = 20;
/** Of a tag's list, which is some 5,000 files. A map that has read more is not reused. */
const MAX_SPLITS_LENGTH = 128 * KIB;

/** What the maps of a rerun may take from the earlier job. */
export interface Reuse {
  shuffle: Shuffle;
  /** By `reuseKey`: the offset of a tag whose output still holds. */
  tags: Record<string, number>;
  /** Whether the mapper may go by its task's number. */
  numbered: boolean;
}

export function fileId(path: string): string {
  return createHash('sha256').update(path).digest('base64url').slice(0, 16);
}

/** From a line PATH:START+LENGTH for each piece. Every reducer reads every tag, so paths are hashed to keep those short. */
export function splitId(split: string): string {
  return split.replace(/(.*)(:.*)(\n?)/g, (_, path, range, more) => fileId(path) + range + (more && ','));
}

/** The `fileId` of each of its pieces. */
export function filesOf({ id }: SplitRef): string[] {
  return id.split(',').map((piece) => piece.split(':')[0]);
}

/** A split by its `splitId`, and the number that its mapper was told. */
export interface SplitRef {
  id: string;
  number: number;
}

/** From names by number, as the adapter gives them. None unless each is made of ranges of files. */
export function splitRefs(names: Record<string, string>): SplitRef[] {
  if (Object.values(names).includes('')) return [];
  return Object.entries(names).map(([number, name]) => ({ id: splitId(name), number: Number(number) }));
}

/** As a tag has them: ID#NUMBER, with spaces. A split that has its map's own number goes without. */
export function splitsText(splits: SplitRef[], map: number): string | undefined {
  const text = splits.map(({ id, number }) => (number === map ? id : `${id}#${number}`)).join(' ');
  return text !== '' && text.length <= MAX_SPLITS_LENGTH ? text : undefined;
}

export function splitsIn({ split, map }: Pick<Tag, 'split' | 'map'>): SplitRef[] {
  return (split?.split(' ') ?? []).map((each) => {
    const [id, number = map] = each.split('#');
    return { id, number: Number(number) };
  });
}

export function reuseKey(splits: SplitRef[], numbered: boolean): string {
  return fileId(
    splits
      .map(({ id, number }) => (numbered ? `${id}#${number}` : id))
      .sort()
      .join(' '),
  );
}

/** The log as it stands, or undefined if it has gone. */
function wholeLog(kafka: Partitions, place: LogPlace): Promise<CommitLog | undefined> {
  const log = new CommitLog(kafka, place);
  return log.catchUp().then(() => log, undefinedIfNotFound);
}

/** How long it is kept is written by the daemon, which has no key. */
function keylessLog(kafka: Partitions, place: LogPlace): Promise<CommitLog | undefined> {
  return wholeLog(kafka, { ...place, key: undefined });
}

/** Undefined unless the shuffle is kept now. */
export async function keptUntil(kafka: Partitions, place: LogPlace, now: number): Promise<number | undefined> {
  const until = (await keylessLog(kafka, place))?.state.kept?.until;
  return until !== undefined && until > now ? until : undefined;
}

/** The log of a shuffle whose output can still be read. A shared topic has its records even after its time is up. */
export async function readableLog(kafka: Partitions, shuffle: Shuffle): Promise<CommitLog | undefined> {
  const kept = shuffle.ownsTopic ? undefined : (await keylessLog(kafka, shuffle))?.state.kept;
  return kept && kept.until <= Date.now() ? undefined : wholeLog(kafka, shuffle);
}

/** For a job that has ended. Whoever asks first starts the time, and writes that down for all. */
export async function settleKeeping(
  kafka: Partitions,
  place: LogPlace,
  { failedMs, succeededMs, budgetBytes }: KeepPolicy,
  end: JobState,
  now: number,
): Promise<Kept | undefined> {
  // A master forgets jobs, and then cannot say how one ended.
  const ms = end === 'succeeded' ? succeededMs : end === 'unknown' ? Math.max(failedMs, succeededMs) : failedMs;
  const log = ms > 0 ? await keylessLog(kafka, place) : undefined;
  if (!log) return undefined;
  if (log.state.kept) return log.state.kept.until > now ? log.state.kept : undefined;
  const tags = log.state.tags();
  const bytes =
    sum(tags.map(({ pushedBytes, pulledBytes }) => pushedBytes + pulledBytes)) + log.state.compactions.storedBytes;
  if (tags.length === 0 || bytes > budgetBytes) return undefined;
  const kept: Kept = { type: 'kept', until: now + ms, bytes };
  await log.publish(kept);
  return kept;
}

/** Those of one user's kept shuffles that must go now. The newest stay, and the newest of all sets the budget. */
export function expired<T extends Omit<Kept, 'type'> & { shuffle: Shuffle }>(kept: T[], now: number): T[] {
  const newestFirst = kept.toSorted((a, b) => b.shuffle.openedAt - a.shuffle.openedAt);
  let bytesLeft = newestFirst[0]?.shuffle.keep?.budgetBytes ?? 0;
  let placesLeft = MAX_KEPT_PER_USER;
  return newestFirst.filter(({ until, bytes }) => {
    if (until <= now) return true;
    bytesLeft -= bytes;
    return bytesLeft < 0 || --placesLeft < 0;
  });
}
