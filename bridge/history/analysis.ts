import { counted, formatCount, formatDuration } from '../base/format.ts';
import { formatBytes, sum } from '../base/units.ts';
import { spellingOf } from '../hadoop/conf/job-conf.ts';
import { parseAttempt } from '../hadoop/ids.ts';
import type { AttemptRecord, JobRecord } from './job-record.ts';
import { describeSkew, type KeyName, quotedKey } from './skew.ts';
import { type Analysis, UNMEASURED } from './views.ts';

const SHORT_MAP_MS = 3000;
const NOTABLE_MS = 10_000;

function latest(times: (number | undefined)[]): number {
  return times.reduce((most: number, time) => Math.max(most, time ?? 0), 0);
}

function phasesOf(
  record: JobRecord,
  maps: AttemptRecord[],
  reducers: AttemptRecord[],
  end: number,
): Analysis['phases'] {
  const firstStart = [...maps, ...reducers].reduce((first, { startedAt }) => Math.min(first, startedAt), end);
  // A reducer that had to wait for another's slot is late for want of slots, not because of the shuffle.
  const firstFetched = reducers.reduce((first, { fetchedAt = end }) => Math.min(first, fetchedAt), end);
  const firstWave = reducers.filter(({ startedAt }) => startedAt <= firstFetched);
  const marks: [string, number][] = [
    ['waiting for the first task', firstStart],
    ['maps', latest(maps.map(({ endedAt }) => endedAt ?? end))],
    // Only the bridge's reducers say when they had their input.
    [record.run ? 'shuffle after the last map' : UNMEASURED, latest(firstWave.map(({ fetchedAt }) => fetchedAt))],
    [
      record.run || record.reducers === 0 ? 'reducers' : 'shuffle and reducers',
      latest(reducers.map(({ endedAt }) => endedAt ?? end)),
    ],
    ['commit', end],
  ];
  let reached = record.startedAt;
  return marks.map(([name, mark]) => {
    // Workers' clocks may differ from the daemon's, so no phase may run backwards or past the end.
    const ms = Math.max(0, Math.min(mark, end) - reached);
    reached += ms;
    return { name, ms };
  });
}

function* adviceOn(
  record: JobRecord,
  maps: AttemptRecord[],
  phases: Analysis['phases'],
  nameOf: KeyName,
): Generator<string> {
  const { description } = record;
  const receipts = Object.values(record.receipts);
  const failed = Object.values(record.attempts).filter(({ state }) => state === 'failed');
  if (failed.length > 0)
    yield `${counted(failed.length, 'attempt')} failed. See why with "mrbridge job logs ${failed[0].attempt}".`;
  const skew = describeSkew(record, nameOf);
  if (skew) yield skew;
  if (phases[0].ms > NOTABLE_MS) {
    const waited = `waited ${formatDuration(phases[0].ms)} for its first task`;
    if (Object.keys(record.attempts).length > 0)
      yield `The job ${waited}. If other jobs held the slots, add workers or run fewer at once.`;
    else if (record.state === 'running')
      yield `The job has ${waited}. Check that every service is up, and that its queue has room.`;
  }

  const done = maps.filter(({ state }) => state === 'succeeded');
  const times = done.map(({ startedAt, endedAt = startedAt }) => endedAt - startedAt).sort((a, b) => a - b);
  const median = times[times.length >> 1] ?? 0;
  const slowest = times.at(-1) ?? 0;
  if (!record.splits && times.length > 16 && median < SHORT_MAP_MS) {
    const splitSize = spellingOf('mapred.min.split.size', description?.knowsNewNames);
    yield `The ${formatCount(times.length)} maps take ${formatDuration(median)} each, mostly to start. Join small files, or raise ${splitSize}.`;
  }
  if (slowest > NOTABLE_MS && slowest > 3 * median) {
    yield `The slowest map took ${formatDuration(slowest)}, the median ${formatDuration(median)}. Look for a large .gz input or a slow worker.`;
  }
  const reducerRuns = Object.keys(record.attempts).length - maps.length;
  if (
    record.reducers === 1 &&
    reducerRuns === 1 &&
    record.state !== 'failed' &&
    phases[3].ms > Math.max(NOTABLE_MS, phases[1].ms)
  ) {
    const how =
      record.shuffle && !description?.isJava
        ? 'Raise -numReduceTasks.'
        : 'Give the job more reducers, if its driver allows that.';
    yield `The only reducer took longer than all the maps. ${how}`;
  }
  const tags = Object.values(record.tags);
  if (record.state === 'succeeded' && tags.length > 0 && tags.every(({ records }) => records === 0))
    yield 'The maps wrote no records. Check that the input is what the mapper expects.';
  const spilled = sum(receipts.map(({ spilledBytes }) => spilledBytes));
  if (spilled > 0)
    yield `Reducers spilled ${formatBytes(spilled)} to disk. More reducers or a larger mrbridge.reduce.buffer.mb would spare that.`;
  const stray = tags.find(({ strayKey }) => strayKey !== undefined);
  if (stray?.strayKey !== undefined)
    yield `The combiner wrote the key ${nameOf(stray.strayKey)} out of turn. It must keep its keys and their order.`;
}

/** Reducers that have yet to start count too. */
export function meanShare({ tags, receipts, reducers }: JobRecord): number {
  const shares = Object.values(receipts);
  const isWhole = shares.length >= reducers || Object.keys(tags).length === 0;
  return (
    sum((isWhole ? shares : Object.values(tags)).map(({ records }) => records)) / (isWhole ? shares.length : reducers)
  );
}

/** Says where a job's time went, and what to change. */
export function analyse(record: JobRecord, now: number, nameOf = quotedKey): Analysis {
  const attempts = Object.values(record.attempts);
  const maps = attempts.filter(({ attempt }) => parseAttempt(attempt)?.isMap);
  const reducers = attempts.filter(({ attempt }) => !parseAttempt(attempt)?.isMap);
  const phases = phasesOf(record, maps, reducers, record.endedAt ?? now);
  const tags = Object.values(record.tags);
  const shares = Object.values(record.receipts).map(({ records }) => records);
  return {
    phases,
    records: sum(tags.map(({ records }) => records)),
    pushedBytes: sum(tags.map(({ pushedBytes }) => pushedBytes)),
    pulledBytes: sum(tags.map(({ pulledBytes }) => pulledBytes)),
    skew: sum(shares) > 0 ? latest(shares) / meanShare(record) : undefined,
    advice: [...adviceOn(record, maps, phases, nameOf)],
  };
}
