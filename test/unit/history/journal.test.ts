import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test, { type ExecutionContext } from 'ava';
import { applyEntry, emptyRecord, type JobRecord, type JournalEntry } from '../../../bridge/history/job-record.ts';
import { Journal, type JournalFile, JournalWriter, readEntries, readRecord } from '../../../bridge/history/journal.ts';
import { scratch } from '../config/scratch.ts';

const JOB = 'job_201301021504_0007';
const MAP = 'attempt_201301021504_0007_m_000000_0';
const REDUCE = 'attempt_201301021504_0007_r_000000_0';

const note = (text: string): JournalEntry => ({ type: 'diagnosis', at: 1, text });
const newFile = (t: ExecutionContext): JournalFile => new Journal(scratch(t)).fileFor(JOB, 1000);

function write(file: JournalFile, ...entries: JournalEntry[]): void {
  const writer = new JournalWriter(file);
  for (const entry of entries) writer.append(entry);
  writer.close();
}

function recordOf(...entries: JournalEntry[]): JobRecord {
  const record = emptyRecord(JOB, 0);
  for (const entry of entries) applyEntry(record, entry);
  return record;
}

test('entries read back across writers, whatever their text', (t) => {
  const file = newFile(t);
  const entries = [note('two\nlines\r'), note('é 😀 \u2028 \0'), note('half a pair \ud83d')];
  write(file, entries[0]);
  write(file, ...entries.slice(1));
  t.deepEqual(readEntries(file), entries);
});

test('a file cut at any byte loses only its unfinished line, and can be appended to', (t) => {
  const file = newFile(t);
  write(file, note('first'), note('é'));
  const whole = readFileSync(file.path);
  const lastLine = whole.lastIndexOf('\n', -2) + 1;
  for (let length = 0; length < whole.length; length++) {
    writeFileSync(file.path, whole.subarray(0, length));
    const kept = length >= lastLine ? [note('first')] : [];
    t.deepEqual(readEntries(file), kept, `cut at ${length}`);
    write(file, note('next'));
    t.deepEqual(readEntries(file), [...kept, note('next')], `cut at ${length}`);
  }
});

test('a corrupt line in the middle costs that entry and no other', (t) => {
  const file = newFile(t);
  write(file, note('one'), note('two'), note('three'));
  const whole = readFileSync(file.path, 'utf8');
  // Eight zeros are the checksum of nothing.
  for (const damaged of [
    whole.replace('two', 'twO'),
    whole.replace(/.*two.*/, '\0\0\0'),
    whole.replace(/.*two.*/, '00000000'),
  ]) {
    writeFileSync(file.path, damaged);
    t.deepEqual(readEntries(file), [note('one'), note('three')]);
  }
});

test('a journal of format 2 opens whole, has no owner, and is written on', (t) => {
  const file = newFile(t);
  write(file, note('one'));
  writeFileSync(file.path, readFileSync(file.path, 'utf8').replace(/^.*/, 'mrbridge-journal 2'));
  write(file, note('two'));
  t.deepEqual(readEntries(file), [note('one'), note('two')]);
  t.is(readRecord(file).owner, undefined);
});

test('a journal of another format is neither read nor written to', (t) => {
  const file = newFile(t);
  writeFileSync(file.path, 'mrbridge-journal 4\nbinary');
  const refusal = { code: 'UNSUPPORTED', message: /is not a journal of format 1 to 3\. Upgrade mrbridge/ };
  t.throws(() => readEntries(file), refusal);
  t.throws(() => write(file, note('one')), refusal);
  t.is(readFileSync(file.path, 'utf8'), 'mrbridge-journal 4\nbinary');
});

test('a repeated job id finds the newest file, and other files are ignored', (t) => {
  const home = scratch(t, { [join('journal', 'notes.txt')]: '' });
  const journal = new Journal(home);
  for (const startedAt of [999, 2000, 1000]) write(journal.fileFor(JOB, startedAt));
  t.deepEqual(
    journal.files().map(({ startedAt }) => startedAt),
    [2000, 1000, 999],
  );
  t.is(journal.find(JOB)?.startedAt, 2000);
  t.is(journal.find('job_1_0001'), undefined);
});

test('a job expires by its last write, unless it is open', (t) => {
  const journal = new Journal(scratch(t));
  for (const [job, days] of [
    ['job_1_1', 31],
    ['job_1_2', 31],
    ['job_1_3', 29],
  ] as const) {
    const file = journal.fileFor(job, 0);
    write(file);
    const written = new Date(Date.now() - days * 86_400_000);
    utimesSync(file.path, written, written);
  }
  journal.expire(30, (job) => job === 'job_1_2');
  t.deepEqual(
    journal
      .files()
      .map(({ job }) => job)
      .sort(),
    ['job_1_2', 'job_1_3'],
  );
});

test('a journal of format 1 opens', (t) => {
  const record = readRecord({
    path: fileURLToPath(new URL('format-1.journal', import.meta.url)),
    job: JOB,
    startedAt: 1000,
  });
  t.like(record, {
    name: 'données',
    user: 'ada',
    shuffle: 'push',
    state: 'succeeded',
    endedAt: 1800,
    cleaned: true,
    run: { id: '0123456789abcdef' },
    tags: { 0: { attempt: MAP, records: 3, columns: [40], acknowledgedAt: 1510, sequence: 1 } },
  });
  t.deepEqual(record.receipts, {
    0: { records: 3, recordBytes: 12, spilledBytes: 0, heaviest: [{ key: 'the', records: 2 }] },
  });
  t.deepEqual(record.attempts, {
    [MAP]: { attempt: MAP, host: 'worker1', state: 'succeeded', startedAt: 1100, endedAt: 1500 },
    [REDUCE]: {
      attempt: REDUCE,
      host: 'worker2',
      state: 'succeeded',
      startedAt: 1200,
      fetchedAt: 1600,
      fedAt: 1700,
      partitions: { 0: 'fed' },
      endedAt: 1800,
      endPresumed: true,
    },
  });
});

test('the end of a job kills the attempts that still run, and no others', (t) => {
  const record = recordOf(
    { type: 'attempt', at: 1, attempt: MAP, host: 'a', state: 'failed' },
    { type: 'attempt', at: 2, attempt: REDUCE, host: 'a', state: 'running' },
    note('The mapper exited with 1.'),
    { type: 'ended', at: 3, state: 'failed' },
  );
  t.like(record, {
    state: 'failed',
    diagnosis: 'The mapper exited with 1.',
    attempts: { [MAP]: { state: 'failed', endedAt: 1 }, [REDUCE]: { state: 'killed', endedAt: 3 } },
  });
});

test("Hadoop's verdict on an attempt outranks the agent's, in either order", (t) => {
  const failed: JournalEntry = { type: 'attempt', at: 5, attempt: REDUCE, host: 'a', state: 'failed' };
  const reduced: JournalEntry = {
    type: 'reduced',
    at: 4,
    startedAt: 1,
    attempt: REDUCE,
    host: 'a',
    reducer: 0,
    heaviest: [],
  };
  t.like(recordOf(failed, reduced).attempts[REDUCE], { state: 'failed', endedAt: 5 });
  t.like(recordOf(reduced, failed).attempts[REDUCE], { state: 'failed', endedAt: 5 });
});

test('an acknowledgement whose tag was lost invents no tag', (t) => {
  t.deepEqual(recordOf({ type: 'acknowledged', at: 1, map: 0, attempt: MAP, sequence: 1 }).tags, {});
});
