import { chmodSync, cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test, { type ExecutionContext } from 'ava';
import { packagePath } from '../../bridge/base/paths.ts';
import { ClusterLayout } from '../../bridge/cluster/local/layout.ts';
import { readClusterFile } from '../../bridge/config/cluster-file.ts';
import { loadClusterSettings } from '../../bridge/config/settings.ts';
import { ownJob } from '../../bridge/debug/own-job.ts';
import { analyse } from '../../bridge/history/analysis.ts';
import { Journal, readEntries, readRecord } from '../../bridge/history/journal.ts';
import { summaryOf } from '../../bridge/history/views.ts';
import { statusOf } from '../../bridge/lookup/job-status.ts';
import { SavedJobs } from '../../bridge/rerun/saved-job.ts';
import { scratch } from './config/scratch.ts';

const released = (...path: string[]) => packagePath('test', 'compatibility', ...path);
const json = (...path: string[]) => JSON.parse(readFileSync(released(...path), 'utf8'));
const asJson = (value: unknown) => JSON.parse(JSON.stringify(value));

/** A copy, with the private modes that git does not keep. */
function homeOf(t: ExecutionContext, release: string, kind = 'local'): string {
  const home = scratch(t);
  cpSync(released(release, kind), home, { recursive: true });
  for (const name of readdirSync(home, { recursive: true })) chmodSync(join(home, name), 0o700);
  return home;
}

/** d4d7b65 called a reducer succeeded once that had its input. Those of its killed job were still at work. */
function correctKilledJob({ record, analysis }) {
  for (const attempt of Object.values(record.attempts))
    if (attempt.attempt.includes('_r_')) Object.assign(attempt, { state: 'killed', endedAt: record.endedAt });
  const [reducers, commit] = analysis.phases.slice(-2);
  [reducers.ms, commit.ms] = [reducers.ms + commit.ms, 0];
}

const JOB_ENDS = { d4d7b65: ['killed', 'failed', 'succeeded'], fbd12d0: ['succeeded', 'failed', 'succeeded'] };

for (const [release, ends] of Object.entries(JOB_ENDS)) {
  for (const kind of ['local', 'attached']) {
    test(`the ${kind} cluster.json of ${release} gives every setting that it holds`, (t) => {
      const settings = loadClusterSettings(homeOf(t, release, kind));
      for (const [name, value] of Object.entries(json(release, kind, 'cluster.json').settings))
        t.is(String(settings[name]), value);
    });
  }

  test(`the local cluster of ${release} comes back on the same ports and folders`, (t) => {
    const { settings, local } = readClusterFile(released(release, 'local'));
    const layout = new ClusterLayout('/home/user/.mrbridge', local);
    const { 'hdfs.uri': added, ...earlier } = layout.settings(settings['cluster.id']);
    t.deepEqual({ ...earlier, node: settings.node }, settings);
    t.is(added, `hdfs://${layout.address('nameNode')}`);
  });

  test(`the journals of ${release} lose no entry, and give the reports that it gave`, (t) => {
    const reports = json(release, 'reports.json');
    for (const report of Object.values(reports)) if (report.record.state === 'killed') correctKilledJob(report);
    const files = new Journal(released(release, 'local')).files();
    t.deepEqual(
      files.map((file) => readRecord(file).state),
      ends,
    );
    for (const file of files) {
      t.is(readEntries(file).length, readFileSync(file.path, 'utf8').trim().split('\n').length - 1);
      const record = readRecord(file);
      t.like(asJson({ record, analysis: analyse(record, 0) }), reports[record.job]);
    }
  });
}

test('the journals of fbd12d0 give the statuses that it gave', (t) => {
  const home = homeOf(t, 'fbd12d0');
  const statuses = new Journal(home).files().map((file) => {
    const record = readRecord(file);
    const kept = new SavedJobs(home).kept().find(({ job }) => job === record.job);
    const found = { summary: { ...summaryOf(record), source: 'daemon' }, view: { record } };
    return [record.job, statusOf(found, kept?.until)];
  });
  t.deepEqual(asJson(Object.fromEntries(statuses)), json('fbd12d0', 'statuses.json'));
});

const [SUCCEEDED, FAILED] = Object.keys(json('fbd12d0', 'reports.json'));

function savedBy(name: string) {
  const { format: _, ...content } = json('fbd12d0', 'local', 'saved-jobs', name);
  return content;
}

test('a saved job of fbd12d0 opens whole, and so does the note of what is kept', (t) => {
  const savedJobs = new SavedJobs(homeOf(t, 'fbd12d0'));
  t.deepEqual(savedJobs.get(SUCCEEDED), savedBy(`${SUCCEEDED}.json`));
  t.deepEqual(savedJobs.kept(), [savedBy(`${FAILED}.kept`)]);
});

test('one that was given the retry timeout by its former name can still be run again', (t) => {
  const { saved, settings } = ownJob(homeOf(t, 'fbd12d0'), FAILED);
  const renamed = JSON.stringify(savedBy(`${FAILED}.json`)).replaceAll('.patience.', '.retry.timeout.');
  t.deepEqual(saved, JSON.parse(renamed));
  t.true(saved.args.includes('mrbridge.retry.timeout.seconds=60'));
  t.is(settings['retry.timeout.seconds'], 60);
});
