import { readFileSync } from 'node:fs';
import test from 'ava';
import { packagePath } from '../../bridge/base/paths.ts';
import { ClusterLayout } from '../../bridge/cluster/local/layout.ts';
import { readClusterFile } from '../../bridge/config/cluster-file.ts';
import { loadClusterSettings } from '../../bridge/config/settings.ts';
import { analyse } from '../../bridge/history/analysis.ts';
import { Journal, readRecord } from '../../bridge/history/journal.ts';

const released = (name: string) => packagePath('test', 'compatibility', 'd4d7b65', name);
const json = (name: string) => JSON.parse(readFileSync(released(name), 'utf8'));

for (const home of ['local', 'attached']) {
  test(`the ${home} cluster.json of d4d7b65 gives every setting that it holds`, (t) => {
    const settings = loadClusterSettings(released(home));
    for (const [name, value] of Object.entries(json(`${home}/cluster.json`).settings))
      t.is(String(settings[name]), value);
  });
}

test('its local cluster comes back on the same ports and folders', (t) => {
  const { settings, local } = readClusterFile(released('local'));
  const layout = new ClusterLayout('/home/user/.mrbridge', local);
  t.deepEqual({ ...layout.settings(settings['cluster.id']), node: settings.node }, settings);
});

/** It called a reducer succeeded once that had its input. Those of its killed job were still at work. */
function correctKilledJob({ record, analysis }) {
  for (const attempt of Object.values(record.attempts))
    if (attempt.attempt.includes('_r_')) Object.assign(attempt, { state: 'killed', endedAt: record.endedAt });
  const [reducers, commit] = analysis.phases.slice(-2);
  [reducers.ms, commit.ms] = [reducers.ms + commit.ms, 0];
}

test('its journals give the reports that it gave', (t) => {
  const reports = json('reports.json');
  correctKilledJob(Object.values(reports).find(({ record }) => record.state === 'killed'));
  const records = new Journal(released('local')).files().map(readRecord);
  t.deepEqual(
    records.map(({ state }) => state),
    ['killed', 'failed', 'succeeded'],
  );
  for (const record of records)
    t.like(JSON.parse(JSON.stringify({ record, analysis: analyse(record, 0) })), reports[record.job]);
});
