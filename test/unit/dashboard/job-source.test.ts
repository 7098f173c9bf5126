import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test, { type ExecutionContext } from 'ava';
import { mergeAttempts, newPart, withoutHadoopFrames } from '../../../bridge/cli/job/stderr.ts';
import { listText, statusText } from '../../../bridge/cli/output/job-text.ts';
import { loadSettings } from '../../../bridge/config/settings.ts';
import type { JobState, Master } from '../../../bridge/hadoop/master.ts';
import type { JournalEntry } from '../../../bridge/history/job-record.ts';
import { JobSource } from '../../../bridge/lookup/job-source.ts';
import { serveJobs, temporaryHome } from './daemon.ts';
import { attemptId, entriesOf, JOB, mishap, recordOf } from './records.ts';

/** Without `states`, a master that is down. */
function masterWith(states?: Record<string, JobState>): Master {
  const known = async () => states ?? Promise.reject(new Error('refused'));
  return {
    stateOf: async (job) => (await known())[job] ?? 'unknown',
    unfinishedJobs: async () => Object.keys(await known()).filter((job) => states?.[job] === 'running'),
  };
}

function withoutDaemon(t: ExecutionContext, entries: JournalEntry[], master: Master) {
  const home = temporaryHome(t, { [JOB]: entries });
  const warnings: string[] = [];
  const say = (line: string) => void warnings.push(line);
  return {
    jobs: new JobSource({
      home,
      settings: loadSettings(home, { MRBRIDGE_DAEMON_ADDRESS: '127.0.0.1:0' }),
      master,
      say,
    }),
    warnings,
    home,
  };
}

test("a daemon on another machine answers for jobs that this machine's journal lacks", async (t) => {
  const { settings } = await serveJobs(t, { [JOB]: entriesOf() });
  const jobs = new JobSource({ home: temporaryHome(t), settings, master: masterWith({}), say: t.fail });
  t.like(await jobs.list(20), [{ job: JOB, source: 'daemon' }]);
  t.regex(statusText(await jobs.find(JOB)), /Attempts +6 succeeded/);
});

test('the journal answers when the daemon and the master are both down', async (t) => {
  const { jobs, warnings } = withoutDaemon(t, entriesOf(), masterWith());
  t.like((await jobs.find(JOB)).summary, { state: 'succeeded', source: 'journal' });
  t.deepEqual(warnings, []);
  t.is((await jobs.list(20)).length, 1);
  await t.throwsAsync(jobs.find('job_1_1'), { code: 'UNREACHABLE' });
  t.is(warnings.length, 1);
});

test('a journal file of garbage is named, and the other jobs are listed', async (t) => {
  const { jobs, warnings, home } = withoutDaemon(t, entriesOf(), masterWith({}));
  writeFileSync(join(home, 'journal', '1-job_1_0001.log'), 'garbage\n');
  t.deepEqual(
    (await jobs.list(20)).map(({ job }) => job),
    [JOB],
  );
  t.regex(warnings.join(), /job_1_0001 is left out.*1-job_1_0001\.log/);
});

test('the master settles what the journal left open or never saw', async (t) => {
  const { jobs } = withoutDaemon(t, entriesOf().slice(0, 3), masterWith({ [JOB]: 'failed', job_1_1: 'running' }));
  const { summary, view } = await jobs.find(JOB);
  t.like(summary, { state: 'failed', source: 'master' });
  t.like(view?.analysis.phases, [{ ms: 1000 }, { ms: 4000 }, { ms: 0 }, { ms: 0 }, { ms: 20 }]);
  t.regex(listText(await jobs.list(20), 0), /\njob_1_1 +running +-.*\njob_\d+_0007 +failed/);
  await t.throwsAsync(jobs.find('job_1_2'), { code: 'NOT_FOUND', message: /mrbridge job list/ });
});

test('logs start with the failed attempts, whoever knows of them', (t) => {
  const record = recordOf(mishap(attemptId('r', 0), 'failed'));
  const merged = mergeAttempts(record, [
    { attempt: attemptId('m', 0), state: 'succeeded', web: 'http://a' },
    { attempt: attemptId('m', 1), state: 'failed', web: 'http://b' },
    { attempt: attemptId('r', 0), web: 'http://c' },
  ]);
  t.deepEqual(
    merged.map(({ web }) => web),
    ['http://b', 'http://c', 'http://a'],
  );
});

test("a job's logs lose Streaming's stack frames and keep the program's own", (t) => {
  const own = 'java.lang.Error: mine\n\tat Mine.main(Mine.java:1)\njava.lang.RuntimeException: code 1';
  t.is(withoutHadoopFrames(`${own}\n\tat org.apache.hadoop.streaming.PipeMapper.close\n\tat java.base/x`), own);
});

test('a followed log gives only what is new, also once its start is out of sight', (t) => {
  const after = (shown: string, text: string, length = shown.length) => newPart({ length, end: shown }, text);
  t.deepEqual(
    [after('', 'a'), after('a\na', 'a\na\na'), after('a', 'a'), after('b\nc', 'a\nb\nc\nd', 9000)],
    ['a', '\na', '', '\nd'],
  );
  t.is(after('b\nc', 'x\ny', 9000), '\n[…]\nx\ny');
});
